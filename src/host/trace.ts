import type { Verdict } from "../protocol/observer.js";
import type { Subscription } from "../protocol/subscription.js";
import type { Readings, Unstamped } from "../trace/events.js";
import { slotsOf } from "./slots.js";
import { strainOf } from "./strain.js";

/** The roster carries only the ids of sensors. This gives the name for one, if it is known here. */
export type SensorNames = (sensorId: number) => string | undefined;

export function pulseEvent({ round, roster }: Subscription): Unstamped<"pulse"> {
  const parentSlot = round.parentId === 0 ? -1 : roster.slotOf(round.parentId);
  return {
    event: "pulse",
    round: round.name(),
    possessor: roster.nameAt(round.possessorSlot),
    members: roster.names(),
    wait: round.waitMs,
    state: round.state(),
    ...(parentSlot >= 0 && { via: roster.nameAt(parentSlot) }),
  };
}

export function receiptEvent({ round }: Subscription): Unstamped<"receipt"> {
  return { event: "receipt", round: round.name() };
}

export function viewEvent(subscription: Subscription, sensorNames: SensorNames): Unstamped<"view"> {
  const { round, roster } = subscription;
  const heard = slotsOf(round.heard).map((slot): [string, number] => [roster.nameAt(slot), slot]);
  return {
    event: "view",
    round: round.name(),
    heard: heard.map(([name]) => name),
    // `fromEntries` makes an ordinary key even of a device named `__proto__`.
    readings: Object.fromEntries(heard.map(([name, slot]) => [name, readingsOf(subscription, slot, sensorNames)])),
    ...(round.isSlowed() && { slowed: strainOf(subscription) }),
  };
}

export function verdictEvent({ assertion, subject, outcome, reason }: Verdict): Unstamped<"verdict"> {
  return { event: "verdict", assertion, subject, outcome, ...(reason !== "" && { reason }) };
}

/** How a device or sensor appears when only its id is known. */
export function nameForId(id: number): string {
  return `#${(id >>> 0).toString(16).padStart(8, "0")}`;
}

function readingsOf({ round, roster }: Subscription, slot: number, sensorNames: SensorNames): Readings[string] {
  const entries: [string, number | null][] = [];
  for (let i = 0; i < roster.sensorCount(slot); i++) {
    const id = roster.sensorIdAt(slot, i);
    const value = round.value(slot, i);
    entries.push([sensorNames(id) ?? nameForId(id), Number.isFinite(value) ? shortestDecimal(value) : null]);
  }
  return Object.fromEntries(entries);
}

/** A reading is a 32-bit float, so 21.3 arrives as 21.299999237060547. This gives 21.3 again, and loses nothing. */
function shortestDecimal(value: number): number {
  if (Number.isInteger(value)) return value;
  for (let digits = 6; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return Number(value.toPrecision(9));
}
