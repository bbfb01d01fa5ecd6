import type { Relay } from "@devicescript/core";
import { avoidWrap } from "../clock.js";
import { reportSwitch } from "./upkeep.js";

/**
 * A relay, what it is to be, and whether a fiber is telling it so.
 * @packed
 */
class Switching {
  on = false;

  constructor(
    readonly relay: Relay,
    public isBusy: boolean,
  ) {}
}

/** Relays that have not been told yet what they are to be. */
let untold = 0;

export function isSwitching(): boolean {
  return untold > 0;
}

/** Returns at once. */
export function switchOff(relay: Relay): void {
  untold++;
  catchUp.start(new Switching(relay, true));
}

async function catchUp(switching: Switching): Promise<void> {
  let written: boolean | undefined;
  while (written !== switching.on) {
    await avoidWrap();
    written = switching.on;
    await switching.relay.enabled.write(written);
  }
  switching.isBusy = false;
  untold--;
}

/** A function that switches the relay and returns at once. A relay that is missing holds up only one fiber. */
export function switchFor(relay: Relay): (on: boolean) => void {
  const switching = new Switching(relay, false);
  return (on) => {
    if (on === switching.on) return;
    switching.on = on;
    reportSwitch();
    if (switching.isBusy) return;
    switching.isBusy = true;
    untold++;
    catchUp.start(switching);
  };
}
