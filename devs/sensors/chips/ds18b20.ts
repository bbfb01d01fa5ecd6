import { sleep } from "../../clock.js";
import type { Chip, Driver, Measurement } from "../chip.js";
import { chipOf } from "../chip.js";
import { hear, startBridge, tell } from "./ds2484.js";

/** At 12 bits. */
const CONVERT_MS = 750;
/** 85 °C, with this in a reserved byte, is what a probe holds from power-on. */
const POWER_ON = 0x550;
const POWER_ON_MARK = 0x0c;

async function temperatureOf(id: string): Promise<number> {
  // Match this ROM, or skip the ROM; then read the scratchpad.
  await tell(Buffer.from(id ? `55${id}be` : "ccbe", "hex"));
  const pad = await hear(9);
  // All zeros have a right CRC, but the configuration has five bits that are always set.
  if (!pad || (pad[4] & 0x9f) !== 0x1f) return NaN;
  const raw = pad.getAt(0, "i16");
  // At fewer than 12 bits, the lowest are undefined.
  return raw === POWER_ON && pad[6] === POWER_ON_MARK ? NaN : (raw & (-8 >> (pad[4] >> 5))) / 16;
}

class Ds18b20 implements Driver {
  constructor(private readonly ids: string[]) {}

  async initDriver(): Promise<void> {
    await startBridge();
    if (this.ids[0]) return;
    await tell(hex`33`);
    const rom = await hear(8);
    if (rom) console.log(`The DS18B20 has the id ${rom.toString("hex")}`);
  }

  /** By id. All probes convert at once, and one that fails leaves the others their values. */
  async readData(): Promise<Measurement> {
    await tell(hex`cc44`);
    await sleep(CONVERT_MS + 1);
    const values: Measurement = {};
    for (const id of this.ids) values[id] = await temperatureOf(id);
    return values;
  }
}

/** An id is a probe's ROM in 16 hex digits, or "" for the only probe. */
export function ds18b20(ids: string[]): Chip {
  return chipOf(new Ds18b20(ids));
}
