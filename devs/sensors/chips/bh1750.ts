import { sleep } from "../../clock.js";
import { check, transfer, transferTwice, wordAt } from "../bus.js";
import type { Chip, Driver, Measurement } from "../chip.js";
import { chipOf } from "../chip.js";

/** Its measuring time, in the chip's own unit. The usual one reaches 54,612 lx, and the shortest full sunlight. */
const USUAL = 69;
const SHORTEST = 31;
const USUAL_MS_MAX = 180;
const COUNTS_A_LUX = 1.2;
const FULL = 0xffff;

async function count(address: number, time: number): Promise<number> {
  // Power on, the time in two halves, and one measurement at high resolution.
  for (const command of [0x01, 0x40 | (time >> 5), 0x60 | (time & 31), 0x20])
    await transfer(address, Buffer.from([command]), 0);
  await sleep(Math.ceil((USUAL_MS_MAX * time) / USUAL) + 1);
  return wordAt(await transferTwice(address, hex``, 2), 0);
}

class Bh1750 implements Driver {
  constructor(private readonly address: number) {}

  async readData(): Promise<Measurement> {
    // A chip that lost its power meanwhile gives 0, so darkness is measured twice.
    const usual = (await count(this.address, USUAL)) || (await count(this.address, USUAL));
    if (usual < FULL) return { illuminance: usual / COUNTS_A_LUX };
    const short = await count(this.address, SHORTEST);
    check(short < FULL);
    return { illuminance: (short * USUAL) / SHORTEST / COUNTS_A_LUX };
  }
}

export function bh1750(address: number): Chip {
  return chipOf(new Bh1750(address));
}
