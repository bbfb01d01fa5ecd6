// Turns a probe's signals into trace events. A copy of the board's subscription is read by the protocol's own
// classes, so both engines write their traces with the same code.
import type { SensorNames } from "../../src/host/trace.js";
import { pulseEvent, receiptEvent, verdictEvent, viewEvent } from "../../src/host/trace.js";
import type { Drop } from "../../src/protocol/base/drops.js";
import { dropName } from "../../src/protocol/base/drops.js";
import { MemberSet } from "../../src/protocol/base/member-set.js";
import { Roster } from "../../src/protocol/following/roster.js";
import type { Verdict } from "../../src/protocol/observer.js";
import { Round } from "../../src/protocol/following/round.js";
import type { Subscription } from "../../src/protocol/subscription.js";
import type { ProgramEvent } from "../../src/trace/events.js";
import { Hook } from "./firmware/hooks.js";
import type { Values } from "./values.js";

/** The parts of a subscription that a trace is written from, by the field that holds them. */
const PARTS = new Map<string, object>([
  ["", Object.prototype],
  ["roster", Roster.prototype],
  ["round", Round.prototype],
  ["members", MemberSet.prototype],
  ["heard", MemberSet.prototype],
]);

/** The linker must keep these fields, and say where it puts them. */
export const WATCHED_FIELDS = [...PARTS.keys()];

export interface EventContext {
  values: Values;
  sensorNames: SensorNames;
  /** Events of any other subscription carry its name. */
  firstSubscription: string;
  /** What the VM's clock is ahead of the board's. */
  aheadMs: number;
}

export function eventOf(
  hook: Hook,
  slot: number,
  { values, sensorNames, firstSubscription, aheadMs }: EventContext,
): ProgramEvent {
  const subject = values.valueAt(slot, (field) => PARTS.get(field));
  const within = ({ name }: Subscription, event: ProgramEvent): ProgramEvent =>
    name === firstSubscription ? event : { ...event, subscription: name };
  const subscription = subject as Subscription;
  switch (hook) {
    case Hook.Pulse:
      return within(subscription, pulseEvent(subscription));
    case Hook.Receipt:
      return within(subscription, receiptEvent(subscription));
    case Hook.View:
      return within(subscription, viewEvent(subscription, sensorNames));
    case Hook.Verdict: {
      const [owner, verdict] = subject as [Subscription, Verdict];
      return within(owner, verdictEvent(verdict));
    }
    case Hook.Drop:
      return { event: "drop", reason: dropName(subject as Drop) };
    default: {
      const event = subject as ProgramEvent;
      return event.event === "floor" && event.held ? { ...event, until: event.until - aheadMs } : event;
    }
  }
}
