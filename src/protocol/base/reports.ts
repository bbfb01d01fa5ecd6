import type { Drop } from "./drops.js";
import type { Address } from "./platform.js";

export interface Verdict {
  assertion: "add" | "remove" | "cede";
  subject: string;
  outcome: "accepted" | "refused" | "expired";
  /** Why it was refused, in a word; otherwise empty. */
  reason: string;
}

/** What a device reports. A callback may call the device's API, but neither `receive` nor `poll`, and must not throw. */
export interface Reports<Subscription = unknown> {
  /** It emitted or first accepted the pulse of `subscription.round`, and has not replied yet. */
  pulse(subscription: Subscription): void;
  /** Every member got that pulse. */
  receipt(subscription: Subscription): void;
  /**
   * Once a round, just after the receipt or on giving up. The round stays readable until the next pulse. A follower
   * that is alone has views and no pulses.
   */
  view(subscription: Subscription): void;
  /** One of this device's own assertions ended. */
  verdict(subscription: Subscription, verdict: Verdict): void;
  /** `deviceId` and `from` say whom it concerns, and are 0 where that is unknown. */
  drop(reason: Drop, deviceId: number, from: Address): void;
}
