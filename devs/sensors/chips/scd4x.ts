// The SCD40 and SCD41 measure by themselves, every 5 s.
import * as ds from "@devicescript/core";
import { sleep } from "../../clock.js";
import { check, checkCrc, checkedShare, transfer, wordAt } from "../bus.js";
import type { Chip, Driver, Measurement } from "../chip.js";
import { chipOf } from "../chip.js";
import { NOT_YET } from "../sensors.js";

const ADDRESS = 0x62;
const STOP_MS = 500;
const READY = 0x7ff;
/** After this long with no measurement it is started again: it forgets its mode when it loses its power. */
const SILENT_MS_MAX = 12000;

async function ask(command: Buffer, length: number): Promise<Buffer> {
  await transfer(ADDRESS, command, 0);
  await sleep(2);
  return await transfer(ADDRESS, hex``, length);
}

class Scd4x implements Driver {
  private last: Measurement | undefined = undefined;
  private runsUntilMs = 0;

  async initDriver(): Promise<void> {
    if (ds.millis() < this.runsUntilMs) return;
    this.last = undefined;
    // It may still run from before the program's restart, and would then refuse to start.
    await transfer(ADDRESS, hex`3f86`, 0);
    await sleep(STOP_MS + 1);
    await transfer(ADDRESS, hex`21b1`, 0);
    this.runsUntilMs = ds.millis() + SILENT_MS_MAX;
  }

  async readData(): Promise<Measurement> {
    const status = await ask(hex`e4b8`, 3);
    checkCrc(status, 0, 2);
    if (wordAt(status, 0) & READY) {
      const data = await ask(hex`ec05`, 9);
      checkCrc(data, 0, 2);
      check(wordAt(data, 0) > 0);
      const temperature = 175 * checkedShare(data, 3) - 45;
      this.last = { co2: wordAt(data, 0), temperature, humidity: 100 * checkedShare(data, 6) };
      this.runsUntilMs = ds.millis() + SILENT_MS_MAX;
    }
    if (ds.millis() >= this.runsUntilMs) throw new Error("the chip has stopped measuring");
    if (!this.last) throw new Error(NOT_YET);
    return this.last;
  }
}

export function scd4x(): Chip {
  return chipOf(new Scd4x());
}
