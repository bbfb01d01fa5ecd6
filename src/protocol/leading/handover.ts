// Ceding. The possessor offers its heir the time of the next pulse and all that it has accepted for it. It stops only
// once the heir has taken that, so no pulse is missed. If both do pulse, members follow the heir.
import type { Bytes } from "../base/bytes.js";
import { MEMBERS_MAX, PAYLOAD_BYTES_MAX, STATE_BYTES_MAX } from "../base/limits.js";
import { areEntries, concat, EntryAt, entryEnd } from "../following/entries.js";
import { PulseAt, readSection, sectionBytes, skipSections, writeSection } from "../following/pulse-frame.js";
import { REMOVAL_BYTES } from "../following/removals.js";
import { Service } from "../following/rider.js";
import { becomeOut } from "../following/standing.js";
import { retryGapMs } from "../synapse/synapse.js";
import { stagedEntries } from "./changes.js";
import type { Handover, Lead } from "./lead.js";
import { isFitHeir, offerTo, Possessor } from "./lead.js";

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

function offer(lead: Lead, possessor: Possessor, heirSlot: number): void {
  const { context, round, removals, roster } = lead.member;
  const head = context.platform.alloc(OfferAt.State + sectionBytes(possessor.state));
  head.blitAt(OfferAt.Reign, round.pulse, PulseAt.Reign, 8);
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
  lead.member.routeTo(Service.Handover, heirSlot, concat(context.platform, parts));
}

export function pollHandover(lead: Lead, possessor: Possessor, handover: Handover): void {
  const { context, round, roster } = lead.member;
  const isLeaving = possessor.changes.leaving.has(roster.ownSlot);
  // One that is leaving emits no further pulse, answered or not: succession covers the rest.
  if (isLeaving && context.isDue(possessor.motor.dueAtMs)) return becomeOut(lead.member);
  if (round.number >= handover.sinceRound + PATIENT_ROUNDS || !roster.members.has(handover.heirSlot)) {
    possessor.handover = undefined;
    if (isLeaving) depart(lead, possessor);
    return context.wakeNow();
  }
  if (context.nowMs >= possessor.motor.dueAtMs || !context.isDue(handover.dueAtMs)) return;
  offer(lead, possessor, handover.heirSlot);
  handover.dueAtMs = context.nowMs + retryGapMs(lead.member.tripMs, handover.tries++, round.waitMs / TRIES_A_ROUND);
  context.wake(handover.dueAtMs);
}

/** The possessor is leaving or was removed. It cedes first, unless it is the last. */
export function depart(lead: Lead, possessor: Possessor): void {
  possessor.changes.leaving.add(lead.member.roster.ownSlot);
  for (let slot = 0; slot < MEMBERS_MAX && !possessor.handover; slot++)
    if (isFitHeir(lead, possessor, slot)) offerTo(lead, possessor, slot);
  if (possessor.handover) lead.member.context.wakeNow();
  else becomeOut(lead.member);
}

function inherit(lead: Lead, offered: Bytes): boolean {
  const { context, roster, round } = lead.member;
  const rowsAt = skipSections(offered, OfferAt.State, 1);
  if (rowsAt < 0 || offered[OfferAt.State] > STATE_BYTES_MAX) return false;
  const entriesAt = rowsAt + offered[OfferAt.RemovalCount] * REMOVAL_BYTES;
  if (!areEntries(offered, entriesAt)) return false;
  if (offered.getAt(OfferAt.Heir, "i32") !== context.id || lead.possessor) return true;
  const dueAtMs = context.nowMs + Math.min(offered.getAt(OfferAt.DueIn, "u32"), round.waitMs);
  const heir = new Possessor(lead.member, readSection(offered, OfferAt.State), dueAtMs);
  heir.cededBy = round.reign;
  heir.changes.leaving.assign(offered.getAt(OfferAt.Leaving, "i32"), offered.getAt(OfferAt.Leaving + 4, "i32"));
  heir.changes.leaving.remove(roster.ownSlot);
  for (let at = entriesAt; at < offered.length; at = entryEnd(offered, at))
    heir.changes.admit(roster, offered.slice(at, entryEnd(offered, at)));
  lead.possessor = heir;
  context.wake(dueAtMs);
  lead.member.removals.merge(offered.slice(rowsAt, entriesAt), 0);
  return true;
}

export function receiveHandover(lead: Lead, fromId: number, payload: Bytes): boolean {
  const { round, roster } = lead.member;
  const possessor = lead.possessor;
  if (payload.length < OfferAt.Heir) return false;
  if (payload.getAt(OfferAt.Reign, "i32") !== round.reign || payload.getAt(OfferAt.Number, "u32") !== round.number)
    return true;
  if (payload.length === OfferAt.Heir) {
    if (!possessor || !possessor.handover || roster.idAt(possessor.handover.heirSlot) !== fromId) return true;
    lead.possessor = undefined;
    if (possessor.changes.leaving.has(roster.ownSlot)) becomeOut(lead.member);
    lead.member.context.wakeNow();
    return true;
  }
  if (lead.member.isPossessor() || !inherit(lead, payload)) return false;
  if (lead.possessor) lead.member.routeTo(Service.Handover, round.possessorSlot, payload.slice(0, OfferAt.Heir));
  return true;
}
