// Which pulses a device takes, and what taking one does.
import type { Bytes } from "../base/bytes.js";
import { findId, sameBytes } from "../base/bytes.js";
import { randomId } from "../base/context.js";
import { invariant } from "../base/invariant.js";
import type { MemberSet } from "../base/member-set.js";
import { onlyMember, readMemberSet } from "../base/member-set.js";
import { assertOwnJoin, ownEntry, turnAssertions } from "./assertions.js";
import { BeaconFlag, sendBeacon } from "./beacons.js";
import type { Edge } from "./edges.js";
import { EdgeFlag, Tie } from "./edges.js";
import { advance, closeView, receiveDuplicate, setAlarm, startExchange } from "./exchange.js";
import type { Member } from "./member.js";
import { PAST_ROW_BYTES, Standing } from "./member.js";
import { Note } from "./notes.js";
import { ChangeAt, changeOffset, PulseAt, PulseFlag, readSection, sectionEnd } from "./pulse-frame.js";
import { compareRemovals } from "./removal-gossip.js";
import { fetchRoster } from "./roster-transfer.js";
import { countSilence, revise } from "./roster.js";
import { becomeMember, becomeOut, hasten } from "./standing.js";
import { noteStrain, watchLink } from "./strain.js";

/** Rounds between a member's requests to have its entry corrected. */
const CORRECTION_ROUNDS = 4;

function isClaim(pulse: Bytes): boolean {
  return (pulse[PulseAt.Flags] & PulseFlag.Claim) !== 0;
}

/** Whether to leave the present reign, if any, for this pulse's. */
function prefers(member: Member, pulse: Bytes, reign: number): boolean {
  const current = member.round.pulse;
  const row = findId(member.pastReigns, reign, PAST_ROW_BYTES);
  if (row >= 0 && member.pastReigns.getAt(row * PAST_ROW_BYTES + 4, "u32") >= pulse.getAt(PulseAt.Number, "u32"))
    return false;
  if (!member.hearsPossessor()) return true;
  if (pulse.getAt(PulseAt.CededBy, "i32") === member.round.reign) return true;
  if (current.getAt(PulseAt.CededBy, "i32") === reign) return false;
  if (!isClaim(pulse)) return member.isOutweighed(pulse[PulseAt.Weight], reign);
  // A member that hears its possessor follows no claim. Of rival claims, the first in the order of succession wins.
  if (!isClaim(current)) return false;
  const lead = current[PulseAt.Rank] - pulse[PulseAt.Rank];
  return lead !== 0 ? lead > 0 : reign < member.round.reign;
}

/** Looks up the peer's slot, after the roster or the synapse changed. */
export function seat(member: Member, edge: Edge): void {
  edge.slot = member.roster.slotOf(edge.synapse.peerId);
  edge.blocksIn = undefined;
  edge.blocksOut = undefined;
  if (edge.slot < 0 && edge.tie >= Tie.Child) edge.tie = Tie.None;
}

/** Moves to another version of the roster. False if `revise` refuses it. */
export function adoptRoster(
  member: Member,
  stamp: number,
  members: MemberSet,
  pages: Bytes[],
  isChange: boolean,
  barredSlot: number,
): boolean {
  const { roster, round, exchange, readings } = member;
  const changed = revise(roster, stamp, members, pages, isChange, barredSlot);
  if (!changed) return false;
  const listed = roster.sensorIds(roster.ownSlot);
  member.isListedRightly =
    listed.length === readings.ids.length && sameBytes(listed, 0, readings.ids, 0, listed.length);
  roster.sinceRound = Infinity;
  round.heard.subtract(changed);
  exchange.passed = member.leader ? round.heard : onlyMember(roster.ownSlot);
  for (const edge of exchange.edges) seat(member, edge);
  if (member.leader) member.leader.forgetSlots(changed);
  if (member.groups) member.groups.onRoster(changed);
  member.context.wakeNow();
  return true;
}

export function adoptOwnRoster(member: Member): void {
  adoptRoster(member, randomId(member.context.platform), onlyMember(0), [ownEntry(member)], false, -1);
}

/** Brings the roster to the pulse's version. False while that has to be fetched, or if it omits this device. */
function matchRoster(member: Member, edge: Edge, pulse: Bytes, changeAt: number): boolean {
  const roster = member.roster;
  const stamp = pulse.getAt(PulseAt.RosterStamp, "i32");
  const possessorSlot = pulse[PulseAt.Possessor];
  // A pulse that names this device as its possessor is from before its reboot.
  if (stamp === roster.stamp) return roster.members.has(possessorSlot) && possessorSlot !== roster.ownSlot;
  if (changeAt < pulse.length && pulse.getAt(changeAt + ChangeAt.BaseStamp, "i32") === roster.stamp) {
    const members = readMemberSet(pulse, changeAt + ChangeAt.Members);
    if (!members.has(possessorSlot) || !members.has(roster.ownSlot)) return false;
    closeView(member);
    return adoptRoster(member, stamp, members, [pulse.slice(changeAt + ChangeAt.Entries)], true, possessorSlot);
  }
  const transfer = fetchRoster(member, edge, stamp);
  if (!transfer || !transfer.members.has(possessorSlot)) return false;
  closeView(member);
  return adoptRoster(member, stamp, transfer.members, transfer.pages, false, possessorSlot);
}

