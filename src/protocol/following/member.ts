import type { Bytes } from "../base/bytes.js";
import type { SubscriptionConfig } from "../base/config.js";
import type { Context } from "../base/context.js";
import { idOf, nameBytes } from "../base/context.js";
import { INTERVAL_MS_MAX, INTERVAL_MS_MIN } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";
import { onlyMember } from "../base/member-set.js";
import type { Synapses } from "../synapse/synapses.js";
import { Exchange } from "./edges.js";
import type { Leader } from "./leader.js";
import { PulseAt } from "./pulse-frame.js";
import type { Readings } from "./readings.js";
import type { Recent } from "./recent.js";
import { Removals } from "./removals.js";
import type { Carrier, Rider, Service, SlottedRider } from "./rider.js";
import { Roster } from "./roster.js";
import { Round } from "./round.js";
import { startRoute } from "./router.js";

export const enum Standing {
  /** It was removed, has left, or waits to be invited. It founds nothing and relays nothing. */
  Out,
  Seeking,
  Member,
}

/** Beats after its last pulse from which a member takes any pulse that lists it. */
const ORPHANED_BEATS = 1.75;

/** A device remembers the last round that it took of eight former reigns, so that it takes none twice. */
export const PAST_ROW_BYTES = 8;

/** A roster on its way in. It stays apart from the one in force until a pulse that has it is accepted. */
export interface Transfer {
  stamp: number;
  nextSlot: number;
  /** Until then an answer is expected, so other copies of the pulse start no second request. */
  quietUntilMs: number;
  members: MemberSet;
  pages: Bytes[];
}

/**
 * What one device knows of one subscription. The files of this folder act on it.
 * @packed
 */
export class Member implements Carrier {
  readonly name: string;
  readonly id: number;
  readonly intervalMs: number;
  readonly roster: Roster;
  readonly round: Round;
  readonly exchange: Exchange;
  readonly removals: Removals;
  readonly assertions: Bytes[] = [];
  readonly pastReigns: Bytes;
  /** Its place among the context's alarms. */
  readonly alarm: number;

  leader: Leader | undefined = undefined;
  groups: SlottedRider | undefined = undefined;
  floors: Rider | undefined = undefined;
  /** A follower's, for as long as no pulse comes. */
  whileAlone: ((member: Member) => void) | undefined = undefined;
  /** A runner makes it when its program first has a use for it. */
  recent: Recent | undefined = undefined;
  /** A board's other subscription, with which it shares its room for assertions. */
  twin: Member | undefined = undefined;

  // Only standing.ts changes these four.
  standing = Standing.Out;
  isMember = false;
  waitMs: number;
  /** The wait, or more where the network or the boards are too slow for that to be a fair measure of silence. */
  beatMs: number;

  tripMs = 0;
  /** When it emits its next pulse, or `Infinity`. */
  pulseAtMs = Infinity;
  /** The roster lists this device with the sensors that it really has. */
  isListedRightly = false;
  transfer: Transfer | undefined = undefined;
  /** The device stays out until the removals have a later word on it than this version; -1 if it needs none. */
  outUntilVersion: number;
  /** When it last asked its neighbours for the pulse. */
  askedAtMs = -Infinity;
  askTurn = 0;
  /** The reign that it last asked to join, its weight, and when it may ask again. */
  joinedReign = 0;
  joinedWeight = 0;
  joinAtMs = 0;
  /** When a follower that seeks has its next round alone. */
  aloneAtMs = 0;
  /** The context's `busyMs` when the round began. */
  busyBeforeMs = 0;

  constructor(
    readonly context: Context,
    readonly synapses: Synapses,
    readonly readings: Readings,
    /** What its reports are about. */
    readonly owner: unknown,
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
    this.waitMs = this.intervalMs;
    this.beatMs = this.intervalMs;
    this.outUntilVersion = config.invited ? 0 : -1;
    this.pastReigns = context.platform.alloc(8 * PAST_ROW_BYTES);
    this.alarm = context.alarms.push(Infinity) - 1;
    this.roster = new Roster(context);
    this.round = new Round(context, this.roster);
    this.exchange = new Exchange(synapses.table);
    this.removals = new Removals(context.platform, this.id);
  }

  /** Asks for a poll of this member alone, which costs a fraction of one for chores. Each poll forgets it. */
  remind(atMs: number): void {
    if (atMs < this.context.alarms[this.alarm]) this.context.setAlarm(this.alarm, atMs);
  }

  /** True if `atMs` has come. Otherwise it is reminded then. */
  hasReached(atMs: number): boolean {
    if (this.context.nowMs >= atMs) return true;
    this.remind(atMs);
    return false;
  }

  isPossessor(): boolean {
    return this.leader ? this.leader.isPossessing() : false;
  }

  /** A possessor that has stalled does not hear itself either. */
  hearsPossessor(): boolean {
    return this.isMember && this.context.nowMs < this.round.startedAtMs + this.beatMs * ORPHANED_BEATS;
  }

  /** How many members answer the possessor that this device follows. */
  weight(): number {
    return this.hearsPossessor() ? Math.max(this.round.pulse[PulseAt.Weight], this.round.heard.count()) : 0;
  }

  /** The side with more answering members wins. Every device breaks a tie the same way. */
  isOutweighed(weight: number, reign: number): boolean {
    const own = this.weight();
    return weight !== own ? weight > own : reign < this.round.reign;
  }

  wantsIn(): boolean {
    const version = this.removals.versionOf(this.context.id);
    return (version & 1) === 0 && version > this.outUntilVersion;
  }

  route(service: Service, to: MemberSet, payload: Bytes): void {
    startRoute(this, service, to.copy(), payload);
  }

  routeTo(service: Service, slot: number, payload: Bytes): void {
    startRoute(this, service, onlyMember(slot), payload);
  }
}
