import type { Bytes } from "./base/bytes.js";
import type { SubscriptionConfig } from "./base/config.js";
import type { Context } from "./base/context.js";
import { idOf, nameBytes } from "./base/context.js";
import { Floors } from "./floor/floors.js";
import { Groups } from "./groups/groups.js";
import { INTERVAL_MS_MAX, INTERVAL_MS_MIN, STATE_BYTES_MAX } from "./base/limits.js";
import { MemberSet } from "./base/member-set.js";
import { assert, Assertion, pollAssertions } from "./following/assertions.js";
import { beaconAll } from "./following/beacons.js";
import type { Policy } from "./leading/decisions.js";
import { newEntry } from "./following/entries.js";
import { PAST_REIGNS_BYTES } from "./following/pulses.js";
import { depart } from "./leading/handover.js";
import type { Possessor } from "./leading/possessor.js";
import { spreadRemovals } from "./following/removal-gossip.js";
import { Removals } from "./following/removals.js";
import type { Transfer } from "./following/roster-transfer.js";
import { Roster } from "./following/roster.js";
import { ORPHANED_WAITS, Succession } from "./leading/succession.js";
import { EdgeTie } from "./following/edges.js";
import { PulseAt } from "./following/pulse-frame.js";
import type { Readings } from "./following/readings.js";
import { Relay } from "./leading/relay.js";
import { Round } from "./following/round.js";
import { route } from "./following/router.js";
import type { RiderId } from "./following/rider.js";
import type { Synapses } from "./synapse/synapses.js";

export const enum Standing {
  /** It was removed, has left, or waits to be invited. It founds nothing and relays nothing. */
  Out,
  Seeking,
  Member,
}

/** One device's part in one subscription. It holds the parts together and is what a runner's API calls. */
export class Subscription {
  readonly name: string;
  readonly id: number;
  readonly intervalMs: number;
  readonly roster: Roster;
  readonly round: Round;
  readonly relay: Relay;
  readonly removals: Removals;
  readonly succession: Succession;
  readonly groups: Groups;
  readonly floors: Floors;
  readonly assertions: Bytes[] = [];
  readonly pastReigns: Bytes;
  standing = Standing.Out;
  possessor: Possessor | undefined = undefined;
  transfer: Transfer | undefined = undefined;
  /** A board's other subscription, with which it shares its room for interests, sends and assertions. */
  twin: Subscription | undefined = undefined;
  /** Without one, any holder of the key is admitted and any member's assertion accepted. */
  policy: Policy | undefined = undefined;
  /** The device stays out until the removals have a later word on it than this version; -1 if it needs none. */
  private outUntilVersion: number;

  constructor(
    readonly context: Context,
    readonly synapses: Synapses,
    readonly readings: Readings,
    config: SubscriptionConfig,
  ) {
    nameBytes(context.platform, "subscription", config.name);
    if (!(config.intervalMs >= INTERVAL_MS_MIN && config.intervalMs <= INTERVAL_MS_MAX))
      throw new RangeError(
        `the interval of "${config.name}" is ${config.intervalMs} ms; an interval is 100 ms to 1 hour`,
      );
    this.name = config.name;
    this.id = idOf(context.platform, config.name);
    this.intervalMs = Math.round(config.intervalMs);
    this.outUntilVersion = config.invited ? 0 : -1;
    this.pastReigns = context.platform.alloc(PAST_REIGNS_BYTES);
    this.roster = new Roster(context);
    this.round = new Round(context, this.roster);
    this.relay = new Relay(this);
    this.removals = new Removals(context.platform, this.id);
    this.succession = new Succession(this, !config.invited);
    this.groups = new Groups(this);
    this.floors = new Floors(this, config.floors || []);
    this.reconsider();
  }

  isMember(): boolean {
    return this.standing === Standing.Member;
  }

  isPossessor(): boolean {
    return this.possessor !== undefined && this.possessor.pulses > 0;
  }

  isRemoved(): boolean {
    return this.removals.isRemoved(this.context.id);
  }

  /** True unless some other device has lately shown that it shares this one's rounds. */
  isAlone(): boolean {
    const round = this.round;
    if (!this.hearsPossessor()) return true;
    if (round.parentId !== 0 || round.heard.count() > 1) return false;
    return this.relay.viewAtMs === Infinity || round.heardBefore.count() <= 1;
  }

