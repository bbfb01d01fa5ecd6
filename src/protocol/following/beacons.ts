// A beacon tells a neighbour where this device stands. Beacons pass only where something is unsettled: over a new
// synapse, between two reigns, or when a pulse is overdue.
import type { Bytes } from "../base/bytes.js";
import { Frame, newFrame } from "../base/frames.js";
import { INTERVAL_MS_MAX, MEMBERS_MAX } from "../base/limits.js";
import { MemberSet } from "../base/member-set.js";
import { EdgeTie } from "./edges.js";
import { PulseAt, PulseFlag } from "./pulse-frame.js";
import { sendPulse } from "../leading/relay.js";
import type { Subscription } from "../subscription.js";
import { Standing } from "../subscription.js";
import type { Synapse } from "../synapse/synapse.js";
import { askFrame, sendFrame } from "../synapse/synapse.js";
import { assert, Assertion } from "./assertions.js";
import { outweighs } from "./pulses.js";
import { compareRemovals } from "./removal-gossip.js";
import { takePage } from "./roster-transfer.js";

const enum BeaconAt {
  Flags = 5,
  Standing = 6,
  /** 0 if the sender does not hear its possessor. */
  Weight = 7,
  Depth = 8,
  Reign = 9,
  Number = 13,
  Wait = 17,
  Digest = 21,
}
const BEACON_BYTES = 25;

const enum BeaconFlag {
  Ask = 1,
  Answer = 2,
  /** The receiver is in the sender's roster. */
  ListsYou = 4,
  /** The sender would be nearer the possessor as the receiver's child. */
  Adopt = 8,
}

function sendBeacon(subscription: Subscription, synapse: Synapse, flags: number): void {
  const { context, round } = subscription;
  const frame = newFrame(subscription, Frame.Beacon, BEACON_BYTES);
  frame[BeaconAt.Flags] = flags | (subscription.relay.edges.slot(synapse.index) >= 0 ? BeaconFlag.ListsYou : 0);
  frame[BeaconAt.Standing] = subscription.standing;
  frame[BeaconAt.Weight] = subscription.weight();
  frame[BeaconAt.Depth] = round.pulse[PulseAt.Depth];
  frame.setAt(BeaconAt.Reign, "i32", round.reign);
  frame.setAt(BeaconAt.Number, "u32", round.number);
  frame.setAt(BeaconAt.Wait, "u32", subscription.waitMs());
  frame.setAt(BeaconAt.Digest, "i32", subscription.removals.digest);
  if ((flags & BeaconFlag.Answer) !== 0) sendFrame(context, synapse, frame);
  else askFrame(context, synapse, frame);
}

export function greet(subscription: Subscription, synapse: Synapse): void {
  subscription.relay.seat(synapse);
  sendBeacon(subscription, synapse, 0);
}

/** Asks every neighbour that takes part where it stands. */
export function beaconAll(subscription: Subscription): void {
  for (const synapse of subscription.synapses.table)
    if (synapse.peerId !== 0 && !subscription.relay.edges.hasTie(synapse.index, EdgeTie.Out))
      sendBeacon(subscription, synapse, BeaconFlag.Ask);
}

/** Once a round, to each neighbour that takes part but is outside the roster. */
export function beaconOutsiders(subscription: Subscription): void {
  const edges = subscription.relay.edges;
  for (const synapse of subscription.synapses.table)
    if (synapse.peerId !== 0 && edges.slot(synapse.index) < 0 && !edges.hasTie(synapse.index, EdgeTie.Out))
      sendBeacon(subscription, synapse, 0);
}

/** A neighbour sent the pulse of a reign that this device does not follow. */
export function answerStranger(subscription: Subscription, synapse: Synapse): void {
  sendBeacon(subscription, synapse, BeaconFlag.Answer);
}

/** The members that still answer on this side. A claim inherits a roster of which it knows nothing yet. */
function answeringMembers(subscription: Subscription): MemberSet {
  const { round, roster } = subscription;
  const slots = new MemberSet(round.heard.low, round.heard.high);
  if ((round.pulse[PulseAt.Flags] & PulseFlag.Claim) === 0)
    for (let slot = 0; slot < MEMBERS_MAX; slot++)
      if (roster.silence[slot] === 0 && roster.members.has(slot)) slots.add(slot);
  return slots;
}

