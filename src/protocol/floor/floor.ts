import type { Bytes } from "../base/bytes.js";
import { findId, hashOf } from "../base/bytes.js";
import type { FloorConfig } from "../base/config.js";
import type { Context } from "../base/context.js";
import { nameBytes } from "../base/context.js";
import type { Send } from "../groups/tally.js";
import type { Subscription } from "../subscription.js";
import type { Output } from "./output.js";
import { State, Wish } from "./state.js";
import { giveUp, review } from "./tenure.js";
import { mix } from "./terms.js";

/** "denied" answers one asking: the request still stands. */
export type FloorChange = "gained" | "renewed" | "lost" | "denied";

/** Rounds tell nothing about the voters once the next is this many waits late. */
const FRESH_WAITS = 2;

function firstState(context: Context, config: FloorConfig, voters: Bytes): number[] {
  const name = nameBytes(context.platform, "floor", config.name);
  const nameId = hashOf(name, 0, name.length);
  const state: number[] = [];
  for (let i = 0; i < State.Count; i++) state.push(0);
  state[State.LeaseMs] = config.leaseMs | 0;
  state[State.Head] = (nameId << 16) | (voters.length << 6);
  // A sum, and a rank among the ids, so that the order of the list does not matter.
  state[State.Terms] = mix(mix(nameId) ^ config.leaseMs);
  for (let at = 0; at < voters.length; at += 4) {
    const id = voters.getAt(at, "i32");
    state[State.Terms] = (state[State.Terms] + mix(id)) | 0;
    if (id < context.id) state[State.Place] += 1;
  }
  if (findId(voters, context.id, 4) < 0) state[State.Place] = -1;
  // A copy has no spare capacity.
  return state.slice(0);
}

/** A named right that at most one device holds. */
export class Floor {
  readonly name: string;
  readonly context: Context;
  /** Indexed by `State`. */
  readonly state: number[];
  /** The holder's answer to a request; without it, yes. It may be asked often, so it should only answer. */
  decide?: (requester: string) => boolean;
  readonly outputs: Output[] = [];
  /** Its request, until that is acknowledged. */
  asking?: Send;

  constructor(
    readonly subscription: Subscription,
    config: FloorConfig,
    /** Their ids. */
    readonly voters: Bytes,
  ) {
    this.name = config.name;
    this.context = subscription.context;
    this.state = firstState(subscription.context, config, voters);
  }

  /** The request stands until it is granted or released. */
  request(): void {
    review(this);
    this.state[State.Wish] = Wish.Asked;
    review(this);
  }

  /** Gives the floor up, outputs first, or withdraws the request. An output that is still wanted asks again. */
  release(): void {
    this.state[State.Wish] = Wish.None;
    if (this.state[State.Fence] !== 0) giveUp(this);
    review(this);
  }

  isHeld(): boolean {
    return this.context.nowMs < this.state[State.UntilMs];
  }

  /** Higher for each new holder; 0 unless this device holds the floor. */
  fence(): number {
    return this.isHeld() ? this.state[State.Fence] : 0;
  }

  /** When the lease ends unless it is renewed, on this device's clock; 0 unless this device holds the floor. */
  untilMs(): number {
    return this.isHeld() ? this.state[State.UntilMs] : 0;
  }

  /** Who last had the voters' word, or "". It lags by up to two rounds, and by a lease if the holder died. */
  holder(): string {
    const subscription = this.subscription;
    if (this.isHeld()) return this.context.name;
    const slot = holderSlot(this);
    return slot < 0 ? "" : subscription.roster.nameAt(slot);
  }

  /** True if more than half of the voters replied in this round or the last. */
  hasMajority(): boolean {
    const subscription = this.subscription;
    const round = subscription.round;
    if (!subscription.isMember() || this.context.nowMs > round.startedAtMs + FRESH_WAITS * round.waitMs) return false;
    let missing = (this.voters.length >> 3) + 1;
    for (let at = 0; at < this.voters.length && missing > 0; at += 4) {
      const slot = subscription.roster.slotOf(this.voters.getAt(at, "i32"));
      if (round.heard.has(slot) || round.heardBefore.has(slot)) missing--;
    }
    return missing === 0;
  }
}

/** The slot of the other device that is believed to hold the floor, or -1. */
export function holderSlot(floor: Floor): number {
  const context = floor.context;
  const id = floor.state[State.Holder];
  if (id === 0 || id === context.id || context.nowMs >= floor.state[State.HolderUntilMs]) return -1;
  return floor.subscription.roster.slotOf(id);
}
