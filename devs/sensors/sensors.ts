// Each read has a fiber of its own, so one that is slow holds up neither the pulse nor another sensor.
import * as ds from "@devicescript/core";
import type { Device } from "../../src/protocol/device.js";
import { HAS_RANGES } from "../board/parts.js";
import { describeError, reportError } from "../board/upkeep.js";
import { pause } from "../clock.js";
import type { SensorProvision } from "../provision.js";
import type { SensorSource } from "../wiring.js";
import { interpolate } from "./calibration.js";

/** A read that takes longer is ended. */
export const READ_MS_MAX = 2000;
/** A faulty sensor is tried again this soon, however long its period. */
const RETRY_MS = 2000;
/** A source that is warming up throws this. Its reading is a fault, but none to report. */
export const NOT_YET = "not yet";

/** @packed */
class Sensor {
  /** When the last read began, and when the next is due. */
  startedAtMs = 0;
  dueAtMs = 0;
  reader: ds.Fiber | undefined = undefined;
  /** Its present fault has been reported. */
  isFaulty = false;

  constructor(
    /** Its place among the device's readings. */
    readonly index: number,
    readonly name: string,
    readonly source: SensorSource,
    readonly everyMs: number,
  ) {}
}

let device: Device;
const sensors: Sensor[] = [];
let scheduler: ds.Fiber;

function record(sensor: Sensor, value: number): void {
  sensor.reader = undefined;
  device.setTime(ds.millis());
  device.setReading(sensor.index, value);
}

function recordFault(sensor: Sensor, fault: string): void {
  sensor.dueAtMs = Math.min(sensor.dueAtMs, sensor.startedAtMs + RETRY_MS);
  if (fault !== NOT_YET) {
    if (!sensor.isFaulty) reportError(`sensor ${sensor.name}: ${fault}`);
    sensor.isFaulty = true;
  }
  record(sensor, NaN);
}

async function read(sensor: Sensor): Promise<void> {
  let value = NaN;
  let fault = "no value";
  try {
    value = numberOf(await sensor.source());
  } catch (error) {
    fault = describeError(error) || "failed";
  }
  if (Math.abs(value) < Infinity) {
    sensor.isFaulty = false;
    record(sensor, value);
  } else recordFault(sensor, fault);
  if (ds.millis() >= sensor.dueAtMs && scheduler.suspended) scheduler.resume(undefined);
}

/** `null` would count as 0 in arithmetic. */
function numberOf(raw: unknown): number {
  if (typeof raw === "number") return raw;
  return typeof raw === "boolean" ? (raw ? 1 : 0) : NaN;
}

async function schedule(): Promise<void> {
  for (;;) {
    const nowMs = ds.millis();
    let nextAtMs = Infinity;
    for (const sensor of sensors) {
      if (sensor.reader && nowMs >= sensor.startedAtMs + READ_MS_MAX) {
        sensor.reader.terminate();
        recordFault(sensor, "no answer");
      }
      let dueAtMs = sensor.dueAtMs;
      if (nowMs >= dueAtMs && !sensor.reader) {
        sensor.startedAtMs = nowMs;
        sensor.dueAtMs = dueAtMs = nowMs + sensor.everyMs;
        sensor.reader = read.start(sensor);
      }
      if (dueAtMs < nextAtMs && dueAtMs > nowMs) nextAtMs = dueAtMs;
      // A read that ends in time needs no word with this fiber, which looks again when it would be given up.
      if (nextAtMs > sensor.startedAtMs + READ_MS_MAX && sensor.reader) nextAtMs = sensor.startedAtMs + READ_MS_MAX;
    }
    await pause(Math.ceil(nextAtMs - nowMs));
  }
}

function calibrated(source: SensorSource, points: number[][]): SensorSource {
  return async () => interpolate(points, 0, numberOf(await source()));
}

function bounded(source: SensorSource, range: number[]): SensorSource {
  return async () => {
    const value = numberOf(await source());
    if (value < range[0] || value > range[1]) throw new Error(`${value} is outside its range`);
    return value;
  };
}

/** For a source that knows when its value has changed. */
export function readSoon(name: string): void {
  for (const sensor of sensors) {
    if (sensor.name !== name) continue;
    sensor.dueAtMs = 0;
    if (scheduler.suspended) scheduler.resume(undefined);
  }
}

function noSource(): number {
  throw new Error("nothing reads it");
}

export function sensorNames(): string[] {
  return sensors.map((sensor) => sensor.name);
}

/** `configs` are in the order of the device's readings. */
export function startSensors(started: Device, configs: SensorProvision[], sources: Record<string, SensorSource>): void {
  if (configs.length === 0) return;
  device = started;
  for (const config of configs) {
    // Read by its name, a source would be bound to the table of them, and keep that on the heap.
    const raw = Object.values(sources)[Object.keys(sources).indexOf(config.name)] || noSource;
    let source = config.calibrate && config.calibrate.length > 1 ? calibrated(raw, config.calibrate) : raw;
    if (HAS_RANGES && config.range) source = bounded(source, config.range);
    sensors.push(new Sensor(sensors.length, config.name, source, config.everyMs));
  }
  scheduler = schedule.start();
}
