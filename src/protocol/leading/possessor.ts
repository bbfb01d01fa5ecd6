// Emitting the pulse.
import type { Bytes } from "../base/bytes.js";
import { randomId } from "../base/context.js";
import { Frame, newFrame } from "../base/frames.js";
import { invariant } from "../base/invariant.js";
import { MEMBERS_MAX, PAGE_BYTES_MAX, SILENT_ROUNDS_MAX } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";
import { EntryAt, lengthOf, writeParts } from "../following/entries.js";
import { closeView } from "../following/exchange.js";
import { ChangeAt, PulseAt, PulseFlag, sectionBytes, skipSections, writeSection } from "../following/pulse-frame.js";
import { adoptRoster, beginRound } from "../following/pulses.js";
import { Changes, seatEntries } from "./changes.js";
import type { Lead, Possessor } from "./lead.js";
import { receiptMs } from "./lead.js";
import { isLoaded, isOnItsWay, pace } from "./pace.js";

/** A tree that has been late is learned afresh, when the wait has room and no more often than this: a flood uses every synapse. */
const FLOOD_GAP_ROUNDS = 4;
const SLOWED_FLOOD_GAP_ROUNDS = 8;
/** An heir's first pulses name the reign that ceded, for members that missed the very first. */
const CEDED_ROUNDS = 3;

export function pollMotor(lead: Lead, possessor: Possessor): void {
  const member = lead.member;
  // An heir's first pulse is a chore, and the others are the member's alarm.
  if (possessor.pulses === 0) member.context.wake(possessor.motor.dueAtMs);
  if (member.context.nowMs < possessor.motor.dueAtMs) return;
  closeView(member);
  // The view's callback may have made it leave.
  if (lead.possessor !== possessor || possessor.changes.leaving.has(member.roster.ownSlot)) return;
  emit(lead, possessor);
}

/** The members that stay: those that have not left, been removed, been silent too long, or been succeeded. */
function survivors(lead: Lead, possessor: Possessor, alive: MemberSet): MemberSet {
  const { roster, removals, round } = lead.member;
  const members = roster.members.without(possessor.changes.leaving);
  const silent = members.without(alive);
  // A new roster crosses a long line of chips at a few hops a round.
  const silenceMax = isOnItsWay(lead) ? 2 * SILENT_ROUNDS_MAX : SILENT_ROUNDS_MAX;
  for (let slot = silent.next(0); slot < MEMBERS_MAX; slot = silent.next(slot + 1))
    if (roster.silence[slot] + 1 >= silenceMax) members.remove(slot);
  for (let row = 0; row < removals.count; row++) {
    const slot = roster.slotOf(removals.removedAt(row));
    if (slot >= 0) members.remove(slot);
  }
  if (possessor.pulses === 0 && possessor.rank >= 0) members.remove(round.possessorSlot);
  members.add(roster.ownSlot);
  return members;
}

/** Moves the roster on, marks the newcomers as alive, and gives the change in the parts that a pulse carries. */
function applyChanges(lead: Lead, possessor: Possessor, alive: MemberSet): Bytes[] {
  const { roster, context, removals } = lead.member;
  const changes = possessor.changes;
  const hasNewcomers = changes.entries.length > 0 || !changes.renewed.isEmpty();
  const mayLose =
    possessor.pulses === 0 || removals.count > 0 || !changes.leaving.isEmpty() || !alive.covers(roster.members);
  if (!hasNewcomers && !mayLose) return [];
  const members = survivors(lead, possessor, alive);
  if (!hasNewcomers && members.covers(roster.members)) return [];
  const entries = seatEntries(changes, roster, removals, members);
  possessor.changes = new Changes();
  for (const entry of entries) alive.add(entry[EntryAt.Slot]);
  const head = context.platform.alloc(ChangeAt.Entries);
  head.setAt(ChangeAt.BaseStamp, "i32", roster.stamp);
  members.write(head, ChangeAt.Members);
  adoptRoster(lead.member, randomId(context.platform), members, entries, true, -1);
  entries.unshift(head);
  return entries;
}

