import type { SubscriptionConfig } from "./base/config.js";
import type { Context } from "./base/context.js";
import { nameBytes } from "./base/context.js";
import { STATE_BYTES_MAX } from "./base/limits.js";
import { Floors } from "./floor/floors.js";
import { assert, Assertion } from "./following/assertions.js";
import { Member } from "./following/member.js";
import type { Readings } from "./following/readings.js";
import type { Removals } from "./following/removals.js";
import type { Roster } from "./following/roster.js";
import type { Round } from "./following/round.js";
import { reconsider } from "./following/standing.js";
import { Groups } from "./groups/groups.js";
import type { Lead, Policy } from "./leading/lead.js";
import type { Synapses } from "./synapse/synapses.js";

/**
 * One device's part in one subscription, as a runner's API sees it. No part knows of it.
 * @packed
 */
export class Subscription {
  readonly member: Member;
  readonly name: string;
  readonly id: number;
  readonly roster: Roster;
  readonly round: Round;
  readonly removals: Removals;
  readonly groups: Groups;
  readonly floors = new Floors();
  /** A follower has none. */
  lead: Lead | undefined = undefined;
  /** Without one, any holder of the key is admitted and any member's assertion accepted. */
  policy: Policy | undefined = undefined;

  constructor(
    readonly context: Context,
    synapses: Synapses,
    readings: Readings,
    config: SubscriptionConfig,
  ) {
    const member = new Member(context, synapses, readings, this, config);
    this.member = member;
    this.name = member.name;
    this.id = member.id;
    this.roster = member.roster;
    this.round = member.round;
    this.removals = member.removals;
    this.groups = new Groups(member);
    member.groups = this.groups;
  }

  isMember(): boolean {
    return this.member.isMember;
  }

  isPossessor(): boolean {
    return this.member.isPossessor();
  }

  isRemoved(): boolean {
    return this.removals.isRemoved(this.context.id);
  }

  /** True unless some other device has lately shown that it shares this one's rounds. */
  isAlone(): boolean {
    const round = this.round;
    if (!this.member.hearsPossessor()) return true;
    if (round.parentId !== 0 || round.heard.count() > 1) return false;
    return this.member.exchange.viewAtMs === Infinity || round.heardBefore.count() <= 1;
  }

  /** The pulse's wait; before any pulse, this device's own interval. */
  waitMs(): number {
    return this.member.waitMs;
  }

  /** Each of these three is false if it is refused on the spot. Otherwise a verdict follows. */
  add(name: string): boolean {
    return assertAbout(this.member, Assertion.Add, name);
  }

  remove(name: string): boolean {
    return assertAbout(this.member, Assertion.Remove, name);
  }

  cede(name: string): boolean {
    return assertAbout(this.member, Assertion.Cede, name);
  }

  /** It stays out until `join`, a member's `add`, or its next boot. */
  leave(): void {
    if (!this.isPossessor()) assertAbout(this.member, Assertion.Leave, this.context.name);
    this.member.outUntilVersion = this.removals.versionOf(this.context.id);
    reconsider(this.member);
  }

  /** Undoes `leave`. It lifts no removal. */
  join(): void {
    this.member.outUntilVersion = -1;
    reconsider(this.member);
  }

  /** False unless this device is the possessor, and has not offered its state to an heir. */
  setState(text: string): boolean {
    const state = this.context.platform.encode(text);
    if (state.length > STATE_BYTES_MAX)
      throw new RangeError(`the state has ${state.length} bytes; it has ${STATE_BYTES_MAX} at most`);
    const possessor = this.lead && this.lead.possessor;
    if (!possessor || !this.isPossessor() || (possessor.handover && possessor.handover.tries > 0)) return false;
    possessor.state = state;
    return true;
  }
}

function assertAbout(member: Member, kind: Assertion, name: string): boolean {
  const subject = nameBytes(member.context.platform, "device", name);
  return member.isMember && assert(member, kind, subject, undefined);
}
