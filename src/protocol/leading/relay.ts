// Passing the pulse down the tree, and learning the tree from the replies.
import type { Bytes } from "../base/bytes.js";
import { BODY_AT, clockStamp, Frame, newFrame } from "../base/frames.js";
import { noMembers, readMemberSet } from "../base/member-set.js";
import type { MemberSet } from "../base/member-set.js";
import { sendBeacon } from "../following/beacons.js";
import type { Edge } from "../following/edges.js";
import { EdgeFlag, Stage, Tie } from "../following/edges.js";
import { isRetryDue, retried, TRIES_A_ROUND } from "../following/exchange.js";
import type { Member } from "../following/member.js";
import { Note, NOTE_BYTES } from "../following/notes.js";
import { PulseAt, PulseFlag } from "../following/pulse-frame.js";
import { ReplyAt, ReplyFlag } from "../following/replies.js";
import { askFrame, sampleRoundTrip, sendFrame, Trait } from "../synapse/synapse.js";
import type { Lead } from "./lead.js";

/** A member that has missed rounds already is probably dead, and gets fewer retries. */
const TRIES_A_ROUND_IF_SILENT = 8;
/** A reply to a round older than this shows life only in its sender. */
const LATE_ROUNDS_MAX = 2;
const ALIVE_SET_AT = BODY_AT + 4;
const ALIVE_BYTES = ALIVE_SET_AT + 8;

/** Puts in what is this member's own, and true only at this moment. */
function signPulse(member: Member): void {
  const pulse = member.round.pulse;
  pulse[PulseAt.Flags] &= ~PulseFlag.Retry;
  pulse.setAt(PulseAt.Digest, "i32", member.removals.digest);
  pulse.setAt(PulseAt.Clock, "u16", clockStamp(member.context.nowMs));
}

export function sendPulse(member: Member, edge: Edge, isRetry: boolean): void {
  const pulse = member.round.pulse;
  signPulse(member);
  if (isRetry) {
    pulse[PulseAt.Flags] |= PulseFlag.Retry;
    pulse[PulseAt.Weight] = member.weight();
  }
  edge.flags |= EdgeFlag.SentPulse;
  askFrame(member.context, edge.synapse, pulse);
}

/** Followers say what they are in each flood, and every change of roster brings one. */
export function noteFollowers(lead: Lead): void {
  const { round, exchange } = lead.member;
  if (!round.hasFlag(PulseFlag.Flood)) return;
  const notes = round.notes;
  lead.followers.subtract(round.heard);
  for (let at = 0; at < notes.length; at += NOTE_BYTES)
    if (notes[at + 1] === Note.Follower) lead.followers.add(notes[at]);
  for (const edge of exchange.edges)
    if (edge.slot >= 0 && edge.synapse.traits & Trait.Follower) lead.followers.add(edge.slot);
}

export function relayTo(lead: Lead, edge: Edge, wasMet: boolean): void {
  const member = lead.member;
  const { exchange, round } = member;
  if (edge.slot < 0) {
    // One that has yet to answer the last is more likely busy than deaf.
    if (edge.tie !== Tie.Out && !wasMet && member.context.nowMs < edge.synapse.askedAtMs + 1.5 * member.waitMs)
      sendBeacon(member, edge, 0);
    return;
  }
  const isChild = edge.tie >= Tie.Child;
  if (isChild || round.hasFlag(PulseFlag.Flood)) {
    // It is a child again once it replies as one.
    if (isChild) {
      edge.tie = Tie.None;
      if (edge.synapse.rttMs > exchange.branchTripMs) exchange.branchTripMs = edge.synapse.rttMs;
    }
    edge.flags = EdgeFlag.Awaited | EdgeFlag.SentPulse;
    if (exchange.awaited++ === 0) signPulse(member);
    askFrame(member.context, edge.synapse, round.pulse);
  }
  // A peer whose reply came by way of the parent lies outside this member's own branch.
  const parent = exchange.parent;
  if (
    parent &&
    !exchange.isMovable &&
    lead.via[edge.slot] === parent.synapse.index + 1 &&
    !lead.followers.has(edge.slot)
  )
    exchange.isMovable = true;
}

