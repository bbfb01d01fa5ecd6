// One round at one member. The pulse goes down the tree, replies merge on the way up, and the result comes down:
// three datagrams an edge. Only once the round is late does anything ask, repeat or use a spare synapse.
import type { Bytes } from "../base/bytes.js";
import { clockStamp } from "../base/frames.js";
import { MEMBERS_MAX } from "../base/limits.js";
import { MemberSet } from "../base/member-set.js";
import type { Subscription } from "../subscription.js";
import type { Synapse } from "../synapse/synapse.js";
import { askFrame, Need, retryGapMs } from "../synapse/synapse.js";
import { EDGE_BYTES, EdgeAt, EdgeFlag, Edges, EdgeTie } from "../following/edges.js";
import { PulseAt, PulseFlag } from "../following/pulse-frame.js";
import { sendReply } from "../following/replies.js";

/** Unanswered retries after which a member replies without that child. It keeps trying all the same. */
const PATIENT_TRIES = 3;
/** Retries slow down to this many a round: enough for 30% loss on every hop. */
const TRIES_A_ROUND = 32;
/** A member that has missed rounds already is probably dead, and gets fewer. */
const TRIES_A_ROUND_IF_SILENT = 8;
/** About the time that a link takes to send a long datagram. */
const BUSY_GAP_MS = 2;

/** How far a round has come at this member. Each stage opens more edges to replies. */
export const enum Stage {
  /** It waits for its children. */
  Gathering,
  /** It tells its parent. */
  Reporting,
  /** It tells everyone. */
  Sharing,
}

/** @packed */
export class Relay {
  readonly edges: Edges;
  /** For each slot, one more than the index of the synapse that its reply first came over: the way back to it. */
  readonly via: Bytes;
  /** Members whose replies to earlier rounds came in during this one. */
  readonly late = new MemberSet(0, 0);
  parent: Synapse | undefined = undefined;
  /** What to add to this device's clock to echo its parent's. */
  echoMs = 0;
  /** The longest round trip down this member's branch. */
  branchTripMs = 0;
  stage = Stage.Sharing;
  lateAtMs = Infinity;
  /** The round was incomplete when it became late, so the tree may be out of date. */
  wasLate = false;
  /** When the view is due; `Infinity` once it is reported. */
  viewAtMs = Infinity;
  hasReceipt = false;
  /** Some neighbour may still be owed a reply, which the next poll sends. */
  isHeldUp = false;

  constructor(private readonly subscription: Subscription) {
    const context = subscription.context;
    this.edges = new Edges(context.platform, context.capacity.synapses);
    this.via = context.platform.alloc(MEMBERS_MAX);
  }

  /** Sets the clocks of the round that has just begun. */
  reset(parent: Synapse | undefined): void {
    const { context, round } = this.subscription;
    const isFlood = (round.pulse[PulseAt.Flags] & PulseFlag.Flood) !== 0;
    const tripMs = this.subscription.tripMs();
    const slackMs = Math.min(Math.max(round.waitMs / 50, 10), 200);
    this.lateAtMs = context.nowMs + Math.min(tripMs * (isFlood ? 2 : 1.25) + slackMs, round.waitMs * 0.6);
    this.viewAtMs = context.nowMs + Math.min(round.waitMs * 0.9, tripMs * 4 + 10000);
    this.parent = parent;
    this.echoMs = round.pulse.getAt(PulseAt.Clock, "u16") - context.nowMs;
    this.branchTripMs = 0;
    this.stage = Stage.Gathering;
    this.wasLate = false;
    this.hasReceipt = false;
    this.late.assign(0, 0);
  }

  /** Relays the pulse, and replies if there is nobody to wait for. */
  begin(): void {
    const { context, round, synapses } = this.subscription;
    const rows = this.edges.rows;
    const parent = this.parent;
    const isFlood = (round.pulse[PulseAt.Flags] & PulseFlag.Flood) !== 0;
    for (const synapse of synapses.table) {
      if (synapse.peerId === 0) continue;
      const at = synapse.index * EDGE_BYTES;
      rows.fillAt(at, EdgeAt.Ties, 0);
      if (synapse === parent) {
        rows[at + EdgeAt.Flags] = EdgeFlag.HasPulse | EdgeFlag.Active;
        rows[at + EdgeAt.Ties] = 0;
      } else if (rows[at + EdgeAt.Slot] !== 0 && (isFlood || (rows[at + EdgeAt.Ties] & EdgeTie.Child) !== 0)) {
        rows[at + EdgeAt.Flags] = EdgeFlag.Awaited;
        // It is a child again once it replies as one.
        rows[at + EdgeAt.Ties] &= ~EdgeTie.Child;
        sendPulse(this.subscription, synapse, false);
      }
    }
    this.advance();
    context.wake(this.lateAtMs);
  }

  /** Reports the view, unless that is done. */
  closeView(): void {
    if (this.viewAtMs === Infinity) return;
    this.viewAtMs = Infinity;
    this.subscription.context.observer.view(this.subscription);
  }