  /** A possessor that has stalled does not hear itself either. */
  hearsPossessor(): boolean {
    return (
      this.standing === Standing.Member &&
      this.context.nowMs < this.round.startedAtMs + this.round.waitMs * ORPHANED_WAITS
    );
  }

  /** How many members answer the possessor that this device follows. */
  weight(): number {
    return this.hearsPossessor() ? Math.max(this.round.pulse[PulseAt.Weight], this.round.heard.count()) : 0;
  }

  /** The pulse's wait; before any pulse, this device's own interval. */
  waitMs(): number {
    return this.standing === Standing.Member ? this.round.waitMs : this.intervalMs;
  }

  /** The measured round trip between the possessor and its farthest member. */
  tripMs(): number {
    return this.round.pulse.getAt(PulseAt.Trip, "u16");
  }

  /** Each of these three is false if it is refused on the spot. Otherwise a verdict follows. */
  add(name: string): boolean {
    return assertAbout(this, Assertion.Add, name);
  }

  remove(name: string): boolean {
    return assertAbout(this, Assertion.Remove, name);
  }

  cede(name: string): boolean {
    return assertAbout(this, Assertion.Cede, name);
  }

  /** It stays out until `join`, a member's `add`, or its next boot. */
  leave(): void {
    if (!this.isPossessor()) assertAbout(this, Assertion.Leave, this.context.name);
    this.outUntilVersion = this.removals.versionOf(this.context.id);
    this.reconsider();
  }

  /** Undoes `leave`. It lifts no removal. */
  join(): void {
    this.outUntilVersion = -1;
    this.reconsider();
  }

  /** False unless this device is the possessor, and has not offered its state to an heir. */
  setState(text: string): boolean {
    const state = this.context.platform.encode(text);
    if (state.length > STATE_BYTES_MAX)
      throw new RangeError(`the state has ${state.length} bytes; it has ${STATE_BYTES_MAX} at most`);
    const possessor = this.possessor;
    if (!possessor || !this.isPossessor() || (possessor.handover && possessor.handover.tries > 0)) return false;
    possessor.state = state;
    return true;
  }

  /** Sends a rider's payload towards other members, at once and unreliably. */
  route(rider: RiderId, to: MemberSet, payload: Bytes): void {
    route(this, rider, new MemberSet(to.low, to.high), payload);
  }

  routeTo(rider: RiderId, slot: number, payload: Bytes): void {
    const to = new MemberSet(0, 0);
    if (slot >= 0) to.add(slot);
    route(this, rider, to, payload);
  }

  /** True if it stopped after a verdict or a pulse, and wants another poll at once: a board has few steps in a turn. */
  poll(): boolean {
    if (pollAssertions(this)) return true;
    const pulse = this.round.pulse;
    spreadRemovals(this);
    if (!this.possessor && this.standing !== Standing.Out) this.succession.poll();
    if (this.possessor) this.possessor.poll();
    if (this.round.pulse !== pulse) return true;
    if (this.standing === Standing.Member) this.relay.poll();
    this.groups.poll();
    this.floors.poll();
    return false;
  }

  ownEntry(): Bytes {
    const platform = this.context.platform;
    return newEntry(platform, platform.encode(this.context.name), this.readings.ids);
  }

  wantsIn(): boolean {
    const version = this.removals.versionOf(this.context.id);
    return (version & 1) === 0 && version > this.outUntilVersion;
  }

  /** Goes out or comes back in, after the application or the removals have had their say. */
  reconsider(): void {
    if (this.wantsIn()) {
      this.outUntilVersion = -1;
      // Neighbours that were out are asked again: they may have missed their add, or this device's return.
      for (const synapse of this.synapses.table) this.relay.edges.setTie(synapse.index, EdgeTie.Out, false);
      if (this.standing !== Standing.Out) return;
      this.standing = Standing.Seeking;
      this.succession.listen();
    } else if (this.possessor && this.isPossessor()) depart(this, this.possessor);
    else if (this.standing !== Standing.Out) this.becomeOut();
  }

  becomeOut(): void {
    this.standing = Standing.Out;
    this.possessor = undefined;
    this.transfer = undefined;
    beaconAll(this);
    this.relay.closeView();
    // A possessor may have changed its mind while it was ceding.
    if (this.wantsIn()) this.reconsider();
  }
}

function assertAbout(subscription: Subscription, kind: Assertion, name: string): boolean {
  const subject = nameBytes(subscription.context.platform, "device", name);
  return subscription.isMember() && assert(subscription, kind, subject, undefined);
}
