// The current is worked out here, from the shunt's voltage, so a chip that has lost its power needs no new calibration.
import { sleep } from "../../clock.js";
import { check, signedWordAt, transfer, transferTwice, wordAt } from "../bus.js";
import type { Chip, Driver, Measurement } from "../chip.js";
import { chipOf } from "../chip.js";

/** Up to 32 V on the bus and 320 mV on the shunt, 12 bits each, measured once. */
const TRIGGER = 0x399b;
/** Each of the two takes 586 µs at most. */
const CONVERT_MS = 3;
const SHUNT_VOLTS = 0.00001;
const SHUNT_COUNT_MAX = 32000;
const BUS_VOLTS = 0.004;

class Ina219 implements Driver {
  constructor(
    private readonly address: number,
    private readonly shuntOhms: number,
  ) {}

  async readData(): Promise<Measurement> {
    const address = this.address;
    await transfer(address, Buffer.from([0, TRIGGER >> 8, TRIGGER & 255]), 0);
    await sleep(CONVERT_MS);
    const shunt = signedWordAt(await transferTwice(address, hex`01`, 2), 0);
    const voltage = (wordAt(await transferTwice(address, hex`02`, 2), 0) >> 3) * BUS_VOLTS;
    check(wordAt(await transfer(address, hex`00`, 2), 0) === TRIGGER);
    // At the end of its scale, the current may be anything more.
    const current = Math.abs(shunt) < SHUNT_COUNT_MAX ? (shunt * SHUNT_VOLTS) / this.shuntOhms : NaN;
    return { voltage, current, power: voltage * current };
  }
}

export function ina219(address: number, shuntOhms: number): Chip {
  return chipOf(new Ina219(address, shuntOhms));
}
