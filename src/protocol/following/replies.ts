// A reply says whom its sender has heard, and carries the records that its receiver is not known to have.
import type { Bytes } from "../base/bytes.js";
import { BODY_AT, clockStamp, Frame, newFrame } from "../base/frames.js";
import { FRAME_BYTES_MAX, MEMBERS_MAX } from "../base/limits.js";
import { MemberSet, nextSlot, readMemberSet } from "../base/member-set.js";
import type { Roster } from "./roster.js";
import { RIDERS } from "./rider.js";
import type { Subscription } from "../subscription.js";
import type { Synapse } from "../synapse/synapse.js";
import { askFrame, sampleRoundTrip, sendFrame } from "../synapse/synapse.js";
import { EDGE_BYTES, EdgeAt, EdgeFlag, EdgeTie } from "./edges.js";
import { sectionBytes, sectionEnd, skipSections, writeSection } from "./pulse-frame.js";
import { isOpenTo, Stage } from "../leading/relay.js";

const enum ReplyAt {
  Flags = 5,
  Reign = 6,
  Number = 10,
  /** The parent's clock stamp, advanced by the time that the sender held the pulse. */
  Echo = 14,
  BranchTrip = 16,
  Heard = 18,
  Carried = 26,
  /** A section for each rider, and then the records. */
  Cargo = 34,
}

const enum ReplyFlag {
  ToParent = 1,
  /** The sender waits for nothing more before telling the receiver. */
  Final = 2,
  Ask = 4,
  /** The sender could take its pulses from another neighbour. */
  Movable = 8,
}

const ALIVE_SET_AT = BODY_AT + 4;
const ALIVE_BYTES = ALIVE_SET_AT + 8;
/** A reply to a round older than this shows life only in its sender. */
const LATE_ROUNDS_MAX = 2;
/** A longer reply is passed on by a poll at the same instant, when a board's heap no longer holds two copies of it. */
const LONG_REPLY_BYTES = 600;

/** Records lie in slot order, so each run of neighbouring slots is one block. Holes in the roster do not break a run. */
function runEnd(roster: Roster, set: MemberSet, start: number): number {
  return nextSlot(roster.members.low & ~set.low, roster.members.high & ~set.high, start);
}

/** The first slot of each run and the slot after its last, in pairs. */
function blocksOf(roster: Roster, set: MemberSet): number[] {
  const blocks: number[] = [];
  for (let start = set.next(0); start < MEMBERS_MAX;) {
    const end = runEnd(roster, set, start);
    blocks.push(start, end);
    start = set.next(end);
  }
  return blocks;
}

function bytesOf(roster: Roster, blocks: number[]): number {
  let bytes = 0;
  for (let i = 0; i < blocks.length; i += 2) bytes += roster.recordAt(blocks[i + 1]) - roster.recordAt(blocks[i]);
  return bytes;
}

function sendRecords(subscription: Subscription, synapse: Synapse, carried: MemberSet, flags: number): void {
  const { context, round, roster, relay } = subscription;
  const groupsCargo = subscription.groups.replyCargo();
  const floorsCargo = subscription.floors.replyCargo();
  const blocks = blocksOf(roster, carried);
  const length = ReplyAt.Cargo + sectionBytes(groupsCargo) + sectionBytes(floorsCargo) + bytesOf(roster, blocks);
  if (length > FRAME_BYTES_MAX) {
    // Halving the slots always ends: one record and both cargoes fit.
    const first = new MemberSet(0, 0);
    for (let n = carried.count() >> 1, slot = carried.next(0); n > 0; n--, slot = carried.next(slot + 1))
      first.add(slot);
    sendRecords(subscription, synapse, first, flags & ReplyFlag.ToParent);
    return sendRecords(
      subscription,
      synapse,
      new MemberSet(carried.low & ~first.low, carried.high & ~first.high),
      flags,
    );
  }
  const frame = newFrame(subscription, Frame.Reply, length);
  frame[ReplyAt.Flags] = flags;
  frame.setAt(ReplyAt.Reign, "i32", round.reign);
  frame.setAt(ReplyAt.Number, "u32", round.number);
  if ((flags & ReplyFlag.ToParent) !== 0) {
    if (relay.isMovable(synapse)) frame[ReplyAt.Flags] = flags | ReplyFlag.Movable;
    frame.setAt(ReplyAt.Echo, "u16", clockStamp(context.nowMs + relay.echoMs));
    frame.setAt(ReplyAt.BranchTrip, "u16", Math.round(relay.branchTripMs));
  }
  round.heard.write(frame, ReplyAt.Heard);
  carried.write(frame, ReplyAt.Carried);
  let at = writeSection(frame, writeSection(frame, ReplyAt.Cargo, groupsCargo), floorsCargo);
  for (let i = 0; i < blocks.length; i += 2) {
    const from = roster.recordAt(blocks[i]);
    const bytes = roster.recordAt(blocks[i + 1]) - from;
    frame.blitAt(at, round.records, from, bytes);
    at += bytes;
  }
  if ((flags & ReplyFlag.Ask) !== 0) askFrame(context, synapse, frame);
  else sendFrame(context, synapse, frame);
}

