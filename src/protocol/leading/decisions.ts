// The possessor's verdicts. What it accepts is noted here and shows in its next pulse.
import type { Bytes } from "../base/bytes.js";
import { hashOf, sameBytes } from "../base/bytes.js";
import { Drop } from "../base/drops.js";
import type { Subscription } from "../subscription.js";
import { Assertion, Outcome } from "../following/assertions.js";
import { EntryAt, entryEnd, entryName, newEntry } from "../following/entries.js";
import { Handover } from "./handover.js";
import type { Possessor } from "./possessor.js";

/** Decides whether `asserter` may have `subject` added or removed, or let in at its own request. */
export type Policy = (assertion: "add" | "remove" | "join", subject: string, asserter: string) => boolean;

function refuse(subscription: Subscription, reason: Drop, subjectId: number): Outcome {
  subscription.context.drop(reason, subjectId);
  return Outcome.Refused + reason;
}

function hasSameSensors(subscription: Subscription, slot: number, entry: Bytes): boolean {
  const ids = subscription.roster.sensorIds(slot);
  const idsAt = EntryAt.Name + entry[EntryAt.NameLength];
  return ids.length === entry.length - idsAt && sameBytes(ids, 0, entry, idsAt, ids.length);
}

function stage(subscription: Subscription, possessor: Possessor, entry: Bytes): Outcome {
  const refusal = possessor.changes.admit(subscription.roster, entry);
  return refusal === undefined ? Outcome.Accepted : refuse(subscription, refusal, entry.getAt(EntryAt.Id, "i32"));
}

function decideJoiner(subscription: Subscription, possessor: Possessor, asserterId: number, entry: Bytes): Outcome {
  const { roster, removals, policy } = subscription;
  const id = entry.getAt(EntryAt.Id, "i32");
  const slot = roster.slotOf(id);
  if (removals.isRemoved(id)) return refuse(subscription, Drop.Removed, id);
  // Only a device itself knows its sensors, and that it wants to stay.
  if (id !== asserterId && (slot >= 0 || possessor.changes.has(id))) return Outcome.Accepted;
  if (slot >= 0) {
    if (roster.nameAt(slot) !== entryName(entry)) return refuse(subscription, Drop.DuplicateName, id);
    possessor.changes.leaving.remove(slot);
    if (hasSameSensors(subscription, slot, entry)) return Outcome.Accepted;
  } else if (policy && !possessor.changes.has(id) && !policy("join", entryName(entry), entryName(entry)))
    return refuse(subscription, Drop.Policy, id);
  return stage(subscription, possessor, entry);
}

/** Each entry is judged alone. The verdict is the one on the asserter's own. */
function decideJoin(subscription: Subscription, possessor: Possessor, asserterId: number, entries: Bytes): Outcome {
  let verdict = Outcome.Accepted;
  for (let at = 0; at < entries.length;) {
    const entry = entries.slice(at, entryEnd(entries, at));
    const outcome = decideJoiner(subscription, possessor, asserterId, entry);
    if (entry.getAt(EntryAt.Id, "i32") === asserterId) verdict = outcome;
    at += entry.length;
  }
  return verdict;
}

function decideAdd(subscription: Subscription, possessor: Possessor, id: number, name: Bytes): Outcome {
  const platform = subscription.context.platform;
  const slot = subscription.roster.slotOf(id);
  let outcome = Outcome.Accepted;
  if (slot >= 0) {
    possessor.changes.leaving.remove(slot);
    // Even a member gets an entry, so that it is in the next pulse however long it has been silent.
    possessor.changes.renewed.add(slot);
  } else if (!possessor.changes.has(id))
    outcome = stage(subscription, possessor, newEntry(platform, name, platform.alloc(0)));
  // This lifts a removal, and tells a device that left, or waits to be invited, that it is wanted.
  if (outcome === Outcome.Accepted) subscription.removals.rule(id, false, subscription.round.number);
  return outcome;
}

function decideCede(subscription: Subscription, possessor: Possessor, id: number): Outcome {
  const slot = subscription.roster.slotOf(id);
  if (slot === subscription.roster.ownSlot) return Outcome.Accepted;
  if (!possessor.isFitHeir(slot)) return refuse(subscription, Drop.NoRoute, id);
  possessor.handover = new Handover(slot, subscription.round.number);
  return Outcome.Accepted;
}

export function decide(subscription: Subscription, kind: Assertion, asserterId: number, subject: Bytes): Outcome {
  const { context, roster, removals, possessor, policy } = subscription;
  // What is decided while the subscription changes hands might miss the heir.
  if (!possessor || possessor.handover || removals.isRemoved(context.id)) return Outcome.Pending;
  context.wake(context.nowMs);
  if (kind === Assertion.Join) return decideJoin(subscription, possessor, asserterId, subject);
  const id = hashOf(subject, 0, subject.length);
  const asserterSlot = roster.slotOf(asserterId);
  if (asserterSlot < 0 || removals.isRemoved(asserterId)) return refuse(subscription, Drop.Removed, asserterId);
  if (kind === Assertion.Cede) return decideCede(subscription, possessor, id);
  if (kind === Assertion.Leave) {
    if (asserterSlot !== roster.ownSlot) possessor.changes.leaving.add(asserterSlot);
    return Outcome.Accepted;
  }
  if (policy && !policy(kind === Assertion.Add ? "add" : "remove", subject.toString(), roster.nameAt(asserterSlot)))
    return refuse(subscription, Drop.Policy, id);
  if (kind === Assertion.Add) return decideAdd(subscription, possessor, id, subject);
  return removals.isRemoved(id) || removals.rule(id, true, subscription.round.number)
    ? Outcome.Accepted
    : refuse(subscription, Drop.RemovalsFull, id);
}
