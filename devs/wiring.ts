import type { Relay } from "@devicescript/core";
import { switchOff } from "./board/relays.js";
import type { LinkStarter } from "./link.js";

/** Reads a sensor once. It may throw, hang or give NaN: each becomes a fault reading. */
export type SensorSource = () => number | boolean | Promise<number | boolean>;

/** What is fixed when a kind of board is compiled. The rest comes from its provision. */
export interface Wiring {
  link?: LinkStarter;
  /** By the reading's name. */
  sensors?: Record<string, SensorSource>;
  /** By the output's name. */
  outputs?: Record<string, Relay>;
}

let wired: Wiring | undefined;

/** Adds to the hardware of `startMember`. A module that the entry imports before the user's program calls it. */
export function wire(wiring: Wiring): void {
  // After a crash a relay keeps its value, and the user's program may take its time to start the member.
  for (const relay of Object.values(wiring.outputs || {})) switchOff(relay);
  const earlier = wired || {};
  wired = {
    link: wiring.link || earlier.link,
    sensors: Object.assign(earlier.sensors || {}, wiring.sensors || {}),
    outputs: Object.assign(earlier.outputs || {}, wiring.outputs || {}),
  };
}

export function wiredLink(): LinkStarter | undefined {
  return wired && wired.link;
}

/** The wiring is given out once, so that it does not stay on the heap. */
export function takeWiring(): Wiring {
  const wiring = wired || {};
  wired = undefined;
  return wiring;
}
