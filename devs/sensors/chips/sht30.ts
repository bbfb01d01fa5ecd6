import { sleep } from "../../clock.js";
import { checkedShare, transfer } from "../bus.js";
import type { Chip, Driver, Measurement } from "../chip.js";
import { chipOf } from "../chip.js";

/** A single shot at high repeatability, with no clock stretching, takes 15.5 ms at most. */
const MEASURE_MS = 16;

class Sht30 implements Driver {
  constructor(private readonly address: number) {}

  async readData(): Promise<Measurement> {
    await transfer(this.address, hex`2400`, 0);
    await sleep(MEASURE_MS + 1);
    const data = await transfer(this.address, hex``, 6);
    return { temperature: 175 * checkedShare(data, 0) - 45, humidity: 100 * checkedShare(data, 3) };
  }
}

export function sht30(address?: number): Chip {
  return chipOf(new Sht30(address || 0x44));
}
