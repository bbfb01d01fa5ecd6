// One round's replies at one member. They merge on the way up the tree, and the result comes down: with the pulse,
// three datagrams an edge. Only once the round is late does anything ask, repeat or use a spare synapse.
import type { Bytes } from "../base/bytes.js";
import type { MemberSet } from "../base/member-set.js";
import { isLossy, retryGapMs } from "../synapse/synapse.js";
import type { Edge } from "./edges.js";
import { EdgeFlag, Stage, Tie } from "./edges.js";
import type { Member } from "./member.js";
import { PulseAt, PulseFlag, RIDERS, sectionEnd, skipSections } from "./pulse-frame.js";
import { isOpenTo, ReplyAt, ReplyFlag, sendReply, takeRecords } from "./replies.js";

/** Beats after its last pulse from which a member asks all its neighbours for one. */
export const OVERDUE_BEATS = 1.25;
/** Retries slow down to this many a round: enough for 30% loss on every hop. */
export const TRIES_A_ROUND = 32;
const STRAINED_TRIES_A_ROUND = 5;
/** Unanswered retries after which a member replies without that child. It keeps trying all the same. */
const PATIENT_TRIES = 3;
/** By this share of the wait a round is late, and members share what they have, so that it is in everyone's view. */
const SHARING_WAITS = 0.6;
/** About the time that a link takes to send a long datagram. */
const BUSY_GAP_MS = 2;
/** A longer reply is passed on by a poll at the same instant, when a board's heap no longer holds two copies of it. */
const LONG_REPLY_BYTES = 600;

/** Sets the clocks of the round that has just begun. */
export function startExchange(member: Member, parent: Edge | undefined): void {
  const { context, round, exchange, tripMs, waitMs } = member;
  const slackMs = Math.min(Math.max(waitMs / 50, 10), 200);
  const lateMs = tripMs * (round.hasFlag(PulseFlag.Flood) ? 2 : 1.25) + slackMs;
  exchange.lateAtMs = context.nowMs + Math.min(lateMs, waitMs * SHARING_WAITS);
  exchange.viewAtMs = context.nowMs + Math.min(waitMs * 0.9, tripMs * 4 + 10000);
  exchange.parent = parent;
  exchange.echoMs = round.pulse.getAt(PulseAt.Clock, "u16") - context.nowMs;
  exchange.branchTripMs = 0;
  exchange.stage = Stage.Gathering;
  exchange.isMovable = false;
}

/** Reports the view, unless that is done. */
export function closeView(member: Member): void {
  if (member.exchange.viewAtMs === Infinity) return;
  member.exchange.viewAtMs = Infinity;
  member.context.observer.view(member.owner);
}

/** True if the peer is not known to have heard all of `members`. */
function lacks(edge: Edge, members: MemberSet): boolean {
  return ((members.low & ~edge.knownLow) | (members.high & ~edge.knownHigh)) !== 0;
}

/**
 * The pause before retry number `tries`. Silence on a link that loses nothing is more likely a busy peer than a lost
 * datagram, so retries then thin out fast. Where time is short they are rare from the first.
 */
export function pauseBeforeRetry(
  member: Member,
  edge: Edge,
  tripMs: number,
  tries: number,
  triesARound: number,
): number {
  const waitMs = member.waitMs;
  const haste = isLossy(edge.synapse) ? 1 : 2;
  const gapMs = retryGapMs(edge.synapse.rttMs + tripMs, tries * haste, (waitMs / triesARound) * haste);
  return member.exchange.strainedRounds > 0 ? Math.max(gapMs, waitMs / STRAINED_TRIES_A_ROUND) : gapMs;
}

export function schedule(member: Member, edge: Edge, triesARound: number): void {
  const context = member.context;
  edge.dueAtMs =
    context.nowMs + Math.min(pauseBeforeRetry(member, edge, 0, edge.tries, triesARound), member.waitMs / 4);
  if (context.nowMs >= member.exchange.lateAtMs) context.wake(edge.dueAtMs);
}

/** True if a retry over this edge is due. The caller then sends it, and calls `retried`. */
export function isRetryDue(member: Member, edge: Edge): boolean {
  if (!member.context.isDue(edge.dueAtMs)) return false;
  if (edge.tries >= PATIENT_TRIES) edge.flags &= ~EdgeFlag.Awaited;
  return true;
}