export function receivePulse(member: Member, edge: Edge, pulse: Bytes): boolean {
  const changeAt = changeOffset(pulse);
  if (changeAt < 0) return false;
  const round = member.round;
  const reign = pulse.getAt(PulseAt.Reign, "i32");
  const number = pulse.getAt(PulseAt.Number, "u32");
  compareRemovals(member, edge, pulse.getAt(PulseAt.Digest, "i32"));
  if (member.standing === Standing.Out) return true;
  if (reign === round.reign) {
    if (number === round.number && member.isMember) receiveDuplicate(member, edge, pulse);
    if (number <= round.number) return true;
  } else if (!prefers(member, pulse, reign)) {
    hasten(member, edge, pulse.getAt(PulseAt.Wait, "u32"));
    sendBeacon(member, edge, BeaconFlag.Answer);
    return true;
  }
  if (!matchRoster(member, edge, pulse, changeAt)) return true;
  closeView(member);
  if (!member.wantsIn()) {
    // It was on its way out as possessor, or the view's callback made it leave.
    becomeOut(member);
    return true;
  }
  if (member.leader) member.leader.abdicate();
  pulse[PulseAt.Depth] = Math.min(pulse[PulseAt.Depth] + 1, 255);
  beginRound(member, pulse, edge);
  return true;
}

/** Gives the round way to that of `pulse`. True if that is of another reign. */
export function turnRound(member: Member, pulse: Bytes, parentId: number): boolean {
  const { pastReigns, round } = member;
  const isNewReign = pulse.getAt(PulseAt.Reign, "i32") !== round.reign;
  invariant(isNewReign || pulse.getAt(PulseAt.Number, "u32") > round.number, "no round is taken twice");
  if (isNewReign) {
    pastReigns.blitAt(PAST_ROW_BYTES, pastReigns.slice(), 0, pastReigns.length);
    pastReigns.blitAt(0, round.pulse, PulseAt.Reign, PAST_ROW_BYTES);
  }
  if (member.recent) member.recent.keepRound();
  round.begin(pulse, parentId);
  return isNewReign;
}

/** Puts in this member's own record. A device that was added by name, or re-flashed, first has its entry corrected. */
function writeOwnRecord(member: Member, parent: Edge | undefined): void {
  const { roster, round } = member;
  const at = roster.recordAt(roster.ownSlot);
  if (member.isListedRightly) return member.readings.writeRecord(round, at);
  round.records.fillAt(at, roster.sensorCount(roster.ownSlot) * 4, 255);
  if (!parent || ((round.number - roster.sinceRound) & (CORRECTION_ROUNDS - 1)) === 0) assertOwnJoin(member, parent);
}

function tellRiders(member: Member, pulse: Bytes): void {
  const { groups, floors } = member;
  const groupsAt = sectionEnd(pulse, PulseAt.State);
  const floorsAt = sectionEnd(pulse, groupsAt);
  if (groups && (pulse[groupsAt] > 0 || !groups.isIdle)) groups.onPulse(readSection(pulse, groupsAt));
  if (floors && (pulse[floorsAt] > 0 || !floors.isIdle)) floors.onPulse(readSection(pulse, floorsAt));
}

function openEdges(member: Member, parent: Edge | undefined, load: number): void {
  const { exchange, leader } = member;
  const hadBadLink = exchange.hasBadLink;
  exchange.hasBadLink = false;
  for (const edge of exchange.edges) {
    if (edge.synapse.lossScore > 0) watchLink(member, edge, load, hadBadLink);
    edge.knownLow = 0;
    edge.knownHigh = 0;
    edge.tries = 0;
    edge.dueAtMs = 0;
    const wasMet = (edge.flags & EdgeFlag.Met) !== 0;
    edge.flags = 0;
    if (edge === parent) {
      edge.flags = EdgeFlag.HasPulse;
      exchange.activate(edge);
      edge.tie = Tie.None;
    } else if (leader) leader.relayTo(edge, wasMet);
    else if (edge.slot >= 0) exchange.isMovable = true;
  }
}

/** Starts the round of a pulse that this device emits, or takes from `parent`. The roster is the pulse's already. */
export function beginRound(member: Member, pulse: Bytes, parent: Edge | undefined): void {
  const { context, round, roster, leader } = member;
  const lastDueMs = round.startedAtMs + round.waitMs;
  if (leader) leader.turnRound();
  const isNewReign = turnRound(member, pulse, parent ? parent.synapse.peerId : 0);
  becomeMember(member, parent);
  if (isNewReign || roster.sinceRound === Infinity) roster.sinceRound = round.number;
  if (leader) countSilence(roster, readMemberSet(pulse, PulseAt.Alive));
  else if (round.hasFlag(PulseFlag.Flood)) round.addNote(Note.Follower, 0);
  startExchange(member, parent);
  const load = noteStrain(member, lastDueMs, parent);
  context.observer.pulse(member.owner);
  if (member.assertions.length > 0) turnAssertions(member, isNewReign);
  writeOwnRecord(member, parent);
  // The pulse goes on first: a vote may have to be stored, and nothing leaves until it is.
  if (member.isMember) openEdges(member, parent, load);
  tellRiders(member, pulse);
  // A callback may have made it leave.
  if (!member.isMember) return;
  advance(member);
  setAlarm(member);
}
