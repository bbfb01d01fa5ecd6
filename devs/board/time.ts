import type { Subscription } from "../../src/protocol/subscription.js";
import type { LocalTime } from "../../src/protocol/time/calendar.js";
import { localTimeOf } from "../../src/protocol/time/calendar.js";
import { FleetClock } from "../../src/protocol/time/clock.js";
import { HAS_TIME } from "./parts.js";
import { enter } from "./run-loop.js";

let home: Subscription;
let clock: FleetClock;

export function startClock(subscription: Subscription): void {
  home = subscription;
  clock = new FleetClock(subscription.context, subscription.round, subscription.roster);
}

export function tellClockPulse(subscription: Subscription): void {
  if (subscription === home) clock.onPulse();
}

export function tellClockView(subscription: Subscription): void {
  if (subscription === home) clock.onView();
}

export function localTime(): LocalTime | undefined {
  if (!HAS_TIME) return undefined;
  enter();
  const ms = clock.localMs();
  return ms === undefined ? undefined : localTimeOf(ms);
}
