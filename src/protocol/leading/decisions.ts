// The possessor's verdicts. What it accepts is noted here and shows in its next pulse.
import type { Bytes } from "../base/bytes.js";
import { hashOf, sameBytes } from "../base/bytes.js";
import { Drop } from "../base/drops.js";
import { Assertion, AssertionAt, Outcome } from "../following/assertions.js";
import { EntryAt, entryEnd, entryName, newEntry } from "../following/entries.js";
import type { Lead, Possessor } from "./lead.js";
import { isFitHeir, offerTo } from "./lead.js";

function refuse(lead: Lead, reason: Drop, subjectId: number): Outcome {
  lead.member.context.drop(reason, subjectId);
  return Outcome.Refused + reason;
}

function hasSameSensors(lead: Lead, slot: number, entry: Bytes): boolean {
  const ids = lead.member.roster.sensorIds(slot);
  const idsAt = EntryAt.Name + entry[EntryAt.NameLength];
  return ids.length === entry.length - idsAt && sameBytes(ids, 0, entry, idsAt, ids.length);
}

function stage(lead: Lead, possessor: Possessor, entry: Bytes): Outcome {
  const refusal = possessor.changes.admit(lead.member.roster, entry);
  return refusal === undefined ? Outcome.Accepted : refuse(lead, refusal, entry.getAt(EntryAt.Id, "i32"));
}

function decideJoiner(lead: Lead, possessor: Possessor, asserterId: number, entry: Bytes): Outcome {
  const { roster, removals } = lead.member;
  const policy = lead.application.policy;
  const id = entry.getAt(EntryAt.Id, "i32");
  const slot = roster.slotOf(id);
  if (removals.isRemoved(id)) return refuse(lead, Drop.Removed, id);
  // It answers on the asserter's side, and a pulse may take long to get there.
  if (slot >= 0) roster.silence[slot] = 0;
  // Only a device itself knows its sensors, and that it wants to stay.
  if (id !== asserterId && (slot >= 0 || possessor.changes.has(id))) return Outcome.Accepted;
  if (slot >= 0) {
    if (roster.nameAt(slot) !== entryName(entry)) return refuse(lead, Drop.DuplicateName, id);
    possessor.changes.leaving.remove(slot);
    if (hasSameSensors(lead, slot, entry)) return Outcome.Accepted;
  } else if (policy && !possessor.changes.has(id) && !policy("join", entryName(entry), entryName(entry)))
    return refuse(lead, Drop.Policy, id);
  return stage(lead, possessor, entry);
}

/** Each entry is judged alone. The verdict is the one on the asserter's own. */
function decideJoin(lead: Lead, possessor: Possessor, asserterId: number, entries: Bytes): Outcome {
  let verdict = Outcome.Accepted;
  for (let at = 0; at < entries.length;) {
    const entry = entries.slice(at, entryEnd(entries, at));
    const outcome = decideJoiner(lead, possessor, asserterId, entry);
    if (entry.getAt(EntryAt.Id, "i32") === asserterId) verdict = outcome;
    at += entry.length;
  }
  return verdict;
}

function decideAdd(lead: Lead, possessor: Possessor, id: number, name: Bytes): Outcome {
  const platform = lead.member.context.platform;
  const slot = lead.member.roster.slotOf(id);
  let outcome = Outcome.Accepted;
  if (slot >= 0) {
    possessor.changes.leaving.remove(slot);
    // Even a member gets an entry, so that it is in the next pulse however long it has been silent.
    possessor.changes.renewed.add(slot);
  } else if (!possessor.changes.has(id)) outcome = stage(lead, possessor, newEntry(platform, name, platform.alloc(0)));
  // This lifts a removal, and tells a device that left, or waits to be invited, that it is wanted.
  if (outcome === Outcome.Accepted) lead.member.removals.rule(id, false, lead.member.round.number);
  return outcome;
}

function decideCede(lead: Lead, possessor: Possessor, id: number): Outcome {
  const slot = lead.member.roster.slotOf(id);
  if (slot === lead.member.roster.ownSlot) return Outcome.Accepted;
  if (!isFitHeir(lead, possessor, slot)) return refuse(lead, Drop.NoRoute, id);
  offerTo(lead, possessor, slot);
  return Outcome.Accepted;
}

export function decide(lead: Lead, assertion: Bytes): Outcome {
  const { context, roster, removals } = lead.member;
  const possessor = lead.possessor;
  const policy = lead.application.policy;
  const kind = assertion[AssertionAt.Kind];
  const asserterId = assertion.getAt(AssertionAt.Asserter, "i32");
  const subject = assertion.slice(AssertionAt.Subject);
  // What is decided while the subscription changes hands might miss the heir.
  if (!possessor || possessor.handover || removals.isRemoved(context.id)) return Outcome.Pending;
  context.wakeNow();
  if (kind === Assertion.Join) return decideJoin(lead, possessor, asserterId, subject);
  const id = hashOf(subject, 0, subject.length);
  const asserterSlot = roster.slotOf(asserterId);
  if (asserterSlot < 0 || removals.isRemoved(asserterId)) return refuse(lead, Drop.Removed, asserterId);
  if (kind === Assertion.Cede) return decideCede(lead, possessor, id);
  if (kind === Assertion.Leave) {
    if (asserterSlot !== roster.ownSlot) possessor.changes.leaving.add(asserterSlot);
    return Outcome.Accepted;
  }
  if (policy && !policy(kind === Assertion.Add ? "add" : "remove", subject.toString(), roster.nameAt(asserterSlot)))
    return refuse(lead, Drop.Policy, id);
  if (kind === Assertion.Add) return decideAdd(lead, possessor, id, subject);
  return removals.isRemoved(id) || removals.rule(id, true, lead.member.round.number)
    ? Outcome.Accepted
    : refuse(lead, Drop.RemovalsFull, id);
}
