// What the I2C drivers share: one measurement at a time, a fresh set-up after any failure, and a rest for a stuck bus.
import * as ds from "@devicescript/core";
import { breathe, sleep } from "../clock.js";
import type { SensorSource } from "../wiring.js";
import { READ_MS_MAX } from "./sensors.js";

/** By quantity. */
export type Measurement = Record<string, number>;

/** Either call throws at a chip that is missing or garbled, and sleeps while the chip works. */
export interface Driver {
  initDriver?(): Promise<void>;
  readData(): Promise<Measurement>;
}

/** One part on the bus, which several readings may share. */
export interface Chip {
  driver: Driver;
  /** Its last measurement. Without one, it is set up again before the next. */
  data?: Measurement;
  /** When the last measurement ended; while one is under way, when that will have been given up. */
  freeAtMs: number;
}

/** Readings that are due together share one measurement. */
const SHARE_MS = 50;

/** A transfer on a shorted bus blocks the whole VM for a second. Five in a row would trip the watchdog. */
const STUCK_MS = 500;
const REST_MS = 10000;

/** When a failed transfer began. It is cleared if the failure turns out to have been quick. */
let failedAtMs = -Infinity;

export function chipOf(driver: Driver): Chip {
  return { driver, freeAtMs: 0 };
}

/** The clock stands still until a fiber waits, so only then does it show how long the transfer took. */
async function timeFailure(): Promise<void> {
  failedAtMs = ds.millis();
  await breathe();
  if (ds.millis() < failedAtMs + STUCK_MS) failedAtMs = -Infinity;
}

export async function measure(chip: Chip): Promise<Measurement> {
  // The lock is a time, because a read that hangs is ended from outside and releases nothing.
  while (ds.millis() < chip.freeAtMs || ds.millis() < failedAtMs + STUCK_MS) await sleep(10);
  if (ds.millis() < failedAtMs + REST_MS) throw new Error("the I2C bus is stuck");
  if (chip.data && ds.millis() < chip.freeAtMs + SHARE_MS) return chip.data;
  chip.freeAtMs = ds.millis() + READ_MS_MAX;
  const isSetUp = chip.data !== undefined;
  chip.data = undefined;
  try {
    if (!isSetUp && chip.driver.initDriver) await chip.driver.initDriver();
    chip.data = await chip.driver.readData();
  } finally {
    chip.freeAtMs = ds.millis();
    if (!chip.data) await timeFailure();
  }
  return chip.data;
}

export function fromBus(chip: Chip, quantity: string): SensorSource {
  return async () => (await measure(chip))[quantity];
}