export function sendReply(subscription: Subscription, synapse: Synapse, asks: boolean): void {
  const relay = subscription.relay;
  const heard = subscription.round.heard;
  const rows = relay.edges.rows;
  const at = synapse.index * EDGE_BYTES;
  const isFinal = isOpenTo(relay, synapse);
  const carried = new MemberSet(heard.low & ~rows.getAt(at, "i32"), heard.high & ~rows.getAt(at + 4, "i32"));
  rows[at + EdgeAt.Flags] =
    (rows[at + EdgeAt.Flags] & ~EdgeFlag.Behind) | EdgeFlag.Replied | (isFinal ? EdgeFlag.ToldFinal : 0);
  const flags =
    (synapse === relay.parent ? ReplyFlag.ToParent : 0) | (isFinal ? ReplyFlag.Final : 0) | (asks ? ReplyFlag.Ask : 0);
  sendRecords(subscription, synapse, carried, flags);
}

/** Copies a reply's records into the round, and notes the way back to the members that are news. */
function takeRecords(subscription: Subscription, synapse: Synapse, frame: Bytes, recordsAt: number): boolean {
  const { round, roster, relay } = subscription;
  const carried = readMemberSet(frame, ReplyAt.Carried);
  if (!roster.members.covers(carried)) return false;
  const blocks = blocksOf(roster, carried);
  if (recordsAt + bytesOf(roster, blocks) !== frame.length) return false;
  const heard = round.heard;
  if (heard.covers(carried)) return true;
  let at = recordsAt;
  for (let i = 0; i < blocks.length; i += 2) {
    const to = roster.recordAt(blocks[i]);
    const bytes = roster.recordAt(blocks[i + 1]) - to;
    round.records.blitAt(to, frame, at, bytes);
    at += bytes;
  }
  const overlaps = ((carried.low & heard.low) | (carried.high & heard.high)) !== 0;
  const news = overlaps
    ? blocksOf(roster, new MemberSet(carried.low & ~heard.low, carried.high & ~heard.high))
    : blocks;
  for (let i = 0; i < news.length; i += 2) relay.via.fillAt(news[i], news[i + 1] - news[i], synapse.index + 1);
  heard.assign(heard.low | carried.low, heard.high | carried.high);
  const rows = relay.edges.rows;
  for (let flagsAt = EdgeAt.Flags; flagsAt < rows.length; flagsAt += EDGE_BYTES) rows[flagsAt] |= EdgeFlag.Behind;
  return true;
}

/** Notes what a reply says about the edge that it came over. */
function noteEdge(subscription: Subscription, synapse: Synapse, frame: Bytes): void {
  const relay = subscription.relay;
  const rows = relay.edges.rows;
  const at = synapse.index * EDGE_BYTES;
  const isFromChild = (frame[ReplyAt.Flags] & ReplyFlag.ToParent) !== 0;
  const isFinal = (frame[ReplyAt.Flags] & ReplyFlag.Final) !== 0;
  const asks = (frame[ReplyAt.Flags] & ReplyFlag.Ask) !== 0;
  // What a peer says of itself replaces a result that was taken as delivered: asking shows that it was not.
  const keep = asks ? 0 : -1;
  rows.setAt(at, "i32", (rows.getAt(at, "i32") & keep) | frame.getAt(ReplyAt.Heard, "i32"));
  rows.setAt(at + 4, "i32", (rows.getAt(at + 4, "i32") & keep) | frame.getAt(ReplyAt.Heard + 4, "i32"));
  rows[at + EdgeAt.Tries] = 0;
  let flags = rows[at + EdgeAt.Flags] | EdgeFlag.HasPulse;
  if (isFromChild || asks) flags |= EdgeFlag.Active;
  if (isFinal || !isFromChild) flags &= ~EdgeFlag.Awaited;
  rows[at + EdgeAt.Flags] = flags;
  if (isFromChild) {
    rows[at + EdgeAt.Ties] = EdgeTie.Child | ((frame[ReplyAt.Flags] & ReplyFlag.Movable) !== 0 ? EdgeTie.Movable : 0);
    relay.branchTripMs = Math.max(relay.branchTripMs, frame.getAt(ReplyAt.BranchTrip, "u16") + synapse.rttMs);
  } else if (isFinal && synapse === relay.parent) relay.stage = Stage.Sharing;
}

