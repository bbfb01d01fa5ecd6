import { sleep } from "../../clock.js";
import { check, transfer } from "../bus.js";
import type { Chip, Driver, Measurement } from "../chip.js";
import { chipOf } from "../chip.js";

const ADDRESS = 0x57;
/** A measurement takes 100 ms. */
const MEASURE_MS = 120;
/** In centimetres. With no echo it gives 0, or the end of its range. */
const NEAREST = 2;
const FARTHEST = 450;
/** It has no checksum. So a value this far from the last counts only if the next two stay with it. */
const LEAP = 20;

async function ping(): Promise<number> {
  await transfer(ADDRESS, hex`01`, 0);
  await sleep(MEASURE_MS);
  const micrometres = await transfer(ADDRESS, hex``, 3);
  const distance = ((micrometres[0] << 16) | (micrometres[1] << 8) | micrometres[2]) / 10000;
  if (!(distance >= NEAREST && distance < FARTHEST)) throw new Error("there is no echo");
  return distance;
}

class Rcwl9620 implements Driver {
  private last = -FARTHEST;

  async initDriver(): Promise<void> {
    this.last = -FARTHEST;
  }

  async readData(): Promise<Measurement> {
    const distance = await ping();
    if (Math.abs(distance - this.last) > LEAP)
      for (let i = 1; i <= 2; i++) check(Math.abs((await ping()) - distance) <= i * LEAP);
    this.last = distance;
    return { distance };
  }
}

export function rcwl9620(): Chip {
  return chipOf(new Rcwl9620());
}
