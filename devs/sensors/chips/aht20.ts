import { sleep } from "../../clock.js";
import { check, checkCrc, transfer } from "../bus.js";
import type { Chip, Driver, Measurement } from "../chip.js";
import { chipOf } from "../chip.js";

const ADDRESS = 0x38;
const BUSY = 0x80;
const CALIBRATED = 0x08;
const MEASURE_MS = 80;
const TRIES = 4;
/** Both values have 20 bits. */
const RANGE = 0x100000;

class Aht20 implements Driver {
  async initDriver(): Promise<void> {
    if ((await transfer(ADDRESS, hex``, 1))[0] & CALIBRATED) return;
    await transfer(ADDRESS, hex`be0800`, 0);
    await sleep(10);
  }

  async readData(): Promise<Measurement> {
    await transfer(ADDRESS, hex`ac3300`, 0);
    let data = hex`80`;
    for (let i = 0; i < TRIES && data[0] & BUSY; i++) {
      await sleep(MEASURE_MS);
      data = await transfer(ADDRESS, hex``, 7);
    }
    check((data[0] & (BUSY | CALIBRATED)) === CALIBRATED);
    checkCrc(data, 0, 6);
    return {
      humidity: (100 * ((data[1] << 12) | (data[2] << 4) | (data[3] >> 4))) / RANGE,
      temperature: (200 * (((data[3] & 15) << 16) | (data[4] << 8) | data[5])) / RANGE - 50,
    };
  }
}

export function aht20(): Chip {
  return chipOf(new Aht20());
}
