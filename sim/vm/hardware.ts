import type { Board } from "../engine.js";
import { entryOf } from "../scenario/scenario.js";
import { rawOf } from "../sensors/rig.js";
import { type Hardware, isRelay, isSensor, isWifi, relayModule, sensorModule, wifiModule } from "./modules.js";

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
    const sensor = entryOf(spec)?.sensors.find((sensor) => sensor.name === name);
    return sensorModule(serviceClass, () => {
      const level = sensor && "pin" in sensor ? board.rig.heldLevel(sensor.pin) : undefined;
      if (level !== undefined) return sensor?.driver === "switch" ? Number(level >= 0.5 !== sensor.activeLow) : level;
      const value = board.readSensor(name);
      return value === "fail" ? undefined : rawOf(sensor, value);
    });
  };
}