/** In a late round: repeats the pulse to a neighbour that is missing, and in the end offers it over a spare synapse. */
export function chase(lead: Lead, edge: Edge): void {
  const member = lead.member;
  if (!member.round.hasReceipt) lead.wasLate = true;
  if (edge.slot < 0 || member.round.heard.has(edge.slot)) {
    return member.exchange.stopAwaiting(edge);
  }
  const isUnanswered = (edge.flags & (EdgeFlag.SentPulse | EdgeFlag.HasPulse)) === EdgeFlag.SentPulse;
  const silence = member.roster.silence[edge.slot];
  // Where time is short, a member that is missing is most likely busy, and a second way to it would add to its work.
  const maySpare = member.exchange.stage === Stage.Sharing && (!member.exchange.isSparing || silence > 0);
  if (!(isUnanswered || maySpare) || !isRetryDue(member, edge)) return;
  if (!isUnanswered && silence === 0) {
    // Each answer has all the records, and the first may well complete the round.
    if (!member.hasReached(member.exchange.spareAtMs)) return;
    member.exchange.spareAtMs = member.context.nowMs + member.tripMs / 2;
  }
  sendPulse(member, edge, true);
  retried(member, edge, silence > 1 ? TRIES_A_ROUND_IF_SILENT : TRIES_A_ROUND);
}

/** Gives the pulse at once to a member that lacks it, while it is fresh: a stale one would hide the possessor's death. */
export function offerPulse(member: Member, edge: Edge): void {
  if (edge.slot >= 0 && member.context.nowMs < member.round.startedAtMs + member.waitMs) sendPulse(member, edge, true);
}

/** A late reply measures the branch as well as one in time, and when the fleet is overloaded there is no other kind. */
export function hearChild(member: Member, edge: Edge, reply: Bytes): void {
  const exchange = member.exchange;
  const synapse = edge.synapse;
  const sampleMs = (clockStamp(member.context.nowMs) - reply.getAt(ReplyAt.Echo, "u16")) & 0xffff;
  // Rounding can put a very short trip below zero.
  sampleRoundTrip(synapse, sampleMs < 0x8000 ? sampleMs : 0);
  const tripMs = reply.getAt(ReplyAt.Trip, "u16") + synapse.rttMs;
  if (tripMs > exchange.branchTripMs) exchange.branchTripMs = tripMs;
  const flags = reply[ReplyAt.Flags];
  if (flags < ReplyFlag.Strained) return;
  if (flags & ReplyFlag.Crowded) exchange.isCrowded = true;
  if (flags & ReplyFlag.Strained) {
    // Word that comes after this member's own reply goes up with the next. Were all word kept so, it would linger a round a hop.
    const rounds = exchange.parent && (exchange.parent.flags & EdgeFlag.Replied) === 0 ? 1 : 2;
    exchange.strainedRounds = Math.max(exchange.strainedRounds, rounds);
    exchange.isSparing = true;
  }
}

/** A late reply counts towards no receipt, but shows that its senders live. */
export function hearLate(lead: Lead, edge: Edge, reply: Bytes): void {
  const { round, roster } = lead.member;
  const number = reply.getAt(ReplyAt.Number, "u32");
  const isRecent = number >= round.number - LATE_ROUNDS_MAX && number >= roster.sinceRound;
  const alive =
    isRecent && reply[ReplyAt.Flags] & ReplyFlag.ToParent ? readMemberSet(reply, ReplyAt.Carried) : noMembers();
  alive.add(edge.slot);
  // A child that is late is a child still. Without this it would have to ask for each pulse, which makes it later.
  if (
    isRecent &&
    reply[ReplyAt.Flags] & ReplyFlag.ToParent &&
    (edge.flags & (EdgeFlag.SentPulse | EdgeFlag.HasPulse)) === 0
  )
    sendPulse(lead.member, edge, false);
  passAlive(lead, alive);
}

function passAlive(lead: Lead, alive: MemberSet): void {
  const member = lead.member;
  const parent = member.exchange.parent;
  if (member.round.hasReceipt || lead.late.covers(alive)) return;
  lead.late.unite(alive);
  if (!parent) return;
  const frame = newFrame(member, Frame.Alive, ALIVE_BYTES);
  frame.setAt(BODY_AT, "i32", member.roster.stamp ^ member.round.reign);
  lead.late.write(frame, ALIVE_SET_AT);
  sendFrame(member.context, parent.synapse, frame);
}

export function receiveAlive(lead: Lead, frame: Bytes): boolean {
  const member = lead.member;
  if (frame.length !== ALIVE_BYTES) return false;
  if (member.isMember && frame.getAt(BODY_AT, "i32") === (member.roster.stamp ^ member.round.reign))
    passAlive(lead, readMemberSet(frame, ALIVE_SET_AT));
  return true;
}
