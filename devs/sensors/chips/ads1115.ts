import { sleep } from "../../clock.js";
import { check, signedWordAt, transfer, transferTwice, wordAt } from "../bus.js";
import type { Chip, Driver, Measurement } from "../chip.js";
import { chipOf } from "../chip.js";

export interface Input {
  /** 0 to 3, against ground. */
  channel: number;
  /** The amplifier's setting, and the volts that then fill the scale. */
  gain: number;
  fullScale: number;
}

const IDLE = 0x8000;
/** One conversion of an input against ground, at 128 samples a second, with the comparator off. */
const SINGLE_SHOT = 0xc183;
const CONVERT_MS = 9;
const TRIES = 4;

async function convert(address: number, input: Input): Promise<number> {
  const config = SINGLE_SHOT | (input.channel << 12) | (input.gain << 9);
  await transfer(address, Buffer.from([1, config >> 8, config & 255]), 0);
  let state = 0;
  for (let i = 0; i < TRIES && !(state & IDLE); i++) {
    await sleep(CONVERT_MS);
    state = wordAt(await transfer(address, hex`01`, 2), 0);
  }
  check(state === config);
  return (signedWordAt(await transferTwice(address, hex`00`, 2), 0) * input.fullScale) / 32768;
}

class Ads1115 implements Driver {
  constructor(
    private readonly address: number,
    private readonly inputs: Input[],
  ) {}

  /** By channel. */
  async readData(): Promise<Measurement> {
    const volts: Measurement = {};
    for (const input of this.inputs) volts[`${input.channel}`] = await convert(this.address, input);
    return volts;
  }
}

export function ads1115(address: number, inputs: Input[]): Chip {
  return chipOf(new Ads1115(address, inputs));
}