export function retried(member: Member, edge: Edge, triesARound: number): void {
  schedule(member, edge, triesARound);
  edge.tries++;
}

/** Sends an active edge a reply, if there is news for it. */
function push(member: Member, edge: Edge): void {
  const { exchange, round, context } = member;
  const isFinalTold = edge.flags & EdgeFlag.ToldFinal;
  if ((isFinalTold && edge.toldNews === exchange.news) || !isOpenTo(exchange, edge)) return;
  if (!lacks(edge, isFinalTold ? exchange.passed : member.roster.members)) return;
  // Were each piece of news passed on as it came, a late round would cost the square of its members.
  if (isFinalTold && !round.isComplete() && context.nowMs < edge.dueAtMs) return;
  if (context.platform.isBusy && context.platform.isBusy()) {
    exchange.isHeldUp = true;
    return context.wake(context.nowMs + BUSY_GAP_MS);
  }
  const isFirst = (edge.flags & EdgeFlag.Replied) === 0;
  // A child repeats its reply until it gets one back, so a first and complete one needs no answer.
  if (isFirst && edge.tie >= Tie.Child && round.isComplete()) {
    sendReply(member, edge, false);
    edge.knownLow = round.heard.low;
    edge.knownHigh = round.heard.high;
  } else if (isFirst && edge === exchange.parent && context.nowMs < exchange.lateAtMs) {
    sendReply(member, edge, false);
    // The result is larger than the pulse, and slower. If this reply is lost, the parent asks for it.
    edge.dueAtMs = isLossy(edge.synapse)
      ? context.nowMs + edge.synapse.rttMs
      : 2 * exchange.lateAtMs - round.startedAtMs;
  } else {
    sendReply(member, edge, true);
    schedule(member, edge, TRIES_A_ROUND);
  }
}

/** Passes on whatever has become ready to pass on. */
export function advance(member: Member): void {
  const { exchange, round, context } = member;
  const isComplete = round.isComplete();
  if (exchange.stage === Stage.Gathering) {
    exchange.stage = Stage.Reporting;
    if (member.leader)
      for (const edge of exchange.edges) if (edge.flags & EdgeFlag.Awaited) exchange.stage = Stage.Gathering;
  }
  if (isComplete || (exchange.stage === Stage.Reporting && !exchange.parent)) exchange.stage = Stage.Sharing;
  exchange.isHeldUp = false;
  exchange.isSettled = isComplete;
  if (exchange.stage !== Stage.Gathering)
    for (const edge of exchange.edges) {
      if ((edge.flags & EdgeFlag.Active) === 0) continue;
      push(member, edge);
      if (isComplete && lacks(edge, exchange.passed)) exchange.isSettled = false;
    }
  if (!isComplete || round.hasReceipt) return;
  round.hasReceipt = true;
  if (member.leader) member.leader.finishRound();
  context.observer.receipt(member.owner);
  closeView(member);
}

/** After a frame of the round: the next poll is due when it is late, or if it is settled, when a pulse is overdue. */
export function setAlarm(member: Member): void {
  const exchange = member.exchange;
  const overdueAtMs = member.round.startedAtMs + member.beatMs * OVERDUE_BEATS;
  member.context.setAlarm(member.alarm, exchange.isSettled ? overdueAtMs : exchange.lateAtMs);
}

/** Repeats the reply to a neighbour that has not confirmed it. */
function repeatReply(member: Member, edge: Edge): void {
  const exchange = member.exchange;
  if (!isOpenTo(exchange, edge) || !lacks(edge, exchange.passed) || !isRetryDue(member, edge)) return;
  sendReply(member, edge, true);
  retried(member, edge, TRIES_A_ROUND);
}

export function pollExchange(member: Member): void {
  const { context, exchange, round, leader, waitMs } = member;
  if (exchange.isHeldUp) advance(member);
  if (exchange.isSettled || context.nowMs < exchange.lateAtMs) return;
  if (context.isDue(exchange.viewAtMs)) closeView(member);
  // Retries last the whole round, and a little longer in case the next pulse is delayed.
  if (context.nowMs > round.startedAtMs + waitMs * OVERDUE_BEATS) return;
  // By then every branch has had the time to report, so one that has not is cut off.
  const sharingMs = Math.min((exchange.lateAtMs - round.startedAtMs) * 3 + 50, waitMs * SHARING_WAITS);
  if (exchange.stage !== Stage.Sharing && context.isDue(round.startedAtMs + sharingMs)) exchange.stage = Stage.Sharing;
  for (const edge of exchange.edges) {
    if (edge.flags & EdgeFlag.Active) repeatReply(member, edge);
    else if (leader) leader.chase(edge);
  }
  advance(member);
}

