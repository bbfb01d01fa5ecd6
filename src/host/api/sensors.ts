import type { HostDevice } from "../host-device.js";
import type { Callbacks } from "./callbacks.js";
import type { SensorSource } from "./types.js";

export interface Sensor {
  name: string;
  read: SensorSource;
  everyMs: number;
}

/** Reads a sensor until the device stops. A read that hangs lets its reading go stale, and is not piled upon. */
export function startSensor(host: HostDevice, index: number, sensor: Sensor, callbacks: Callbacks): void {
  let isReading = false;
  let hasFailed = false;
  async function sample(): Promise<void> {
    if (isReading) return;
    isReading = true;
    let value: unknown = NaN;
    try {
      value = await sensor.read();
      hasFailed = false;
    } catch (error) {
      if (!hasFailed) callbacks.report(error);
      hasFailed = true;
    }
    isReading = false;
    const isValue = typeof value === "number" || typeof value === "boolean";
    host.call(() => host.device.setReading(index, isValue ? Number(value) : NaN));
  }
  const timer = setInterval(sample, sensor.everyMs);
  host.once("stopped", () => clearInterval(timer));
  void sample();
}
