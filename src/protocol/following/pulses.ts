// Which pulses a device takes, and what taking one does.
import type { Bytes } from "../base/bytes.js";
import { findId, sameBytes } from "../base/bytes.js";
import { MEMBERS_MAX } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";
import { readMemberSet } from "../base/member-set.js";
import { ChangeAt, changeOffset, PulseAt, PulseFlag, readSection, sectionEnd } from "./pulse-frame.js";
import { receiveDuplicate } from "../leading/relay.js";
import type { Subscription } from "../subscription.js";
import { Standing } from "../subscription.js";
import type { Synapse } from "../synapse/synapse.js";
import { Assertion, assert, turnAssertions } from "./assertions.js";
import { answerStranger, beaconOutsiders } from "./beacons.js";
import { compareRemovals } from "./removal-gossip.js";
import { fetchRoster } from "./roster-transfer.js";
import { countSilence, revise } from "./roster.js";

/** A device remembers the last round that it took of so many former reigns, so that it takes none twice. */
const PAST_ROW_BYTES = 8;
export const PAST_REIGNS_BYTES = 8 * PAST_ROW_BYTES;

/** Rounds between a member's requests to have its entry corrected. */
const CORRECTION_ROUNDS = 4;

/** The side with more answering members wins. Every device breaks a tie the same way. */
export function outweighs(weight: number, reign: number, subscription: Subscription): boolean {
  const own = subscription.weight();
  return weight !== own ? weight > own : reign < subscription.round.reign;
}

function isClaim(pulse: Bytes): boolean {
  return (pulse[PulseAt.Flags] & PulseFlag.Claim) !== 0;
}

/** Whether to leave the present reign, if any, for this pulse's. */
function prefers(subscription: Subscription, pulse: Bytes, reign: number): boolean {
  const current = subscription.round.pulse;
  const row = findId(subscription.pastReigns, reign, PAST_ROW_BYTES);
  if (row >= 0 && subscription.pastReigns.getAt(row * PAST_ROW_BYTES + 4, "u32") >= pulse.getAt(PulseAt.Number, "u32"))
    return false;
  if (!subscription.hearsPossessor()) return true;
  if (pulse.getAt(PulseAt.CededBy, "i32") === subscription.round.reign) return true;
  if (current.getAt(PulseAt.CededBy, "i32") === reign) return false;
  if (!isClaim(pulse)) return outweighs(pulse[PulseAt.Weight], reign, subscription);
  // A member that hears its possessor follows no claim. Of rival claims, the first in the order of succession wins.
  if (!isClaim(current)) return false;
  const lead = current[PulseAt.Rank] - pulse[PulseAt.Rank];
  return lead !== 0 ? lead > 0 : reign < subscription.round.reign;
}

/** Moves to another version of the roster. False if `revise` refuses it. */
export function adoptRoster(
  subscription: Subscription,
  stamp: number,
  members: MemberSet,
  pages: Bytes[],
  isChange: boolean,
  barredSlot: number,
): boolean {
  const { roster, relay, round } = subscription;
  const changed = revise(roster, stamp, members, pages, isChange, barredSlot);
  if (!changed) return false;
  roster.sinceRound = Infinity;
  round.heard.assign(round.heard.low & ~changed.low, round.heard.high & ~changed.high);
  for (let slot = changed.next(0); slot < MEMBERS_MAX; slot = changed.next(slot + 1)) relay.via[slot] = 0;
  for (const synapse of subscription.synapses.table) if (synapse.peerId !== 0) relay.seat(synapse);
  subscription.groups.onRoster(changed);
  subscription.floors.onRoster(changed);
  return true;
}

/** Brings the roster to the pulse's version. False while that has to be fetched, or if it omits this device. */
function matchRoster(subscription: Subscription, synapse: Synapse, pulse: Bytes, changeAt: number): boolean {
  const roster = subscription.roster;
  const stamp = pulse.getAt(PulseAt.RosterStamp, "i32");
  const possessorSlot = pulse[PulseAt.Possessor];
  // A pulse that names this device as its possessor is from before its reboot.
  if (stamp === roster.stamp) return roster.members.has(possessorSlot) && possessorSlot !== roster.ownSlot;
  if (changeAt < pulse.length && pulse.getAt(changeAt + ChangeAt.BaseStamp, "i32") === roster.stamp) {
    const members = readMemberSet(pulse, changeAt + ChangeAt.Members);
    if (!members.has(possessorSlot) || !members.has(roster.ownSlot)) return false;
    subscription.relay.closeView();
    return adoptRoster(subscription, stamp, members, [pulse.slice(changeAt + ChangeAt.Entries)], true, possessorSlot);
  }
  const transfer = fetchRoster(subscription, synapse, stamp);
  if (!transfer || !transfer.members.has(possessorSlot)) return false;
  subscription.relay.closeView();
  return adoptRoster(subscription, stamp, transfer.members, transfer.pages, false, possessorSlot);
}

