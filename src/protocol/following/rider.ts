import type { Bytes } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import type { MemberSet } from "../base/member-set.js";
import type { Roster } from "./roster.js";
import type { Round } from "./round.js";

/** What a routed frame is for. The first two are also the riders' places in pulses and replies. */
export const enum Service {
  Groups,
  Floors,
  Handover,
}

/** What a rider may know of the member that carries it. */
export interface Carrier {
  readonly context: Context;
  /** The subscription's. */
  readonly name: string;
  readonly id: number;
  readonly roster: Roster;
  readonly round: Round;
  readonly isMember: boolean;
  /** The pulse's wait; before any pulse, this device's own interval. */
  readonly waitMs: number;
  /** The measured round trip between the possessor and its farthest member. */
  readonly tripMs: number;
  /** Sends a payload towards other members, at once and unreliably. */
  route(service: Service, to: MemberSet, payload: Bytes): void;
  routeTo(service: Service, slot: number, payload: Bytes): void;
}

/**
 * A service that rides on a subscription's rounds and routes. Cargo is at most `CARGO_BYTES_MAX` long, and `undefined`
 * costs nothing. What arrives came from a holder of the key, but may still be malformed.
 */
export interface Rider {
  /** While this holds, it has no cargo and is not told of a pulse that has none. */
  readonly isIdle: boolean;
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
  /** A payload from `Carrier.route`. It may be lost, repeated, late, or meant for the slot's former member. */
  onRouted(fromId: number, payload: Bytes): void;
}

/** A rider that keeps something by slot. */
export interface SlottedRider extends Rider {
  /** These slots gained, lost or changed their member. It comes before the pulse that has the new roster. */
  onRoster(changed: MemberSet): void;
}