function shouldFlood(lead: Lead, possessor: Possessor, isRosterNew: boolean, floodMs: number): boolean {
  const gapRounds = possessor.motor.isSlowed() ? SLOWED_FLOOD_GAP_ROUNDS : FLOOD_GAP_ROUNDS;
  if (lead.wasLate) possessor.isTreeStale = true;
  const hasRoom = floodMs < possessor.motor.waitMs;
  const isDue = possessor.isTreeStale && possessor.pulses - possessor.floodedAt >= gapRounds && hasRoom;
  if (!isDue && !isRosterNew && possessor.pulses > 0) return false;
  possessor.floodedAt = possessor.pulses;
  possessor.isTreeStale = false;
  return true;
}

/** Every voter may have to store its vote on a new one. */
function hasMoreBallots(cargo: Bytes, lastPulse: Bytes): boolean {
  return cargo.length > lastPulse[skipSections(lastPulse, PulseAt.State, 2)];
}

function emit(lead: Lead, possessor: Possessor): void {
  const member = lead.member;
  const { round, roster, groups, floors } = member;
  invariant(roster.members.has(roster.ownSlot), "a possessor is in its own roster");
  const isClaim = possessor.pulses === 0 && possessor.rank >= 0;
  const motor = possessor.motor;
  const hasStalled = member.context.nowMs - motor.dueAtMs >= motor.waitMs;
  const heavyMs = pace(lead, possessor);
  const alive = round.heard.copy();
  alive.unite(lead.late);
  // Neither a claimant nor a possessor that has stalled knows that anyone still answers it.
  const weight = isClaim || hasStalled ? 1 : Math.max(1, alive.count());
  const change = applyChanges(lead, possessor, alive);
  const isFlood = shouldFlood(lead, possessor, change.length > 0, heavyMs);
  const groupsCargo = groups && groups.pulseCargo();
  const floorsCargo = floors && !floors.isIdle ? floors.pulseCargo() : undefined;
  const changeAt =
    PulseAt.State + sectionBytes(possessor.state) + sectionBytes(groupsCargo) + sectionBytes(floorsCargo);
  if (isFlood || (floorsCargo && hasMoreBallots(floorsCargo, round.pulse))) motor.makeRoom(heavyMs, isLoaded(member));
  motor.advance(member.context.nowMs);
  member.pulseAtMs = motor.dueAtMs;
  // Members fetch the whole roster when its change is longer than a page.
  const changeBytes = change.length > 0 && lengthOf(change) <= PAGE_BYTES_MAX ? lengthOf(change) : 0;
  const pulse = newFrame(member, Frame.Pulse, changeAt + changeBytes);
  pulse[PulseAt.Flags] =
    (isFlood ? PulseFlag.Flood : 0) |
    (isClaim ? PulseFlag.Claim : 0) |
    (motor.isSlowed() ? PulseFlag.Slowed : 0) |
    (member.exchange.strainedRounds > 0 ? PulseFlag.Strained : 0);
  pulse[PulseAt.Weight] = weight;
  pulse[PulseAt.Rank] = isClaim ? possessor.rank : 0;
  pulse[PulseAt.Possessor] = roster.ownSlot;
  // Numbers only rise within a reign, so where they are about to run out, another begins.
  const isSpent = round.pulse[PulseAt.Number + 3] === 255;
  if (isSpent) possessor.reign = randomId(member.context.platform);
  pulse.setAt(PulseAt.Reign, "i32", possessor.reign);
  pulse.setAt(PulseAt.Number, "u32", isSpent ? 1 : round.number + 1);
  pulse.setAt(PulseAt.Wait, "u32", motor.waitMs);
  pulse.setAt(PulseAt.RosterStamp, "i32", roster.stamp);
  // A successor has measured only its own branch, and the old root may be as far again.
  // Round trips fall slowly after a storm, so a quick receipt overrules them.
  pulse.setAt(
    PulseAt.Trip,
    "u16",
    possessor.pulses === 0
      ? Math.min(member.tripMs * 2, Math.max(member.tripMs, member.waitMs / 2))
      : Math.min(member.exchange.branchTripMs, 2 * receiptMs(member) + 10),
  );
  alive.write(pulse, PulseAt.Alive);
  pulse.setAt(PulseAt.CededBy, "i32", possessor.pulses < CEDED_ROUNDS ? possessor.cededBy : 0);
  writeSection(
    pulse,
    writeSection(pulse, writeSection(pulse, PulseAt.State, possessor.state), groupsCargo),
    floorsCargo,
  );
  if (changeBytes > 0) writeParts(pulse, changeAt, change);
  possessor.pulses++;
  beginRound(member, pulse, undefined);
}
