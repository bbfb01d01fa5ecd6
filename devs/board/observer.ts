import type { Observer } from "../../src/protocol/observer.js";
import type { Subscription } from "../../src/protocol/subscription.js";
import { tellRound, tellVerdict } from "../api/member.js";
import { tellLatches } from "../sensors/latch.js";
import { showPulse } from "./light.js";
import { HAS_LATCHES, HAS_TIME, IS_PEER } from "./parts.js";
import { tellClockPulse, tellClockView } from "./time.js";

let hasWarned = false;

function pulse(subscription: Subscription): void {
  hasWarned = false;
  if (HAS_TIME) tellClockPulse(subscription);
  showPulse(subscription.isAlone());
}

function view(subscription: Subscription): void {
  if (!IS_PEER && !hasWarned && subscription.round.reign === subscription.context.boot) {
    hasWarned = true;
    console.warn("This follower has no peer in reach. It runs alone, on its own readings.");
  }
  if (HAS_TIME) tellClockView(subscription);
  if (HAS_LATCHES) tellLatches(subscription);
  tellRound(subscription);
}

function ignore(): void {}

/** Passes what the protocol reports to the LED and to the program. Drops are counted by the protocol itself. */
export function boardObserver(): Observer {
  return { pulse, receipt: ignore, view, verdict: tellVerdict, drop: ignore };
}
