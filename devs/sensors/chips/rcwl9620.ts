import { sleep } from "../../clock.js";
import { transfer } from "../bus.js";
import type { Chip, Driver, Measurement } from "../chip.js";
import { chipOf } from "../chip.js";

const ADDRESS = 0x57;
/** A measurement takes 100 ms. */
const MEASURE_MS = 120;
/** In centimetres. With no echo it gives 0, or the end of its range. */
const NEAREST = 2;
const FARTHEST = 450;

class Rcwl9620 implements Driver {
  async readData(): Promise<Measurement> {
    await transfer(ADDRESS, hex`01`, 0);
    await sleep(MEASURE_MS);
    const micrometres = await transfer(ADDRESS, hex``, 3);
    const distance = ((micrometres[0] << 16) | (micrometres[1] << 8) | micrometres[2]) / 10000;
    if (!(distance >= NEAREST && distance < FARTHEST)) throw new Error("there is no echo");
    return { distance };
  }
}

export function rcwl9620(): Chip {
  return chipOf(new Rcwl9620());
}