  /** Passes on whatever has become ready to pass on. */
  advance(): void {
    const subscription = this.subscription;
    const rows = this.edges.rows;
    const table = subscription.synapses.table;
    const isComplete = subscription.round.isComplete();
    if (this.stage === Stage.Gathering && !awaitsAny(rows)) this.stage = Stage.Reporting;
    if (isComplete || (this.stage === Stage.Reporting && !this.parent)) this.stage = Stage.Sharing;
    this.isHeldUp = false;
    if (this.stage !== Stage.Gathering)
      for (const synapse of table) {
        const flags = rows[synapse.index * EDGE_BYTES + EdgeAt.Flags];
        if ((flags & EdgeFlag.Active) !== 0) push(subscription, synapse, flags);
      }
    if (!isComplete || this.hasReceipt) return;
    this.hasReceipt = true;
    subscription.context.observer.receipt(subscription);
    this.closeView();
  }

  poll(): void {
    const subscription = this.subscription;
    const context = subscription.context;
    if (this.isHeldUp) this.advance();
    if (context.isDue(this.viewAtMs)) this.closeView();
    if (!context.isDue(this.lateAtMs)) return;
    const round = subscription.round;
    // Retries last the whole round, and a little longer in case the next pulse is delayed.
    if (context.nowMs > round.startedAtMs + round.waitMs * 1.25) return;
    if (!this.hasReceipt) this.wasLate = true;
    // By then every branch has had the time to report, so one that has not is cut off.
    if (this.stage !== Stage.Sharing && context.isDue(this.lateAtMs + (this.lateAtMs - round.startedAtMs) * 2 + 50))
      this.stage = Stage.Sharing;
    for (const synapse of subscription.synapses.table) if (synapse.peerId !== 0) retry(subscription, synapse);
    this.advance();
  }

  needOf(synapse: Synapse): Need {
    const edges = this.edges;
    const subscription = this.subscription;
    const index = synapse.index;
    if (edges.hasTie(index, EdgeTie.Out)) return Need.Spare;
    if (synapse === this.parent || !subscription.hearsPossessor() || !subscription.round.heard.has(edges.slot(index)))
      return Need.Vital;
    return !edges.hasTie(index, EdgeTie.Child)
      ? Need.Spare
      : edges.hasTie(index, EdgeTie.Movable)
        ? Need.Replaceable
        : Need.Vital;
  }

  /** True if some neighbour other than the parent lies outside this member's own branch. */
  isMovable(parent: Synapse): boolean {
    const rows = this.edges.rows;
    for (let at = EdgeAt.Slot, index = 0; at < rows.length; at += EDGE_BYTES, index++)
      if (rows[at] !== 0 && index !== parent.index && this.via[rows[at] - 1] === parent.index + 1) return true;
    return false;
  }

  /** The synapse closed, or its peer restarted. */
  forget(synapse: Synapse): void {
    this.edges.rows.fillAt(synapse.index * EDGE_BYTES, EDGE_BYTES, 0);
    if (synapse === this.parent) this.parent = undefined;
    for (let slot = 0; slot < MEMBERS_MAX; slot++) if (this.via[slot] === synapse.index + 1) this.via[slot] = 0;
  }

  /** Looks up the peer's slot, after the roster or the synapse changed. */
  seat(synapse: Synapse): void {
    const slot = this.subscription.roster.slotOf(synapse.peerId);
    this.edges.rows[synapse.index * EDGE_BYTES + EdgeAt.Slot] = slot + 1;
    if (slot < 0) this.edges.setTie(synapse.index, EdgeTie.Child, false);
  }
}

function awaitsAny(rows: Bytes): boolean {
  for (let at = EdgeAt.Flags; at < rows.length; at += EDGE_BYTES) if ((rows[at] & EdgeFlag.Awaited) !== 0) return true;
  return false;
}

/** True if the peer is not known to have heard all of `members`. */
function lacks(rows: Bytes, at: number, members: MemberSet): boolean {
  return (members.low & ~rows.getAt(at, "i32")) !== 0 || (members.high & ~rows.getAt(at + 4, "i32")) !== 0;
}

export function isOpenTo(relay: Relay, synapse: Synapse): boolean {
  return relay.stage >= (synapse === relay.parent ? Stage.Reporting : Stage.Sharing);
}

