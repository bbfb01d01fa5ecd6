// Sensirion's chips, and Aosong's, which has the same CRC. Each refuses a read until it has an answer.
import { type ChipModel, clamp, type Senses, wordBytes } from "./model.js";

/** By long division, of the message with its first byte inverted. */
export function crc8(bytes: number[]): number {
  let rest = (BigInt(`0x${Buffer.from(bytes).toString("hex")}`) ^ (0xffn << BigInt(8 * bytes.length - 8))) << 8n;
  for (let bit = BigInt(8 * bytes.length - 1); bit >= 0n; bit--) if ((rest >> (bit + 8n)) & 1n) rest ^= 0x131n << bit;
  return Number(rest);
}

const withCrc = (...words: number[]): number[] => words.flatMap((word) => [...wordBytes(word), crc8(wordBytes(word))]);
const scaled = (value: number, least: number, span: number): number =>
  clamp(((value - least) * 65535) / span, 0, 65535);

type Answer = [afterMs: number, bytes?: number[]];

/** `answer` gives nothing for a command that the chip refuses. */
function commanded({ nowMs }: Senses, answer: (command: string) => Answer | undefined): ChipModel {
  let readyAtMs = 0;
  let pending: number[] | undefined;
  return {
    write(bytes) {
      const given = nowMs() >= readyAtMs ? answer(Buffer.from(bytes).toString("hex")) : undefined;
      if (given) [readyAtMs, pending] = [nowMs() + given[0], given[1]];
      return given !== undefined;
    },
    read() {
      if (nowMs() < readyAtMs) return undefined;
      const bytes = pending;
      pending = undefined;
      return bytes;
    },
  };
}

export function sht30(senses: Senses): ChipModel {
  const { value } = senses;
  return commanded(senses, (command) => {
    if (command === "f32d") return [0, withCrc(0)];
    if (command !== "2400") return undefined;
    return [15.5, withCrc(scaled(value("temperature"), -45, 175), scaled(value("humidity"), 0, 100))];
  });
}

export function sht4x(senses: Senses): ChipModel {
  const { value } = senses;
  return commanded(senses, (command) =>
    command === "fd"
      ? [8.3, withCrc(scaled(value("temperature"), -45, 175), scaled(value("humidity"), -6, 125))]
      : undefined,
  );
}

export function scd4x(senses: Senses): ChipModel {
  const { value, nowMs } = senses;
  const PERIOD_MS = 5000;
  let nextAtMs = Infinity;
  return commanded(senses, (command) => {
    if (command === "3f86") return ((nextAtMs = Infinity), [500]);
    if (command === "21b1") return nextAtMs === Infinity ? ((nextAtMs = nowMs() + PERIOD_MS), [0]) : undefined;
    if (command === "e4b8") return [1, withCrc(nowMs() >= nextAtMs ? 0x8006 : 0x8000)];
    if (command !== "ec05") return undefined;
    if (nowMs() < nextAtMs) return [1];
    nextAtMs += PERIOD_MS * (1 + Math.floor((nowMs() - nextAtMs) / PERIOD_MS));
    const climate = [scaled(value("temperature"), -45, 175), scaled(value("humidity"), 0, 100)];
    return [1, withCrc(clamp(value("co2"), 0, 40_000), ...climate)];
  });
}

export function aht20({ value, nowMs }: Senses): ChipModel {
  let isCalibrated = false;
  let readyAtMs = 0;
  let data = [0, 0, 0, 0, 0];
  return {
    write([command]) {
      if (command === 0xbe) isCalibrated = true;
      if (command !== 0xac) return;
      const [h, t] = [value("humidity") / 100, (value("temperature") + 50) / 200].map((share) =>
        clamp(share * 2 ** 20, 0, 2 ** 20 - 1),
      );
      data = [h >> 12, (h >> 4) & 255, ((h & 15) << 4) | (t >> 16), ...wordBytes(t)];
      readyAtMs = nowMs() + 75;
    },
    read() {
      const bytes = [0x10 | (isCalibrated ? 0x08 : 0) | (nowMs() < readyAtMs ? 0x80 : 0), ...data];
      return [...bytes, crc8(bytes)];
    },
  };
}
