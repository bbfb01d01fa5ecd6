// The runtime gives a program no interrupts, so one fiber looks at these pins at each of its ticks.
import * as ds from "@devicescript/core";
import { pause, sleep } from "../clock.js";

/** What the runtime gives every pin. Its types are in a package that a board does not need. */
interface Pin {
  readonly value: number;
  setMode(mode: ds.GPIOMode): void;
}

interface Watch {
  readonly pin: Pin;
  readonly active: number;
  readonly onChange: (isActive: boolean) => void;
  level: number;
}

/** Timers fire every 10 ms, and this is always due by the next. */
const LOOK_MS = 5;

let watches: Watch[] | undefined;

async function look(all: Watch[]): Promise<void> {
  for (;;) {
    for (const watch of all) {
      const level = watch.pin.value;
      if (level === watch.level) continue;
      watch.level = level;
      watch.onChange(level === watch.active);
    }
    await pause(LOOK_MS);
  }
}

/** Pulls the pin to its idle level. The first call of `onChange` says how it stands. */
export function watchPin(gpio: ds.PinBase, activeLow: boolean, onChange: (isActive: boolean) => void): void {
  const pin = gpio as unknown as Pin;
  pin.setMode(activeLow ? ds.GPIOMode.InputPullUp : ds.GPIOMode.InputPullDown);
  if (!watches) {
    watches = [];
    look.start(watches);
  }
  watches.push({ pin, active: activeLow ? 0 : 1, onChange, level: -1 });
}

/** Revisions of one board differ in the level that powers the I2C port. On each, a resistor holds it off. */
export async function powerBus(gpio: ds.PinBase): Promise<void> {
  const pin = gpio as unknown as Pin;
  pin.setMode(ds.GPIOMode.Input);
  await sleep(2);
  pin.setMode(pin.value ? ds.GPIOMode.OutputLow : ds.GPIOMode.OutputHigh);
}
