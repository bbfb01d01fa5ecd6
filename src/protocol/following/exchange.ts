// One round's replies at one member. They merge on the way up the tree, and the result comes down: with the pulse,
// three datagrams an edge. Only once the round is late does anything ask, repeat or use a spare synapse.
import type { Bytes } from "../base/bytes.js";
import type { MemberSet } from "../base/member-set.js";
import type { Platform } from "../base/platform.js";
import { isSaving } from "../base/platform.js";
import { isLossy, retryGapMs } from "../synapse/synapse.js";
import type { Edge } from "./edges.js";
import { EdgeFlag, Stage, Tie } from "./edges.js";
import type { Member } from "./member.js";
import { PulseAt, PulseFlag, RIDERS, sectionEnd, skipSections } from "./pulse-frame.js";
import { isOpenTo, ReplyAt, ReplyFlag, sendReply, takeRecords } from "./replies.js";
import { noteWork } from "./strain.js";

/** Beats after its last pulse from which a member asks all its neighbours for one. */
export const OVERDUE_BEATS = 1.25;
/** Retries slow down to this many a round: enough for 30% loss on every hop. */
export const TRIES_A_ROUND = 32;
const STRAINED_TRIES_A_ROUND = 5;
/** Unanswered retries after which a member replies without that child. It keeps trying all the same. */
const PATIENT_TRIES = 3;
/** By this share of the wait a round is late, and members share what they have, so that it is in everyone's view. */
const SHARING_WAITS = 0.6;
/** The same where boards are busy and links lose nothing, so that what is missing most likely lies in a queue. */
const PATIENT_WAITS = 0.7;
/** The same for one that only waits for the result. A spare synapse can then still fill its view. */
const RESULT_WAITS = 0.8;
/** About the time that a link takes to send a long datagram. */
const BUSY_GAP_MS = 2;
/** A longer reply is passed on by a poll at the same instant, when a board's heap no longer holds two copies of it. */
const LONG_REPLY_BYTES = 600;

/** Sets the clocks of the round that has just begun. */
export function startExchange(member: Member, parent: Edge | undefined): void {
  const { context, round, exchange, tripMs, waitMs } = member;
  const slackMs = Math.min(Math.max(waitMs / 50, 10), 200);
  const isPatient = round.hasFlag(PulseFlag.Strained) && !exchange.hasBadLink;
  const lateMs = tripMs * (isPatient || round.hasFlag(PulseFlag.Flood) ? 2 : 1.25) + slackMs;
  exchange.lateAtMs = context.nowMs + Math.min(lateMs, waitMs * (isPatient ? PATIENT_WAITS : SHARING_WAITS));
  exchange.viewAtMs = context.nowMs + Math.min(waitMs * 0.9, tripMs * 4 + 10000);
  exchange.parent = parent;
  exchange.echoMs = round.pulse.getAt(PulseAt.Clock, "u16") - context.nowMs;
  exchange.branchTripMs = 0;
  exchange.stage = Stage.Gathering;
  exchange.isMovable = false;
  exchange.isComplete = round.isComplete();
  exchange.isSettled = false;
  exchange.awaited = 0;
  exchange.active = [];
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
  const rareMs = waitMs / STRAINED_TRIES_A_ROUND;
  // A round that has cost this board much has cost its peer about the same.
  const workMs = ((member.context.busyMs - member.busyBeforeMs) * haste * haste) / 4;
  return Math.max(gapMs, member.exchange.isSparing ? rareMs * (1 + tries * (haste - 1)) : Math.min(workMs, rareMs));
}

export function schedule(member: Member, edge: Edge, triesARound: number): void {
  const context = member.context;
  const longestMs = member.waitMs / (member.exchange.isSparing && !isLossy(edge.synapse) ? 2 : 4);
  edge.dueAtMs = context.nowMs + Math.min(pauseBeforeRetry(member, edge, 0, edge.tries, triesARound), longestMs);
  if (context.nowMs >= member.exchange.lateAtMs) member.remind(edge.dueAtMs);
}

/** True if a retry over this edge is due. The caller then sends it, and calls `retried`. */
export function isRetryDue(member: Member, edge: Edge): boolean {
  if (!member.hasReached(edge.dueAtMs)) return false;
  if (edge.tries >= PATIENT_TRIES) member.exchange.stopAwaiting(edge);
  return true;
}

export function retried(member: Member, edge: Edge, triesARound: number): void {
  schedule(member, edge, triesARound);
  edge.tries++;
}

function isLinkBusy(platform: Platform): boolean | undefined {
  return platform.isBusy && platform.isBusy();
}