export function receiveReply(subscription: Subscription, synapse: Synapse, frame: Bytes): boolean {
  const { context, round, relay } = subscription;
  const recordsAt = skipSections(frame, ReplyAt.Cargo, RIDERS);
  if (recordsAt < 0) return false;
  if (
    !subscription.isMember() ||
    frame.getAt(ReplyAt.Reign, "i32") !== round.reign ||
    relay.edges.slot(synapse.index) < 0
  )
    return true;
  if ((frame[ReplyAt.Flags] & ReplyFlag.ToParent) !== 0) {
    const sampleMs = (clockStamp(context.nowMs) - frame.getAt(ReplyAt.Echo, "u16")) & 0xffff;
    // Rounding can put a very short trip below zero.
    sampleRoundTrip(synapse, sampleMs < 0x8000 ? sampleMs : 0);
  }
  const number = frame.getAt(ReplyAt.Number, "u32");
  if (number < round.number) noteLateReply(subscription, synapse, frame, number);
  if (number !== round.number) return true;
  if (!takeRecords(subscription, synapse, frame, recordsAt)) return false;
  const floorsAt = sectionEnd(frame, ReplyAt.Cargo);
  if (floorsAt > ReplyAt.Cargo + 1) subscription.groups.mergeReply(frame.slice(ReplyAt.Cargo + 1, floorsAt));
  if (recordsAt > floorsAt + 1) subscription.floors.mergeReply(frame.slice(floorsAt + 1, recordsAt));
  noteEdge(subscription, synapse, frame);
  const sentBefore = synapse.sent;
  if (frame.length > LONG_REPLY_BYTES) {
    relay.isHeldUp = true;
    context.wake(context.nowMs);
  } else relay.advance();
  if ((frame[ReplyAt.Flags] & ReplyFlag.Ask) !== 0 && synapse.sent === sentBefore)
    sendReply(subscription, synapse, false);
  if (context.nowMs >= relay.lateAtMs) context.wake(context.nowMs);
  return true;
}

/** A late reply counts towards no receipt, but shows that its senders live. */
function noteLateReply(subscription: Subscription, synapse: Synapse, frame: Bytes, number: number): void {
  const isRecent = number >= subscription.round.number - LATE_ROUNDS_MAX && number >= subscription.roster.sinceRound;
  const isFromChild = (frame[ReplyAt.Flags] & ReplyFlag.ToParent) !== 0;
  const alive = isRecent && isFromChild ? readMemberSet(frame, ReplyAt.Carried) : new MemberSet(0, 0);
  alive.add(subscription.relay.edges.slot(synapse.index));
  passAlive(subscription, alive);
}

function passAlive(subscription: Subscription, alive: MemberSet): void {
  const { relay, round } = subscription;
  const late = relay.late;
  if (relay.hasReceipt || late.covers(alive)) return;
  late.assign(late.low | alive.low, late.high | alive.high);
  if (!relay.parent) return;
  const frame = newFrame(subscription, Frame.Alive, ALIVE_BYTES);
  frame.setAt(BODY_AT, "i32", subscription.roster.stamp ^ round.reign);
  late.write(frame, ALIVE_SET_AT);
  sendFrame(subscription.context, relay.parent, frame);
}

export function receiveAlive(subscription: Subscription, frame: Bytes): boolean {
  if (frame.length !== ALIVE_BYTES) return false;
  if (subscription.isMember() && frame.getAt(BODY_AT, "i32") === (subscription.roster.stamp ^ subscription.round.reign))
    passAlive(subscription, readMemberSet(frame, ALIVE_SET_AT));
  return true;
}
