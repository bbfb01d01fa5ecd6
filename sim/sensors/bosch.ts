// The BMP280 and BME280. The raw values are found with the datasheets' integer formulas, which the driver does not use.
import { type ChipModel, type Senses, wordBytes } from "./model.js";

/** The trim of the BMP280 datasheet's worked example, and a usual one for humidity. */
const [T1, T2, T3] = [27504n, 26435n, -1000n];
const [P1, P2, P3, P4, P5, P6, P7, P8, P9] = [36477n, -10685n, 3024n, 2855n, 140n, -7n, 15500n, -14600n, 6000n];
const [H1, H2, H3, H4, H5, H6] = [75n, 362n, 0n, 313n, 50n, 30n];

function fineOf(raw: bigint): bigint {
  const square = (((raw >> 4n) - T1) ** 2n) >> 12n;
  return ((((raw >> 3n) - (T1 << 1n)) * T2) >> 11n) + ((square * T3) >> 14n);
}

/** In 1/256 Pa. */
function pressureOf(raw: bigint, fine: bigint): bigint {
  const t = fine - 128000n;
  const offset = t * t * P6 + ((t * P5) << 17n) + (P4 << 35n);
  const scale = (((1n << 47n) + ((t * t * P3) >> 8n) + ((t * P2) << 12n)) * P1) >> 33n;
  const p = ((((1048576n - raw) << 31n) - offset) * 3125n) / scale;
  return ((p + ((P9 * (p >> 13n) ** 2n) >> 25n) + ((P8 * p) >> 19n)) >> 8n) + (P7 << 4n);
}

/** In 1/1024 %. */
function humidityOf(raw: bigint, fine: bigint): bigint {
  const t = fine - 76800n;
  const gain = ((((((t * H6) >> 10n) * (((t * H3) >> 11n) + 32768n)) >> 10n) + 2097152n) * H2 + 8192n) >> 14n;
  const h = (((raw << 14n) - (H4 << 20n) - H5 * t + 16384n) >> 15n) * gain;
  return (h - (((((h >> 15n) ** 2n) >> 7n) * H1) >> 4n)) >> 12n;
}

/** The least raw value of so many bits that has reached the true one. */
function rawFor(bits: number, hasReached: (raw: bigint) => boolean): number {
  let below = 0;
  for (let bit = bits - 1; bit >= 0; bit--) if (!hasReached(BigInt(below + 2 ** bit))) below += 2 ** bit;
  return Math.min(below + 1, 2 ** bits - 1);
}

const twenty = (raw: number): number[] => [...wordBytes(raw >> 4), (raw & 15) << 4];

function model({ value, nowMs }: Senses, id: number): ChipModel {
  const registers = Buffer.alloc(256);
  const trim = [T1, T2, T3, P1, P2, P3, P4, P5, P6, P7, P8, P9];
  trim.forEach((word, i) => registers.writeUInt16LE(Number(word & 0xffffn), 0x88 + 2 * i));
  registers.set([H2 & 255n, H2 >> 8n, H3, H4 >> 4n, ((H5 & 15n) << 4n) | (H4 & 15n), H5 >> 4n, H6].map(Number), 0xe1);
  registers.set([0x80, 0, 0, 0x80, 0, 0, 0x80, 0], 0xf7);
  registers[0xa1] = Number(H1);
  registers[0xd0] = id;
  let pointer = 0;
  let doneAtMs = Infinity;

  function finish(): void {
    const control = registers[0xf4];
    const t = rawFor(20, (raw) => Number(fineOf(raw)) >= value("temperature") * 5120);
    const fine = fineOf(BigInt(t));
    const p = rawFor(20, (raw) => Number(pressureOf(raw, fine)) <= value("pressure") * 25_600);
    const h = rawFor(16, (raw) => Number(humidityOf(raw, fine)) >= value("humidity") * 1024 - 2);
    const climate = [twenty(control & 0x1c ? p : 0x80000), twenty(control & 0xe0 ? t : 0x80000)];
    registers.set([...climate.flat(), ...wordBytes(registers[0xf2] & 7 ? h : 0x8000)], 0xf7);
    registers.set([0, control & 0xfc], 0xf3);
    doneAtMs = Infinity;
  }

  return {
    write(bytes) {
      pointer = bytes[0];
      // Writes are pairs of register and value.
      for (let i = 0; i + 1 < bytes.length; i += 2) {
        if ([0xf2, 0xf4, 0xf5].includes(bytes[i])) registers[bytes[i]] = bytes[i + 1];
        if (bytes[i] === 0xf4 && bytes[i + 1] & 3) [registers[0xf3], doneAtMs] = [0x08, nowMs() + 9.3];
      }
    },
    read(length) {
      if (nowMs() >= doneAtMs) finish();
      return registers.subarray(pointer, pointer + length);
    },
  };
}

export const bmp280 = (senses: Senses): ChipModel => model(senses, 0x58);
export const bme280 = (senses: Senses): ChipModel => model(senses, 0x60);
