// A beacon tells a neighbour where this device stands. Beacons pass only where something is unsettled: over a new
// synapse, between two reigns, or when a pulse is overdue.
import type { Bytes } from "../base/bytes.js";
import { sameBytes } from "../base/bytes.js";
import { Frame, newFrame } from "../base/frames.js";
import { INTERVAL_MS_MAX } from "../base/limits.js";
import { askFrame, sendFrame, Trait } from "../synapse/synapse.js";
import { assertOwnJoin } from "./assertions.js";
import type { Edge } from "./edges.js";
import { EdgeFlag, Tie } from "./edges.js";
import type { Member } from "./member.js";
import { Standing } from "./member.js";
import { PulseAt } from "./pulse-frame.js";
import { compareRemovals } from "./removal-gossip.js";
import { hasten } from "./standing.js";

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

export const enum BeaconFlag {
  Ask = 1,
  Answer = 2,
  /** The receiver is in the sender's roster. */
  ListsYou = 4,
  /** The sender would be nearer the possessor as the receiver's child. */
  Adopt = 8,
}

export function sendBeacon(member: Member, edge: Edge, flags: number): void {
  const { context, round, leader } = member;
  const frame = newFrame(member, Frame.Beacon, BEACON_BYTES);
  frame[BeaconAt.Flags] = flags | (edge.slot >= 0 ? BeaconFlag.ListsYou : 0);
  frame[BeaconAt.Standing] = member.standing;
  // With no weight and no nearness to offer, a follower is never asked to bring anyone in, or to be a parent.
  frame[BeaconAt.Weight] = leader ? member.weight() : 0;
  frame[BeaconAt.Depth] = leader ? round.pulse[PulseAt.Depth] : 255;
  frame.blitAt(BeaconAt.Reign, round.pulse, PulseAt.Reign, 8);
  frame.setAt(BeaconAt.Wait, "u32", member.waitMs);
  frame.setAt(BeaconAt.Digest, "i32", member.removals.digest);
  if (flags & BeaconFlag.Answer) sendFrame(context, edge.synapse, frame);
  else askFrame(context, edge.synapse, frame);
}

/** Asks the neighbours that take part where they stand: each of them, or every so many, in turn. */
export function askAround(member: Member, stride: number): void {
  const edges = member.exchange.edges;
  member.askTurn = member.askTurn + 1 < stride ? member.askTurn + 1 : 0;
  for (let i = member.askTurn; i < edges.length; i += stride)
    if (edges[i].tie !== Tie.Out) sendBeacon(member, edges[i], BeaconFlag.Ask);
}

/**
 * Asks a neighbour to assert this device. Every reign that admits a device pays for it with a flood, so it asks once
 * in a wait, unless a weightier one turns up.
 */
function askToJoin(member: Member, edge: Edge, reign: number, weight: number, waitMs: number): void {
  const { context, leader } = member;
  if (context.nowMs < member.joinAtMs && (reign === member.joinedReign || weight <= member.joinedWeight)) return;
  member.joinedReign = reign;
  member.joinedWeight = weight;
  member.joinAtMs = context.nowMs + waitMs * 0.9;
  // Where boards have many neighbours, most of a side asks for itself, and the possessor would read each name many times.
  const isWayIn = member.synapses.peers < context.capacity.sought || member.isPossessor();
  if (leader && isWayIn && member.hearsPossessor() && reign !== member.round.reign) leader.bringSide(edge);
  else assertOwnJoin(member, edge);
}

/** Acts on a member's beacon. True if its sender should hear where this device stands. */
function meetMember(member: Member, edge: Edge, beacon: Bytes): boolean {
  const { round, leader } = member;
  const reign = beacon.getAt(BeaconAt.Reign, "i32");
  const weight = beacon[BeaconAt.Weight];
  const waitMs = Math.min(beacon.getAt(BeaconAt.Wait, "u32"), INTERVAL_MS_MAX);
  const ahead = beacon.getAt(BeaconAt.Number, "u32") - round.number;
  let isBetter = true;
  if (!member.isMember) {
    if (leader && (edge.synapse.traits & Trait.Follower) === 0) leader.deferFounding(waitMs);
  } else if (reign === round.reign) {
    isBetter = ahead > 0;
    if (leader && ahead < 0) leader.offerPulse(edge);
    if (ahead === 0 && edge.slot >= 0) {
      if (beacon[BeaconAt.Flags] & BeaconFlag.Adopt) edge.tie = Tie.Child;
      else if (beacon[BeaconAt.Depth] + 1 < round.pulse[PulseAt.Depth])
        sendBeacon(member, edge, BeaconFlag.Answer | BeaconFlag.Adopt);
    }
  } else if (member.hearsPossessor()) {
    // It has its own round, so this one neither waits for it nor chases it.
    if (weight > 0 && (edge.flags & EdgeFlag.Active) === 0) {
      member.exchange.stopAwaiting(edge);
      edge.dueAtMs = round.startedAtMs + round.waitMs / 2;
    }
    if (!member.isOutweighed(weight, reign)) return edge.slot < 0;
  } else if (leader) {
    // A peer that has lost its possessor claims first, so that a side merges with its weight and its state.
    return false;
  }
  if (isBetter && weight > 0 && (beacon[BeaconAt.Flags] & BeaconFlag.ListsYou) === 0)
    askToJoin(member, edge, reign, weight, waitMs);
  return false;
}

/** Both miss the same pulse. This member's own asking tells the other so, and an answer would double the work. */
function isWaitingToo(member: Member, beacon: Bytes): boolean {
  const round = member.round;
  return member.askedAtMs > round.startedAtMs && sameBytes(beacon, BeaconAt.Reign, round.pulse, PulseAt.Reign, 8);
}

export function receiveBeacon(member: Member, edge: Edge, beacon: Bytes): boolean {
  if (beacon.length !== BEACON_BYTES || beacon[BeaconAt.Standing] > Standing.Member) return false;
  const standing = beacon[BeaconAt.Standing];
  const flags = beacon[BeaconAt.Flags];
  const digest = beacon.getAt(BeaconAt.Digest, "i32");
  compareRemovals(member, edge, digest);
  if (member.isMember) edge.flags |= EdgeFlag.Met;
  if (beacon.getAt(BeaconAt.Reign, "i32") !== member.round.reign)
    hasten(member, edge, beacon.getAt(BeaconAt.Wait, "u32"));
  // A neighbour is left in peace only once it has the same removals: they may call it in.
  if (standing === Standing.Out && digest === member.removals.digest) edge.tie = Tie.Out;
  else if (edge.tie === Tie.Out) edge.tie = Tie.None;
  let owesAnswer = (flags & BeaconFlag.Ask) !== 0;
  if (member.standing === Standing.Out) owesAnswer = true;
  else if (standing === Standing.Member)
    owesAnswer = meetMember(member, edge, beacon) || (owesAnswer && !isWaitingToo(member, beacon));
  else if (standing === Standing.Seeking && member.leader && member.isMember) {
    member.leader.offerPulse(edge);
    owesAnswer = true;
  }
  if (owesAnswer && (flags & BeaconFlag.Answer) === 0) sendBeacon(member, edge, BeaconFlag.Answer);
  return true;
}