/** A neighbour sent the pulse that this member has already. */
export function receiveDuplicate(member: Member, edge: Edge, pulse: Bytes): void {
  if (edge.slot < 0) return;
  const isRetry = pulse[PulseAt.Flags] & PulseFlag.Retry;
  // In a flood two copies cross, and each tells the other's sender not to wait.
  const mustAnswer = isRetry || ((edge.flags & EdgeFlag.SentPulse) === 0 && edge !== member.exchange.parent);
  edge.flags = (edge.flags & ~EdgeFlag.Awaited) | EdgeFlag.HasPulse | (isRetry ? EdgeFlag.Active : 0);
  if (mustAnswer) sendReply(member, edge, false);
  if (isRetry) schedule(member, edge, TRIES_A_ROUND);
  advance(member);
  setAlarm(member);
}

/** Notes what a reply says about the edge that it came over. */
function noteEdge(member: Member, edge: Edge, frame: Bytes): void {
  const flags = frame[ReplyAt.Flags];
  // What a peer says of itself replaces a result that was taken as delivered: asking shows that it was not.
  const keep = flags & ReplyFlag.Ask ? 0 : -1;
  edge.knownLow = (edge.knownLow & keep) | frame.getAt(ReplyAt.Heard, "i32");
  edge.knownHigh = (edge.knownHigh & keep) | frame.getAt(ReplyAt.Heard + 4, "i32");
  edge.tries = 0;
  edge.flags |= flags & (ReplyFlag.ToParent | ReplyFlag.Ask) ? EdgeFlag.HasPulse | EdgeFlag.Active : EdgeFlag.HasPulse;
  if ((flags & (ReplyFlag.ToParent | ReplyFlag.Final)) !== ReplyFlag.ToParent) edge.flags &= ~EdgeFlag.Awaited;
  if (flags & ReplyFlag.ToParent) edge.tie = flags & ReplyFlag.Movable ? Tie.MovableChild : Tie.Child;
  else if (edge === member.exchange.parent) {
    if (flags & ReplyFlag.Final) member.exchange.stage = Stage.Sharing;
    edge.synapse.rttMs = frame.getAt(ReplyAt.Trip, "u16") || edge.synapse.rttMs;
  }
}

export function receiveReply(member: Member, edge: Edge, frame: Bytes): boolean {
  const { round, leader, groups, floors } = member;
  const recordsAt = skipSections(frame, ReplyAt.Cargo, RIDERS);
  if (recordsAt < 0) return false;
  if (!member.isMember || frame.getAt(ReplyAt.Reign, "i32") !== round.reign || edge.slot < 0) return true;
  const number = frame.getAt(ReplyAt.Number, "u32");
  if (leader && frame[ReplyAt.Flags] & ReplyFlag.ToParent) leader.hearChild(edge, frame);
  if (leader && number < round.number) leader.hearLate(edge, frame);
  if (number !== round.number) return true;
  if (!takeRecords(member, edge, frame, recordsAt)) return false;
  if (recordsAt > ReplyAt.Cargo + RIDERS) {
    const floorsAt = sectionEnd(frame, ReplyAt.Cargo);
    if (groups && floorsAt > ReplyAt.Cargo + 1) groups.mergeReply(frame.slice(ReplyAt.Cargo + 1, floorsAt));
    if (floors && recordsAt > floorsAt + 1) floors.mergeReply(frame.slice(floorsAt + 1, recordsAt));
  }
  noteEdge(member, edge, frame);
  const sentBefore = edge.synapse.sent;
  if (leader && frame.length > LONG_REPLY_BYTES && member.exchange.branchTripMs > 0) {
    member.exchange.isHeldUp = true;
    member.context.wakeNow();
  } else advance(member);
  if (frame[ReplyAt.Flags] & ReplyFlag.Ask && edge.synapse.sent === sentBefore) sendReply(member, edge, false);
  setAlarm(member);
  return true;
}
