// The BME280 is a BMP280 that also measures humidity. The formulas are their datasheets' for floating point.
import { sleep } from "../../clock.js";
import { check, transfer, transferTwice, wordAt } from "../bus.js";
import type { Chip, Driver, Measurement } from "../chip.js";
import { chipOf } from "../chip.js";

const BME280_ID = 0x60;
const BMP280_ID = 0x58;
const MEASURING = 0x08;
/** With each quantity sampled once, it takes 9.3 ms at most. */
const MEASURE_MS = 10;
const TRIES = 4;
/** What a value reads after a reset, until it has been measured. */
const UNMEASURED = 0x80000;

function twentyBits(data: Buffer, at: number): number {
  return (wordAt(data, at) << 4) | (data[at + 2] >> 4);
}

/** In 1/5120 °C. */
function fineTemperature(trim: Buffer, raw: number): number {
  const x = raw / 16384 - trim.getAt(0, "u16") / 1024;
  return x * trim.getAt(2, "i16") + ((x * x) / 64) * trim.getAt(4, "i16");
}

function pascals(trim: Buffer, fine: number, raw: number): number {
  const t = fine / 2 - 64000;
  const offset = ((t * t * trim.getAt(16, "i16")) / 32768 + t * trim.getAt(14, "i16") * 2) / 4;
  const slope = ((trim.getAt(10, "i16") * t * t) / 524288 + trim.getAt(8, "i16") * t) / 524288;
  const scale = (1 + slope / 32768) * trim.getAt(6, "u16");
  const p = ((1048576 - raw - (offset + trim.getAt(12, "i16") * 65536) / 4096) * 6250) / scale;
  const bend = (trim.getAt(22, "i16") * p * p) / 2147483648 + (p * trim.getAt(20, "i16")) / 32768;
  return p + (bend + trim.getAt(18, "i16")) / 16;
}

/** `first` is dig_H1, and `trim` the registers from 0xe1. */
function percent(first: number, trim: Buffer, fine: number, raw: number): number {
  const t = fine - 76800;
  const h4 = (trim.getAt(3, "i8") << 4) | (trim[4] & 15);
  const h5 = (trim.getAt(5, "i8") << 4) | (trim[4] >> 4);
  const gain = 1 + (trim.getAt(6, "i8") / 67108864) * t * (1 + (trim[2] / 67108864) * t);
  const h = (raw - (h4 * 64 + (h5 / 16384) * t)) * (trim.getAt(0, "i16") / 65536) * gain;
  return Math.min(Math.max(h * (1 - (first * h) / 524288), 0), 100);
}

class Bmp280 implements Driver {
  private trim = hex``;
  private humidityTrim = hex``;

  constructor(
    private readonly address: number,
    private readonly hasHumidity: boolean,
  ) {}

  async initDriver(): Promise<void> {
    const id = (await transferTwice(this.address, hex`d0`, 1))[0];
    if (id === BMP280_ID && this.hasHumidity) throw new Error("the chip is a BMP280, which has no humidity");
    check(id === BME280_ID || id === BMP280_ID);
    this.trim = await transferTwice(this.address, hex`88`, this.hasHumidity ? 26 : 24);
    if (this.hasHumidity) this.humidityTrim = await transferTwice(this.address, hex`e1`, 7);
  }

  async readData(): Promise<Measurement> {
    const { address, trim, hasHumidity } = this;
    // One sample of each, in forced mode. It is all said anew each time, since the chip may have lost its power.
    if (hasHumidity) await transfer(address, hex`f201`, 0);
    await transfer(address, hex`f425`, 0);
    let status = MEASURING;
    for (let i = 0; i < TRIES && status & MEASURING; i++) {
      await sleep(MEASURE_MS);
      status = (await transfer(address, hex`f3`, 1))[0];
    }
    const data = await transferTwice(address, hex`f7`, hasHumidity ? 8 : 6);
    check(!(status & MEASURING) && (twentyBits(data, 0) !== UNMEASURED || twentyBits(data, 3) !== UNMEASURED));
    const fine = fineTemperature(trim, twentyBits(data, 3));
    const temperature = fine / 5120;
    const pressure = pascals(trim, fine, twentyBits(data, 0)) / 100;
    check(temperature >= -41 && temperature <= 86 && pressure >= 290 && pressure <= 1110);
    const humidity = hasHumidity ? percent(trim[25], this.humidityTrim, fine, wordAt(data, 6)) : NaN;
    return { temperature, pressure, humidity };
  }
}

export function bmp280(address: number): Chip {
  return chipOf(new Bmp280(address, false));
}

export function bme280(address: number): Chip {
  return chipOf(new Bmp280(address, true));
}
