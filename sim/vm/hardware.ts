import { interpolate } from "../../devs/sensors/calibration.js";
import type { FleetSensor } from "../../src/fleet/model.js";
import type { Board } from "../engine.js";
import { type Hardware, isRelay, isSensor, isWifi, relayModule, sensorModule, wifiModule } from "./modules.js";
import { deviceOf } from "./programs.js";

/** The raw value that calibration turns into `value`. */
export function rawOf(sensor: FleetSensor | undefined, value: number): number {
  if (!sensor || sensor.calibrate.length < 2) return value;
  const byValue = [...sensor.calibrate].sort((a, b) => a[1] - b[1]);
  return interpolate(byValue, 1, value);
}

/** Serves the board's sensors, relays and radio to the program's stock clients. */
export function hardwareOf(board: Board): Hardware {
  const { spec } = board;
  return (name, serviceClass) => {
    if (isWifi(serviceClass)) return wifiModule;
    if (isRelay(serviceClass))
      return relayModule(
        () => board.isRelayOn(name),
        (on) => board.setRelay(name, on),
      );
    if (!isSensor(serviceClass) || !spec.sensors.some((sensor) => sensor.name === name)) return undefined;
    const sensor = deviceOf(spec)?.sensors.find((sensor) => sensor.name === name);
    return sensorModule(serviceClass, () => {
      const value = board.readSensor(name);
      return value === "fail" ? undefined : rawOf(sensor, value);
    });
  };
}
