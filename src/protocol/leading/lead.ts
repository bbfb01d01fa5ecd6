import type { Bytes } from "../base/bytes.js";
import { randomId } from "../base/context.js";
import { MEMBERS_MAX } from "../base/limits.js";
import { noMembers } from "../base/member-set.js";
import type { Member } from "../following/member.js";
import { Changes } from "./changes.js";
import { Motor } from "./motor.js";

/** Decides whether `asserter` may have `subject` added or removed, or let in at its own request. */
export type Policy = (assertion: "add" | "remove" | "join", subject: string, asserter: string) => boolean;

/** The possessor's offer to its heir. */
export interface Handover {
  heirSlot: number;
  sinceRound: number;
  dueAtMs: number;
  tries: number;
}

/**
 * One reign: the motor, and what goes into the next pulse. An heir has one before its first pulse.
 * @packed
 */
export class Possessor {
  reign: number;
  readonly motor: Motor;
  changes = new Changes();
  handover: Handover | undefined = undefined;
  /** Its place in the order of succession, if its first pulse is a claim; else -1. */
  rank = -1;
  cededBy = 0;
  /** Pulses emitted in this reign. */
  pulses = 0;
  /** The value of `pulses` at the last flood. */
  floodedAt = 0;
  isTreeStale = false;
  /** What a round's time on the way is multiplied by, for the result's way down, which the possessor does not see. */
  stretch = 1;

  constructor(
    member: Member,
    public state: Bytes | undefined,
    dueAtMs: number,
  ) {
    const { intervalMs, round } = member;
    this.reign = randomId(member.context.platform);
    // A fleet that had too much to do still has.
    this.motor = new Motor(
      intervalMs,
      member.isMember && round.isSlowed() ? Math.min(round.waitMs, Math.floor(member.beatMs)) : intervalMs,
      dueAtMs,
    );
  }
}

/**
 * What a peer knows beyond what every member does. The files of this folder act on it.
 * @packed
 */
export class Lead {
  /** For each slot, one more than the index of the synapse that its reply first came over: the way back to it. */
  readonly via: Bytes;
  /** Members whose replies to earlier rounds came in during this one. */
  readonly late = noMembers();
  /** Members that have said that they are followers. */
  readonly followers = noMembers();
  /** The round was incomplete when it became late, so the tree may be out of date. */
  wasLate = false;
  possessor: Possessor | undefined = undefined;
  foundAtMs = Infinity;
  hasDeferred = false;

  constructor(
    readonly member: Member,
    readonly application: { readonly policy: Policy | undefined },
    /** An invited device founds nothing. */
    readonly mayFound: boolean,
  ) {
    this.via = member.context.platform.alloc(MEMBERS_MAX);
  }
}

/** How long this round took until its receipt, or `Infinity`. */
export function receiptMs(member: Member): number {
  return member.round.hasReceipt ? member.exchange.tookMs : Infinity;
}

/** True for another peer that is answering and is not on its way out. */
export function isFitHeir(lead: Lead, possessor: Possessor, slot: number): boolean {
  const { round, roster, removals } = lead.member;
  if (slot === roster.ownSlot || !roster.members.has(slot) || possessor.changes.leaving.has(slot)) return false;
  if (lead.followers.has(slot)) return false;
  return (round.heard.has(slot) || round.heardBefore.has(slot)) && !removals.isRemoved(roster.idAt(slot));
}

export function offerTo(lead: Lead, possessor: Possessor, heirSlot: number): void {
  possessor.handover = { heirSlot, sinceRound: lead.member.round.number, dueAtMs: 0, tries: 0 };
}
