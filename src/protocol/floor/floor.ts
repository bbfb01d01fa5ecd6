import type { Bytes } from "../base/bytes.js";
import { findId, hashOf } from "../base/bytes.js";
import type { FloorConfig } from "../base/config.js";
import type { Context } from "../base/context.js";
import { nameBytes } from "../base/context.js";
import type { Carrier } from "../following/rider.js";
import type { Groups } from "../groups/groups.js";
import type { Send } from "../groups/state.js";
import type { Claim } from "./claim.js";
import type { Polling } from "./polling.js";
import { SWITCH_MS } from "./rules.js";
import type { Listeners, Switched, Tenancy } from "./state.js";
import { holderSlot, State, Wish } from "./state.js";
import { giveUp, review, waitOut } from "./tenure.js";
import { mix } from "./terms.js";

export type { FloorChange } from "./state.js";

/** Rounds tell nothing about the voters once the next is this many waits late. */
const FRESH_WAITS = 2;

function firstState(context: Context, config: FloorConfig, voters: Bytes): number[] {
  const name = nameBytes(context.platform, "floor", config.name);
  const nameId = hashOf(name, 0, name.length);
  const state: number[] = [];
  for (let i = 0; i < State.Count; i++) state.push(0);
  state[State.LeaseMs] = config.leaseMs | 0;
  state[State.Ordinal] = config.place || 0;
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

/**
 * A named right that at most one device holds.
 * @packed
 */
export class Floor implements Tenancy {
  readonly name: string;
  readonly context: Context;
  readonly carrier: Carrier;
  readonly state: number[];
  readonly outputs: Switched[] = [];
  /** Only a floor of several places says how many. */
  readonly holdersMax?: number;
  decide: ((requester: string) => boolean) | undefined = undefined;
  asking: Send | undefined = undefined;
  plea: Claim | undefined = undefined;

  constructor(
    readonly groups: Groups,
    readonly polling: Polling,
    readonly listeners: Listeners,
    config: FloorConfig,
    readonly voters: Bytes,
  ) {
    this.name = config.name;
    this.carrier = polling.carrier;
    this.context = polling.carrier.context;
    this.state = firstState(this.context, config, voters);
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

  /** An output's part: true once it may be on. One that `isOn` already need not wait for former holders' outputs. */
  allows(isOn: boolean): boolean {
    const { context, state } = this;
    if (state[State.Fence] === 0) return false;
    // The relay must be open by the time that the lease ends.
    if (context.isDue(state[State.UntilMs] - Math.min(SWITCH_MS, state[State.LeaseMs] / 4))) return false;
    return isOn || context.isDue(state[State.SettledAtMs]);
  }

  noteSwitchedOff(): void {
    waitOut(this, SWITCH_MS);
  }

  /** An output's wish may have changed. */
  reviewFor(isWished: boolean): void {
    if (isWished || this.state[State.Token] !== 0) review(this);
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
    const carrier = this.carrier;
    if (this.isHeld()) return this.context.name;
    const slot = holderSlot(this);
    return slot < 0 ? "" : carrier.roster.nameAt(slot);
  }

  holders(): string[] {
    const holder = this.holder();
    return holder ? [holder] : [];
  }

  /** Only a floor of several holders has places. */
  place(): number | undefined {
    return undefined;
  }

  /** True if more than half of the voters replied in this round or the last. */
  hasMajority(): boolean {
    const carrier = this.carrier;
    const round = carrier.round;
    if (!carrier.isMember || this.context.nowMs > round.startedAtMs + FRESH_WAITS * round.waitMs) return false;
    let missing = (this.voters.length >> 3) + 1;
    for (let at = 0; at < this.voters.length && missing > 0; at += 4) {
      const slot = carrier.roster.slotOf(this.voters.getAt(at, "i32"));
      if (round.heard.has(slot) || round.heardBefore.has(slot)) missing--;
    }
    return missing === 0;
  }
}