/** Asks a neighbour to assert this device, and with it the whole side that it is on. */
function askToJoin(subscription: Subscription, synapse: Synapse, reign: number, waitMs: number): void {
  const context = subscription.context;
  if (!subscription.succession.mayJoin(reign, waitMs)) return;
  if (!subscription.hearsPossessor() || reign === subscription.round.reign) {
    assert(subscription, Assertion.Join, subscription.ownEntry(), synapse);
    return;
  }
  const slots = answeringMembers(subscription);
  while (slots.count() > 0) assert(subscription, Assertion.Join, takePage(subscription.roster, slots), synapse);
  context.wake(context.nowMs);
}

/** Gives the pulse at once to a member that lacks it, while it is fresh: a stale one would hide the possessor's death. */
function offerPulse(subscription: Subscription, synapse: Synapse): void {
  const { context, round, relay } = subscription;
  if (relay.edges.slot(synapse.index) >= 0 && context.nowMs < round.startedAtMs + round.waitMs)
    sendPulse(subscription, synapse, true);
}

/** Acts on a member's beacon. True if its sender should hear where this device stands. */
function meetMember(subscription: Subscription, synapse: Synapse, beacon: Bytes): boolean {
  const { round, relay } = subscription;
  const reign = beacon.getAt(BeaconAt.Reign, "i32");
  const weight = beacon[BeaconAt.Weight];
  const waitMs = Math.min(beacon.getAt(BeaconAt.Wait, "u32"), INTERVAL_MS_MAX);
  const mayJoin = weight > 0 && (beacon[BeaconAt.Flags] & BeaconFlag.ListsYou) === 0;
  if (!subscription.isMember()) {
    subscription.succession.deferFounding(waitMs);
    if (mayJoin) askToJoin(subscription, synapse, reign, waitMs);
    return false;
  }
  if (reign !== round.reign) {
    // One that has lost its possessor claims first, so that a side merges with its weight and its state.
    if (!subscription.hearsPossessor()) return false;
    if (!outweighs(weight, reign, subscription)) return relay.edges.slot(synapse.index) < 0;
    if (mayJoin) askToJoin(subscription, synapse, reign, waitMs);
    return false;
  }
  const ahead = beacon.getAt(BeaconAt.Number, "u32") - round.number;
  if (ahead > 0 && mayJoin) askToJoin(subscription, synapse, reign, waitMs);
  if (ahead < 0) offerPulse(subscription, synapse);
  if (ahead !== 0 || relay.edges.slot(synapse.index) < 0) return false;
  if ((beacon[BeaconAt.Flags] & BeaconFlag.Adopt) !== 0) relay.edges.setTie(synapse.index, EdgeTie.Child, true);
  else if (beacon[BeaconAt.Depth] + 1 < round.pulse[PulseAt.Depth])
    sendBeacon(subscription, synapse, BeaconFlag.Answer | BeaconFlag.Adopt);
  return false;
}

export function receiveBeacon(subscription: Subscription, synapse: Synapse, beacon: Bytes): boolean {
  if (beacon.length !== BEACON_BYTES || beacon[BeaconAt.Standing] > Standing.Member) return false;
  const standing = beacon[BeaconAt.Standing];
  const flags = beacon[BeaconAt.Flags];
  const digest = beacon.getAt(BeaconAt.Digest, "i32");
  compareRemovals(subscription, synapse, digest);
  // A neighbour is left in peace only once it has the same removals: they may call it in.
  const staysOut = standing === Standing.Out && digest === subscription.removals.digest;
  subscription.relay.edges.setTie(synapse.index, EdgeTie.Out, staysOut);
  let owesAnswer = (flags & BeaconFlag.Ask) !== 0;
  if (subscription.standing === Standing.Out) owesAnswer = true;
  else if (standing === Standing.Member) owesAnswer = meetMember(subscription, synapse, beacon) || owesAnswer;
  else if (standing === Standing.Seeking && subscription.isMember()) {
    offerPulse(subscription, synapse);
    owesAnswer = true;
  }
  if (owesAnswer && (flags & BeaconFlag.Answer) === 0) sendBeacon(subscription, synapse, BeaconFlag.Answer);
  return true;
}