/** A reply that repeats or answers one. It would only queue behind a busy link or a save, and the two ends will try again. */
function replyAgain(member: Member, edge: Edge, asks: boolean): void {
  const platform = member.context.platform;
  if (!isLinkBusy(platform) && !isSaving(platform)) sendReply(member, edge, asks);
}

/**
 * Having reported, a member is not late until its result is. That is larger than the pulse, and among busy boards it can
 * take several trips, so the last round is the guide. If the report is lost, the parent asks for it.
 */
function awaitResult(member: Member, parent: Edge): void {
  const { exchange, round } = member;
  parent.dueAtMs = Math.max(2 * exchange.lateAtMs - round.startedAtMs, round.startedAtMs + exchange.tookMs * 1.25);
  exchange.lateAtMs = Math.min(parent.dueAtMs, round.startedAtMs + member.waitMs * RESULT_WAITS);
}

function holdUp(member: Member, forMs: number): void {
  member.exchange.heldUntilMs = member.context.nowMs + forMs;
  member.remind(member.exchange.heldUntilMs);
}

/** Sends an active edge a reply, if there is news for it. True if it is owed nothing more in this round. */
function push(member: Member, edge: Edge): boolean {
  const { exchange, context } = member;
  const { flags } = edge;
  const isFirst = (flags & EdgeFlag.Replied) === 0;
  // A child repeats its reply until it gets one back, so a first and complete one needs no answer.
  const isResult = isFirst && exchange.isComplete && edge.tie >= Tie.Child;
  if (!isResult) {
    if (!lacks(edge, flags & EdgeFlag.ToldFinal ? exchange.passed : member.roster.members)) return true;
    if (!isOpenTo(exchange, edge)) return false;
    // Were each piece of news passed on as it came, a late round would cost the square of its members.
    const isTooSoon = edge.toldNews === exchange.news || (!exchange.isComplete && context.nowMs < edge.dueAtMs);
    if (flags & EdgeFlag.ToldFinal && isTooSoon) return false;
  }
  if (isLinkBusy(context.platform)) {
    holdUp(member, BUSY_GAP_MS);
    return false;
  }
  if (isResult) {
    sendReply(member, edge, false);
    edge.knownLow = -1;
    edge.knownHigh = -1;
    return true;
  }
  const isReport = isFirst && edge === exchange.parent && context.nowMs < exchange.lateAtMs;
  sendReply(member, edge, !isReport);
  if (isReport && !isLossy(edge.synapse)) awaitResult(member, edge);
  else schedule(member, edge, TRIES_A_ROUND);
  return false;
}

/** Passes on whatever has become ready to pass on. */
export function advance(member: Member): void {
  const { exchange, round, context } = member;
  const isComplete = exchange.isComplete;
  exchange.heldUntilMs = Infinity;
  if (isComplete) exchange.stage = Stage.Sharing;
  else if (exchange.stage === Stage.Gathering) {
    if (exchange.awaited > 0) return;
    exchange.stage = exchange.parent ? Stage.Reporting : Stage.Sharing;
  }
  exchange.isSettled = isComplete;
  // The child that replied last has the longest branch, so it gets the result first.
  const active = exchange.active;
  for (let i = active.length; i > 0;) if (!push(member, active[--i])) exchange.isSettled = false;
  if (!isComplete || round.hasReceipt) return;
  round.hasReceipt = true;
  exchange.tookMs = context.nowMs - round.startedAtMs;
  if (member.leader) member.leader.finishRound();
  context.observer.receipt(member.owner);
  closeView(member);
}

/** When the next pulse is overdue, or at the possessor, due. */
export function restUntilMs(member: Member): number {
  return Math.min(member.round.startedAtMs + member.beatMs * OVERDUE_BEATS, member.pulseAtMs);
}

/** After a frame of the round: the next poll is due when it is late, unless it is settled. */
export function setAlarm(member: Member): void {
  const exchange = member.exchange;
  member.context.setAlarm(
    member.alarm,
    Math.min(exchange.heldUntilMs, exchange.isSettled ? restUntilMs(member) : exchange.lateAtMs),
  );
}

/** Repeats the reply to a neighbour that has not confirmed it. */
function repeatReply(member: Member, edge: Edge): void {
  const exchange = member.exchange;
  if (!isOpenTo(exchange, edge) || !lacks(edge, exchange.passed) || !isRetryDue(member, edge)) return;
  replyAgain(member, edge, true);
  retried(member, edge, TRIES_A_ROUND);
}