export function receivePulse(subscription: Subscription, synapse: Synapse, pulse: Bytes): boolean {
  const changeAt = changeOffset(pulse);
  if (changeAt < 0) return false;
  const round = subscription.round;
  const reign = pulse.getAt(PulseAt.Reign, "i32");
  const number = pulse.getAt(PulseAt.Number, "u32");
  compareRemovals(subscription, synapse, pulse.getAt(PulseAt.Digest, "i32"));
  if (subscription.standing === Standing.Out) return true;
  if (reign === round.reign) {
    if (number === round.number && subscription.isMember()) receiveDuplicate(subscription, synapse, pulse);
    if (number <= round.number) return true;
  } else if (!prefers(subscription, pulse, reign)) {
    answerStranger(subscription, synapse);
    return true;
  }
  if (!matchRoster(subscription, synapse, pulse, changeAt)) return true;
  subscription.relay.closeView();
  if (!subscription.wantsIn()) {
    // It was on its way out as possessor, or the view's callback made it leave.
    subscription.becomeOut();
    return true;
  }
  subscription.possessor = undefined;
  pulse[PulseAt.Depth] = Math.min(pulse[PulseAt.Depth] + 1, 255);
  beginRound(subscription, pulse, synapse);
  return true;
}

function rememberReign(subscription: Subscription): void {
  const { pastReigns, round } = subscription;
  const older = pastReigns.slice();
  pastReigns.blitAt(PAST_ROW_BYTES, older, 0, older.length);
  pastReigns.setAt(0, "i32", round.reign);
  pastReigns.setAt(4, "u32", round.number);
}

/** Puts in this member's own record. A device that was added by name, or re-flashed, first has its entry corrected. */
function writeOwnRecord(subscription: Subscription, parent: Synapse | undefined): void {
  const { roster, round, readings } = subscription;
  const at = roster.recordAt(roster.ownSlot);
  const listed = roster.sensorIds(roster.ownSlot);
  if (listed.length === readings.ids.length && sameBytes(listed, 0, readings.ids, 0, listed.length))
    return readings.writeRecord(round.records, at);
  for (let i = 0; i < listed.length; i += 4) round.records.setAt(at + i, "f32", NaN);
  const isTime = ((round.number - roster.sinceRound) & (CORRECTION_ROUNDS - 1)) === 0;
  if (isTime || !parent) assert(subscription, Assertion.Join, subscription.ownEntry(), parent);
}

/** Starts the round of a pulse that this device emits, or takes from `parent`. The roster is the pulse's already. */
export function beginRound(subscription: Subscription, pulse: Bytes, parent: Synapse | undefined): void {
  const { context, round, roster, relay } = subscription;
  const isNewReign = pulse.getAt(PulseAt.Reign, "i32") !== round.reign;
  if (isNewReign) rememberReign(subscription);
  subscription.standing = Standing.Member;
  subscription.transfer = undefined;
  round.begin(pulse, parent ? parent.peerId : 0);
  if (isNewReign || roster.sinceRound === Infinity) roster.sinceRound = round.number;
  countSilence(roster, readMemberSet(pulse, PulseAt.Alive));
  relay.reset(parent);
  context.observer.pulse(subscription);
  turnAssertions(subscription, isNewReign);
  writeOwnRecord(subscription, parent);
  const groupsAt = sectionEnd(pulse, PulseAt.State);
  subscription.groups.onPulse(readSection(pulse, groupsAt));
  subscription.floors.onPulse(readSection(pulse, sectionEnd(pulse, groupsAt)));
  // A callback may have made it leave.
  if (!subscription.isMember()) return;
  relay.begin();
  beaconOutsiders(subscription);
}
