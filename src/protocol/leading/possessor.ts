import type { Bytes } from "../base/bytes.js";
import { randomId } from "../base/context.js";
import { Frame, newFrame } from "../base/frames.js";
import { MEMBERS_MAX, PAGE_BYTES_MAX, SILENT_ROUNDS_MAX } from "../base/limits.js";
import { MemberSet } from "../base/member-set.js";
import { Motor } from "./motor.js";
import { ChangeAt, PulseAt, PulseFlag, sectionBytes, writeSection } from "../following/pulse-frame.js";
import type { Subscription } from "../subscription.js";
import { Changes, seatEntries } from "./changes.js";
import { EntryAt, lengthOf, writeParts } from "../following/entries.js";
import { adoptRoster, beginRound } from "../following/pulses.js";
import type { Handover } from "./handover.js";
import { pollHandover } from "./handover.js";

/** A tree that has been late is learned afresh, but no more often than this, since a flood uses every synapse. */
const FLOOD_GAP_ROUNDS = 4;
/** An heir's first pulses name the reign that ceded, for members that missed the very first. */
const CEDED_ROUNDS = 3;

/**
 * One reign: the motor, and what goes into the next pulse. An heir has one before its first pulse.
 * @packed
 */
export class Possessor {
  readonly reign: number;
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

  constructor(
    private readonly subscription: Subscription,
    public state: Bytes | undefined,
    dueAtMs: number,
  ) {
    this.reign = randomId(subscription.context.platform);
    this.motor = new Motor(subscription.intervalMs, dueAtMs);
  }

  /** True for another member that is answering and is not on its way out. */
  isFitHeir(slot: number): boolean {
    const { round, roster, removals } = this.subscription;
    if (slot === roster.ownSlot || !roster.members.has(slot) || this.changes.leaving.has(slot)) return false;
    return (round.heard.has(slot) || round.heardBefore.has(slot)) && !removals.isRemoved(roster.idAt(slot));
  }

  poll(): void {
    const subscription = this.subscription;
    if (this.handover) pollHandover(subscription, this, this.handover);
    if (subscription.possessor !== this || !subscription.context.isDue(this.motor.dueAtMs)) return;
    subscription.relay.closeView();
    // The view's callback may have made it leave.
    if (subscription.possessor !== this || this.changes.leaving.has(subscription.roster.ownSlot)) return;
    emit(subscription, this, this.motor.advance(subscription.context.nowMs) > 0);
    subscription.context.wake(this.motor.dueAtMs);
  }
}

/** The members that stay: those that have not left, been removed, been silent too long, or been succeeded. */
function survivors(subscription: Subscription, possessor: Possessor, alive: MemberSet): MemberSet {
  const { roster, removals, round } = subscription;
  const leaving = possessor.changes.leaving;
  const members = new MemberSet(roster.members.low & ~leaving.low, roster.members.high & ~leaving.high);
  const silent = new MemberSet(members.low & ~alive.low, members.high & ~alive.high);
  for (let slot = silent.next(0); slot < MEMBERS_MAX; slot = silent.next(slot + 1))
    if (roster.silence[slot] + 1 >= SILENT_ROUNDS_MAX) members.remove(slot);
  for (let row = 0; row < removals.count; row++) {
    const slot = roster.slotOf(removals.removedAt(row));
    if (slot >= 0) members.remove(slot);
  }
  if (possessor.pulses === 0 && possessor.rank >= 0) members.remove(round.possessorSlot);
  members.add(roster.ownSlot);
  return members;
}

/** Moves the roster on, marks the newcomers as alive, and gives the change in the parts that a pulse carries. */
function applyChanges(subscription: Subscription, possessor: Possessor, alive: MemberSet): Bytes[] {
  const { roster, context } = subscription;
  const members = survivors(subscription, possessor, alive);
  const changes = possessor.changes;
  if (changes.entries.length + changes.renewed.count() === 0 && members.covers(roster.members)) return [];
  const entries = seatEntries(changes, roster, subscription.removals, members);
  possessor.changes = new Changes();
  for (const entry of entries) alive.add(entry[EntryAt.Slot]);
  const head = context.platform.alloc(ChangeAt.Entries);
  head.setAt(ChangeAt.BaseStamp, "i32", roster.stamp);
  members.write(head, ChangeAt.Members);
  adoptRoster(subscription, randomId(context.platform), members, entries, true, -1);
  entries.unshift(head);
  return entries;
}

function shouldFlood(subscription: Subscription, possessor: Possessor, isRosterNew: boolean): boolean {
  if (subscription.relay.wasLate) possessor.isTreeStale = true;
  const isDue = possessor.isTreeStale && possessor.pulses - possessor.floodedAt >= FLOOD_GAP_ROUNDS;
  if (!isDue && !isRosterNew && possessor.pulses > 0) return false;
  possessor.floodedAt = possessor.pulses;
  possessor.isTreeStale = false;
  return true;
}

function emit(subscription: Subscription, possessor: Possessor, hasStalled: boolean): void {
  const { round, roster, relay } = subscription;
  const isClaim = possessor.pulses === 0 && possessor.rank >= 0;
  const alive = new MemberSet(round.heard.low | relay.late.low, round.heard.high | relay.late.high);
  // Neither a claimant nor a possessor that has stalled knows that anyone still answers it.
  const weight = isClaim || hasStalled ? 1 : Math.max(1, alive.count());
  const change = applyChanges(subscription, possessor, alive);
  const groupsCargo = subscription.groups.pulseCargo();
  const floorsCargo = subscription.floors.pulseCargo();
  const changeAt =
    PulseAt.State + sectionBytes(possessor.state) + sectionBytes(groupsCargo) + sectionBytes(floorsCargo);
  // Members fetch the whole roster when its change is longer than a page.
  const changeBytes = lengthOf(change) <= PAGE_BYTES_MAX ? lengthOf(change) : 0;
  const pulse = newFrame(subscription, Frame.Pulse, changeAt + changeBytes);
  pulse[PulseAt.Flags] =
    (shouldFlood(subscription, possessor, change.length > 0) ? PulseFlag.Flood : 0) | (isClaim ? PulseFlag.Claim : 0);
  pulse[PulseAt.Weight] = weight;
  pulse[PulseAt.Rank] = isClaim ? possessor.rank : 0;
  pulse[PulseAt.Possessor] = roster.ownSlot;
  pulse.setAt(PulseAt.Reign, "i32", possessor.reign);
  pulse.setAt(PulseAt.Number, "u32", round.number + 1);
  pulse.setAt(PulseAt.Wait, "u32", subscription.intervalMs);
  pulse.setAt(PulseAt.RosterStamp, "i32", roster.stamp);
  const tripMs = Math.ceil(relay.branchTripMs);
  // A successor has measured only its own branch, and the old root may be as far again.
  pulse.setAt(PulseAt.Trip, "u16", possessor.pulses === 0 ? subscription.tripMs() * 2 : tripMs);
  alive.write(pulse, PulseAt.Alive);
  pulse.setAt(PulseAt.CededBy, "i32", possessor.pulses < CEDED_ROUNDS ? possessor.cededBy : 0);
  writeSection(
    pulse,
    writeSection(pulse, writeSection(pulse, PulseAt.State, possessor.state), groupsCargo),
    floorsCargo,
  );
  if (changeBytes > 0) writeParts(pulse, changeAt, change);
  possessor.pulses++;
  beginRound(subscription, pulse, undefined);
}