export function pollExchange(member: Member): void {
  const { context, exchange, round, leader, waitMs } = member;
  if (exchange.heldUntilMs < Infinity) advance(member);
  if (exchange.isSettled || !member.hasReached(exchange.lateAtMs)) return;
  if (member.hasReached(exchange.viewAtMs)) closeView(member);
  noteWork(member);
  // Retries last the whole round, and a little longer in case the next pulse is delayed.
  if (context.nowMs > round.startedAtMs + waitMs * OVERDUE_BEATS) return;
  // By then every branch has had the time to report, so one that has not is cut off.
  const sharingMs = Math.min((exchange.lateAtMs - round.startedAtMs) * 3 + 50, waitMs * SHARING_WAITS);
  if (exchange.stage !== Stage.Sharing && member.hasReached(round.startedAtMs + sharingMs))
    exchange.stage = Stage.Sharing;
  if (!isSaving(context.platform) && member.hasReached(context.quietAtMs))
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
  const mustAnswer = (edge.flags & EdgeFlag.SentPulse) === 0 && edge !== member.exchange.parent;
  edge.flags |= EdgeFlag.HasPulse;
  // It would be nearer the possessor by way of this member. Whoever brings it the next pulse first keeps it.
  if (member.leader && pulse[PulseAt.Depth] > member.round.pulse[PulseAt.Depth] + 1) edge.tie = Tie.Child;
  member.exchange.stopAwaiting(edge);
  if (isRetry) {
    member.exchange.activate(edge);
    replyAgain(member, edge, false);
    schedule(member, edge, TRIES_A_ROUND);
  } else if (mustAnswer) sendReply(member, edge, false);
  advance(member);
  setAlarm(member);
}

/** Notes what a reply says about the edge that it came over. */
function noteEdge(member: Member, edge: Edge, frame: Bytes): void {
  const flags = frame[ReplyAt.Flags];
  const exchange = member.exchange;
  // What a peer says of itself replaces a result that was taken as delivered: asking shows that it was not.
  if (flags & ReplyFlag.Ask) {
    edge.knownLow = 0;
    edge.knownHigh = 0;
  }
  edge.knownLow |= frame.getAt(ReplyAt.Heard, "i32");
  edge.knownHigh |= frame.getAt(ReplyAt.Heard + 4, "i32");
  edge.tries = 0;
  edge.flags |= EdgeFlag.HasPulse;
  if (flags & (ReplyFlag.ToParent | ReplyFlag.Ask)) exchange.activate(edge);
  if ((flags & (ReplyFlag.ToParent | ReplyFlag.Final)) !== ReplyFlag.ToParent) exchange.stopAwaiting(edge);
  if (flags & ReplyFlag.ToParent) edge.tie = flags & ReplyFlag.Movable ? Tie.MovableChild : Tie.Child;
  else if (edge === member.exchange.parent) {
    if (flags & ReplyFlag.Final) {
      exchange.stage = Stage.Sharing;
      exchange.lateAtMs = Math.min(exchange.lateAtMs, member.context.nowMs);
    }
    edge.synapse.rttMs = frame.getAt(ReplyAt.Trip, "u16") || edge.synapse.rttMs;
  }
}

export function receiveReply(member: Member, edge: Edge, frame: Bytes): boolean {
  const { round, leader, groups, floors } = member;
  const isBare = frame.length >= ReplyAt.Cargo + RIDERS && frame.getAt(ReplyAt.Cargo, "u16") === 0;
  const recordsAt = isBare ? ReplyAt.Cargo + RIDERS : skipSections(frame, ReplyAt.Cargo, RIDERS);
  if (recordsAt < 0) return false;
  if (!member.isMember || frame.getAt(ReplyAt.Reign, "i32") !== round.reign || edge.slot < 0) return true;
  const number = frame.getAt(ReplyAt.Number, "u32");
  if (leader && frame[ReplyAt.Flags] & ReplyFlag.ToParent) leader.hearChild(edge, frame);
  if (leader && number < round.number) leader.hearLate(edge, frame);
  if (number !== round.number) return true;
  if (!takeRecords(member, edge, frame, recordsAt)) return false;
  if (!isBare) {
    const floorsAt = sectionEnd(frame, ReplyAt.Cargo);
    if (groups && floorsAt > ReplyAt.Cargo + 1) groups.mergeReply(frame.slice(ReplyAt.Cargo + 1, floorsAt));
    if (floors && recordsAt > floorsAt + 1) floors.mergeReply(frame.slice(floorsAt + 1, recordsAt));
  }
  noteEdge(member, edge, frame);
  const sentBefore = edge.synapse.sent;
  if (leader && frame.length > LONG_REPLY_BYTES && member.exchange.branchTripMs > 0) holdUp(member, 0);
  else advance(member);
  if (frame[ReplyAt.Flags] & ReplyFlag.Ask && edge.synapse.sent === sentBefore) replyAgain(member, edge, false);
  if (member.exchange.isComplete || member.context.nowMs >= member.exchange.lateAtMs) setAlarm(member);
  return true;
}
