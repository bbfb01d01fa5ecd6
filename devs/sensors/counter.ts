import type { PinBase } from "@devicescript/core";
import { storedNumbers } from "../board/stored.js";
import type { SensorSource } from "../wiring.js";
import { watchPin } from "./pins.js";

/** A total that grows by `each` whenever the pin becomes active. It is the stored number `key`. */
export function counter(pin: PinBase, activeLow: boolean, each: number, key: string): SensorSource {
  let pulses = 0;
  let wasIdle = false;
  // The stored numbers are there from the first read on.
  let isStarted = false;
  const read = (): number => {
    const numbers = storedNumbers();
    const total = numbers.get(key) + pulses * each;
    numbers.set(key, total);
    pulses = 0;
    isStarted = true;
    return total;
  };
  watchPin(pin, activeLow, (isActive) => {
    // A meter that stopped with its contact closed must not count at every start.
    if (isActive && wasIdle) pulses++;
    wasIdle = !isActive;
    if (isStarted && pulses > 0) read();
  });
  return read;
}
