import { sleep } from "../../clock.js";
import { checkedShare, transfer } from "../bus.js";
import type { Chip, Driver, Measurement } from "../chip.js";
import { chipOf } from "../chip.js";

/** At high precision it takes 8.3 ms at most. */
const MEASURE_MS = 10;

class Sht4x implements Driver {
  constructor(private readonly address: number) {}

  async readData(): Promise<Measurement> {
    await transfer(this.address, hex`fd`, 0);
    await sleep(MEASURE_MS);
    const data = await transfer(this.address, hex``, 6);
    // Its scale for humidity reaches past both ends, and the datasheet says to crop it.
    const humidity = Math.min(Math.max(125 * checkedShare(data, 3) - 6, 0), 100);
    return { temperature: 175 * checkedShare(data, 0) - 45, humidity };
  }
}

export function sht4x(address: number): Chip {
  return chipOf(new Sht4x(address));
}