/** Sends an active edge a reply, if there is news for it. */
function push(subscription: Subscription, synapse: Synapse, flags: number): void {
  const { relay, round, roster, context } = subscription;
  const isFinalTold = (flags & EdgeFlag.ToldFinal) !== 0;
  if ((isFinalTold && (flags & EdgeFlag.Behind) === 0) || !isOpenTo(relay, synapse)) return;
  const rows = relay.edges.rows;
  const at = synapse.index * EDGE_BYTES;
  if (!lacks(rows, at, isFinalTold ? round.heard : roster.members)) return;
  if (context.platform.isBusy && context.platform.isBusy()) {
    relay.isHeldUp = true;
    return context.wake(context.nowMs + BUSY_GAP_MS);
  }
  const isFirst = (flags & EdgeFlag.Replied) === 0;
  // A child repeats its reply until it gets one back, so a first and complete one needs no answer.
  const isResult = isFirst && round.isComplete() && relay.edges.hasTie(synapse.index, EdgeTie.Child);
  const isReport = isFirst && synapse === relay.parent && context.nowMs < relay.lateAtMs;
  sendReply(subscription, synapse, !isResult && !isReport);
  if (isResult) round.heard.write(rows, at + EdgeAt.Known);
  else schedule(subscription, synapse, TRIES_A_ROUND);
}

function schedule(subscription: Subscription, synapse: Synapse, triesARound: number): void {
  const { relay, round, context } = subscription;
  const rows = relay.edges.rows;
  const at = synapse.index * EDGE_BYTES;
  const gapMs = Math.min(
    retryGapMs(synapse.rttMs, rows[at + EdgeAt.Tries], round.waitMs / triesARound),
    round.waitMs / 4,
  );
  const dueMs = Math.ceil(context.nowMs - round.startedAtMs + gapMs);
  rows.setAt(at + EdgeAt.Due, "u32", dueMs);
  context.wake(Math.max(round.startedAtMs + dueMs, relay.lateAtMs));
}

/** In a late round: repeats the pulse to a neighbour that is missing, or the reply to one that has not confirmed it. */
function retry(subscription: Subscription, synapse: Synapse): void {
  const { relay, round, roster, context } = subscription;
  const rows = relay.edges.rows;
  const at = synapse.index * EDGE_BYTES;
  const slot = rows[at + EdgeAt.Slot] - 1;
  const flags = rows[at + EdgeAt.Flags];
  const isActive = (flags & EdgeFlag.Active) !== 0;
  if (isActive) {
    if (!isOpenTo(relay, synapse) || !lacks(rows, at, round.heard)) return;
  } else if (slot < 0 || round.heard.has(slot)) {
    rows[at + EdgeAt.Flags] = flags & ~EdgeFlag.Awaited;
    return;
  } else if (relay.stage !== Stage.Sharing && (flags & (EdgeFlag.SentPulse | EdgeFlag.HasPulse)) !== EdgeFlag.SentPulse)
    return;
  if (!context.isDue(round.startedAtMs + rows.getAt(at + EdgeAt.Due, "u32"))) return;
  const tries = rows[at + EdgeAt.Tries];
  if (tries >= PATIENT_TRIES) rows[at + EdgeAt.Flags] = flags & ~EdgeFlag.Awaited;
  if (isActive) sendReply(subscription, synapse, true);
  else sendPulse(subscription, synapse, true);
  schedule(subscription, synapse, !isActive && roster.silence[slot] > 1 ? TRIES_A_ROUND_IF_SILENT : TRIES_A_ROUND);
  rows[at + EdgeAt.Tries] = Math.min(tries + 1, 255);
}

export function sendPulse(subscription: Subscription, synapse: Synapse, isRetry: boolean): void {
  const context = subscription.context;
  const pulse = subscription.round.pulse;
  pulse[PulseAt.Flags] = isRetry ? pulse[PulseAt.Flags] | PulseFlag.Retry : pulse[PulseAt.Flags] & ~PulseFlag.Retry;
  if (isRetry) pulse[PulseAt.Weight] = subscription.weight();
  pulse.setAt(PulseAt.Digest, "i32", subscription.removals.digest);
  pulse.setAt(PulseAt.Clock, "u16", clockStamp(context.nowMs));
  subscription.relay.edges.rows[synapse.index * EDGE_BYTES + EdgeAt.Flags] |= EdgeFlag.SentPulse;
  askFrame(context, synapse, pulse);
}

/** A neighbour sent the pulse that this member has already. */
export function receiveDuplicate(subscription: Subscription, synapse: Synapse, pulse: Bytes): void {
  const relay = subscription.relay;
  const rows = relay.edges.rows;
  const at = synapse.index * EDGE_BYTES + EdgeAt.Flags;
  const isRetry = (pulse[PulseAt.Flags] & PulseFlag.Retry) !== 0;
  if (relay.edges.slot(synapse.index) < 0) return;
  // In a flood two copies cross, and each tells the other's sender not to wait.
  const hasCrossed = (rows[at] & EdgeFlag.SentPulse) !== 0 && !isRetry;
  rows[at] = (rows[at] & ~EdgeFlag.Awaited) | EdgeFlag.HasPulse | (isRetry ? EdgeFlag.Active : 0);
  if (!hasCrossed && (isRetry || synapse !== relay.parent)) sendReply(subscription, synapse, false);
  if (isRetry) schedule(subscription, synapse, TRIES_A_ROUND);
  relay.advance();
}
