import type { Bytes } from "../base/bytes.js";
import type { MemberSet } from "../base/member-set.js";

/** A rider's place in pulses, replies and routed frames. */
export const enum RiderId {
  Groups,
  Floors,
}
export const RIDERS = 2;

/**
 * A service that rides on a subscription's rounds and routes. Cargo is at most `CARGO_BYTES_MAX` long, and `undefined`
 * costs nothing. What arrives came from a holder of the key, but may still be malformed.
 */
export interface Rider {
  /** These slots gained, lost or changed their member. It comes before the pulse that has the new roster. */
  onRoster(changed: MemberSet): void;
  /** At the possessor, just before it emits. Until `onPulse`, the rider still holds the last round's merged replies. */
  pulseCargo(): Bytes | undefined;
  /** At every member, the possessor too, once a round and before it replies. */
  onPulse(cargo: Bytes | undefined): void;
  /** This member's own part in the round, merged with every part that it has heard. It is asked for with each reply. */
  replyCargo(): Bytes | undefined;
  /**
   * Takes in a neighbour's `replyCargo` of this same round. Merging must not depend on order or repetition. Replies
   * go up and down, so a member that has heard another has also merged the part which that one had at its `onPulse`.
   */
  mergeReply(cargo: Bytes): void;
  /** A payload from `Subscription.route`. It may be lost, repeated, late, or meant for the slot's former member. */
  onRouted(fromId: number, payload: Bytes): void;
  /** Runs at every poll, whether or not the device is a member. */
  poll(): void;
}
