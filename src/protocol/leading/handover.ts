// Ceding. The possessor offers its heir the time of the next pulse and all that it has accepted for it. It stops only
// once the heir has taken that, so no pulse is missed. If both do pulse, members follow the heir.
import type { Bytes } from "../base/bytes.js";
import { MEMBERS_MAX, PAYLOAD_BYTES_MAX, STATE_BYTES_MAX } from "../base/limits.js";
import { MemberSet } from "../base/member-set.js";
import { readSection, sectionBytes, skipSections, writeSection } from "../following/pulse-frame.js";
import { HANDOVER_SERVICE, route } from "../following/router.js";
import type { Subscription } from "../subscription.js";
import { retryGapMs } from "../synapse/synapse.js";
import { stagedEntries } from "./changes.js";
import { areEntries, concat, EntryAt, entryEnd } from "../following/entries.js";
import { spreadRemovals } from "../following/removal-gossip.js";
import { REMOVAL_BYTES } from "../following/removals.js";
import { Possessor } from "./possessor.js";

const enum OfferAt {
  Reign = 0,
  Number = 4,
  /** The heir's answer ends here. */
  Heir = 8,
  DueIn = 12,
  Leaving = 16,
  RemovalCount = 24,
  /** A section, then the removals' rows, then entries. */
  State = 25,
}

/** Rounds after which an heir that does not answer is given up. */
const PATIENT_ROUNDS = 2;
const TRIES_A_ROUND = 32;

export class Handover {
  dueAtMs = 0;
  tries = 0;

  constructor(
    readonly heirSlot: number,
    readonly sinceRound: number,
  ) {}
}

function only(slot: number): MemberSet {
  const set = new MemberSet(0, 0);
  set.add(slot);
  return set;
}

function offer(subscription: Subscription, possessor: Possessor, heirSlot: number): void {
  const { context, round, removals, roster } = subscription;
  const head = context.platform.alloc(OfferAt.State + sectionBytes(possessor.state));
  head.setAt(OfferAt.Reign, "i32", round.reign);
  head.setAt(OfferAt.Number, "u32", round.number);
  head.setAt(OfferAt.Heir, "i32", roster.idAt(heirSlot));
  head.setAt(OfferAt.DueIn, "u32", Math.floor(possessor.motor.dueAtMs - context.nowMs));
  possessor.changes.leaving.write(head, OfferAt.Leaving);
  head[OfferAt.RemovalCount] = removals.count;
  writeSection(head, OfferAt.State, possessor.state);
  const parts = [head, removals.rows.slice(0, removals.count * REMOVAL_BYTES)];
  let bytes = head.length + parts[1].length;
  // An accepted add has a row among the removals, and goes first. Joiners that do not fit ask again.
  const entries = stagedEntries(possessor.changes, roster);
  for (let pass = 0; pass < 2; pass++)
    for (const entry of entries) {
      const isAdded = removals.versionOf(entry.getAt(EntryAt.Id, "i32")) > 0;
      if (isAdded !== (pass === 0) || bytes + entry.length > PAYLOAD_BYTES_MAX) continue;
      parts.push(entry);
      bytes += entry.length;
    }
  route(subscription, HANDOVER_SERVICE, only(heirSlot), concat(context.platform, parts));
}

export function pollHandover(subscription: Subscription, possessor: Possessor, handover: Handover): void {
  const { context, round, roster } = subscription;
  const isLeaving = possessor.changes.leaving.has(roster.ownSlot);
  // One that is leaving emits no further pulse, answered or not: succession covers the rest.
  if (isLeaving && context.isDue(possessor.motor.dueAtMs)) return subscription.becomeOut();
  if (round.number >= handover.sinceRound + PATIENT_ROUNDS || !roster.members.has(handover.heirSlot)) {
    possessor.handover = undefined;
    if (isLeaving) depart(subscription, possessor);
    return context.wake(context.nowMs);
  }
  if (context.nowMs >= possessor.motor.dueAtMs || !context.isDue(handover.dueAtMs)) return;
  offer(subscription, possessor, handover.heirSlot);
  handover.dueAtMs = context.nowMs + retryGapMs(subscription.tripMs(), handover.tries++, round.waitMs / TRIES_A_ROUND);
  context.wake(handover.dueAtMs);
}

/** The possessor is leaving or was removed. It cedes first, unless it is the last. */
export function depart(subscription: Subscription, possessor: Possessor): void {
  possessor.changes.leaving.add(subscription.roster.ownSlot);
  for (let slot = 0; slot < MEMBERS_MAX && !possessor.handover; slot++)
    if (possessor.isFitHeir(slot)) possessor.handover = new Handover(slot, subscription.round.number);
  if (possessor.handover) subscription.context.wake(subscription.context.nowMs);
  else subscription.becomeOut();
}

function inherit(subscription: Subscription, offered: Bytes): boolean {
  const { context, roster, round } = subscription;
  const rowsAt = skipSections(offered, OfferAt.State, 1);
  if (rowsAt < 0 || offered[OfferAt.State] > STATE_BYTES_MAX) return false;
  const entriesAt = rowsAt + offered[OfferAt.RemovalCount] * REMOVAL_BYTES;
  if (!areEntries(offered, entriesAt)) return false;
  if (offered.getAt(OfferAt.Heir, "i32") !== context.id || subscription.possessor) return true;
  const dueAtMs = context.nowMs + Math.min(offered.getAt(OfferAt.DueIn, "u32"), round.waitMs);
  const heir = new Possessor(subscription, readSection(offered, OfferAt.State), dueAtMs);
  heir.cededBy = round.reign;
  heir.changes.leaving.assign(offered.getAt(OfferAt.Leaving, "i32"), offered.getAt(OfferAt.Leaving + 4, "i32"));
  heir.changes.leaving.remove(roster.ownSlot);
  for (let at = entriesAt; at < offered.length; at = entryEnd(offered, at))
    heir.changes.admit(roster, offered.slice(at, entryEnd(offered, at)));
  subscription.possessor = heir;
  context.wake(dueAtMs);
  subscription.removals.merge(offered.slice(rowsAt, entriesAt), 0);
  spreadRemovals(subscription);
  return true;
}

export function receiveHandover(subscription: Subscription, fromId: number, payload: Bytes): boolean {
  const { round, roster, possessor } = subscription;
  if (payload.length < OfferAt.Heir) return false;
  if (payload.getAt(OfferAt.Reign, "i32") !== round.reign || payload.getAt(OfferAt.Number, "u32") !== round.number)
    return true;
  if (payload.length === OfferAt.Heir) {
    if (!possessor || !possessor.handover || roster.idAt(possessor.handover.heirSlot) !== fromId) return true;
    subscription.possessor = undefined;
    if (possessor.changes.leaving.has(roster.ownSlot)) subscription.becomeOut();
    subscription.context.wake(subscription.context.nowMs);
    return true;
  }
  if (subscription.isPossessor() || !inherit(subscription, payload)) return false;
  if (subscription.possessor)
    route(subscription, HANDOVER_SERVICE, only(round.possessorSlot), payload.slice(0, OfferAt.Heir));
  return true;
}
