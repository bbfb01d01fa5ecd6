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
    readonly name: string,
    readonly source: SensorSource,
    readonly everyMs: number,
  ) {}
}

let device: Device;
const sensors: Sensor[] = [];
let scheduler: ds.Fiber;

function record(index: number, value: number, fault: string): void {
  const sensor = sensors[index];
  sensor.reader = undefined;
  if (fault) sensor.dueAtMs = Math.min(sensor.dueAtMs, sensor.startedAtMs + RETRY_MS);
  if (fault !== NOT_YET) {
    if (fault && !sensor.isFaulty) reportError(`sensor ${sensor.name}: ${fault}`);
    sensor.isFaulty = !!fault;
  }
  device.setTime(ds.millis());
  device.setReading(index, fault ? NaN : value);
}

async function read(index: number): Promise<void> {
  let value = NaN;
  let fault = "no value";
  try {
    value = numberOf(await sensors[index].source());
    if (Math.abs(value) < Infinity) fault = "";
  } catch (error) {
    fault = describeError(error) || "failed";
  }
  record(index, value, fault);
  if (ds.millis() >= sensors[index].dueAtMs && scheduler.suspended) scheduler.resume(undefined);
}

/** `null` would count as 0 in arithmetic. */
function numberOf(raw: unknown): number {
  if (typeof raw === "boolean") return raw ? 1 : 0;
  return typeof raw === "number" ? raw : NaN;
}

async function schedule(): Promise<void> {
  for (;;) {
    const nowMs = ds.millis();
    let nextAtMs = Infinity;
    for (let i = 0; i < sensors.length; i++) {
      const sensor = sensors[i];
      if (sensor.reader && nowMs >= sensor.startedAtMs + READ_MS_MAX) {
        sensor.reader.terminate();
        record(i, NaN, "no answer");
      }
      if (!sensor.reader && nowMs >= sensor.dueAtMs) {
        sensor.startedAtMs = nowMs;
        sensor.dueAtMs = nowMs + sensor.everyMs;
        sensor.reader = read.start(i);
      }
      // A read that ends in time needs no word with this fiber, which looks again when it would be given up.
      if (sensor.reader) nextAtMs = Math.min(nextAtMs, sensor.startedAtMs + READ_MS_MAX);
      if (sensor.dueAtMs > nowMs) nextAtMs = Math.min(nextAtMs, sensor.dueAtMs);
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
    sensors.push(new Sensor(config.name, source, config.everyMs));
  }
  scheduler = schedule.start();
}
