// Chips that convert one thing, and hold the old result until the new one is done.
import { ADS1115_SCALES } from "../../src/fleet/hardware/sensors.js";
import { type ChipModel, clamp, type Senses, wordBytes } from "./model.js";

export function bh1750({ value, nowMs }: Senses): ChipModel {
  let [isOn, time, count, doneAtMs] = [false, 69, 0, Infinity];
  return {
    write([command]) {
      if (command <= 1) isOn = command === 1;
      else if (command >> 3 === 0b01000) time = ((command & 7) << 5) | (time & 31);
      else if (command >> 5 === 0b011) time = (time & 0xe0) | (command & 31);
      else if (command === 0x20 && isOn) [isOn, doneAtMs] = [false, nowMs() + (180 * time) / 69];
    },
    read() {
      if (nowMs() >= doneAtMs)
        [count, doneAtMs] = [clamp((value("illuminance") * 1.2 * time) / 69, 0, 65535), Infinity];
      return wordBytes(count);
    },
  };
}

/** Texas Instruments' 16-bit registers behind a pointer. Writing `configAt` starts a conversion, which `convert` ends. */
function pointed(
  { nowMs }: Senses,
  registers: number[],
  configAt: number,
  start: (config: number) => number,
  convert: (config: number) => void,
): ChipModel {
  let [pointer, doneAtMs] = [0, Infinity];
  return {
    write([first, high, low]) {
      pointer = first;
      if (low === undefined) return;
      registers[pointer] = (high << 8) | low;
      if (pointer === configAt) doneAtMs = nowMs() + start(registers[pointer]);
    },
    read() {
      if (nowMs() >= doneAtMs) convert(registers[configAt]);
      if (nowMs() >= doneAtMs) doneAtMs = Infinity;
      return wordBytes(registers[pointer] ?? 0);
    },
  };
}

export function ads1115(senses: Senses): ChipModel {
  const registers = [0, 0x8583, 0x8000, 0x7fff];
  const start = (config: number): number => {
    registers[1] = config ^ 0x8000;
    // Its oscillator may be a tenth slow.
    return config & 0x8000 ? 1100 / [8, 16, 32, 64, 128, 250, 475, 860][(config >> 5) & 7] : Infinity;
  };
  return pointed(senses, registers, 1, start, (config) => {
    const volts = config & 0x4000 ? senses.value(String((config >> 12) & 3)) || 0 : 0;
    registers[0] = clamp((volts * 32768) / ADS1115_SCALES[Math.min((config >> 9) & 7, 5)], -32768, 32767);
    registers[1] |= 0x8000;
  });
}

export function ina219(senses: Senses, shuntOhms = 0.1): ChipModel {
  const registers = [0x399f, 0, 0, 0, 0, 0];
  return pointed(
    senses,
    registers,
    0,
    (config) => (config & 3 ? 1.2 : Infinity),
    (config) => {
      const most = 4000 << ((config >> 11) & 3);
      registers[1] = clamp((senses.value("current") * shuntOhms) / 10e-6, -most, most);
      registers[2] = (clamp(senses.value("voltage") / 0.004, 0, config & 0x2000 ? 8000 : 4000) << 3) | 2;
    },
  );
}

export function rcwl9620({ value, nowMs }: Senses): ChipModel {
  let doneAtMs = Infinity;
  return {
    write: ([command]) => void (command === 1 && (doneAtMs = nowMs() + 100)),
    read() {
      if (nowMs() < doneAtMs) return undefined;
      const micrometres = clamp(value("distance") * 10_000, 0, 4_500_000);
      return [micrometres >> 16, ...wordBytes(micrometres)];
    },
  };
}
