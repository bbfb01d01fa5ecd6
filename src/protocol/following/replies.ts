// A reply says whom its sender has heard, and carries the records that its receiver is not known to have.
import type { Bytes } from "../base/bytes.js";
import { clockStamp, Frame, newFrame } from "../base/frames.js";
import { FRAME_BYTES_MAX, NOTES_MAX } from "../base/limits.js";
import { MemberSet, noMembers, readMemberSet } from "../base/member-set.js";
import { askFrame, sendFrame, Trait } from "../synapse/synapse.js";
import { BlockAt, BlocksAt, blocksOf } from "./blocks.js";
import type { Edge, Exchange } from "./edges.js";
import { EdgeFlag, Stage, Tie } from "./edges.js";
import type { Member } from "./member.js";
import { joinNotes, NOTE_BYTES } from "./notes.js";
import { PulseAt, RIDERS, sectionBytes, writeSection } from "./pulse-frame.js";

export const enum ReplyAt {
  Flags = 5,
  Reign = 6,
  Number = 10,
  /** The parent's clock stamp, advanced by the time that the sender held the pulse. */
  Echo = 14,
  /** To a parent, the round trip down the sender's branch. To a child, the round trip between the two. */
  Trip = 16,
  Heard = 18,
  Carried = 26,
  /** A section for each rider, and then the records. */
  Cargo = 34,
}

export const enum ReplyFlag {
  ToParent = 1,
  /** The sender waits for nothing more before telling the receiver. */
  Final = 2,
  Ask = 4,
  /** The sender could take its pulses from another neighbour. */
  Movable = 8,
  /** The sender, or a member in its branch, is short of time. */
  Strained = 16,
  /** The records are followed by notes, and then by their number. */
  Noted = 32,
  /** The last result came late to the sender, or to a member in its branch. */
  Crowded = 64,
}

export function isOpenTo(exchange: Exchange, edge: Edge): boolean {
  return exchange.stage === Stage.Sharing || (edge === exchange.parent && exchange.stage === Stage.Reporting);
}

/** Halving the slots always ends: one record, both cargoes and the notes fit. */
function sendHalves(member: Member, edge: Edge, low: number, high: number, flags: number): void {
  const carried = new MemberSet(low, high);
  const first = noMembers();
  for (let n = carried.count() >> 1, slot = carried.next(0); n > 0; n--, slot = carried.next(slot + 1)) first.add(slot);
  sendRecords(member, edge, first.low, first.high, flags & ReplyFlag.ToParent);
  sendRecords(member, edge, low & ~first.low, high & ~first.high, flags);
}

function sendRecords(member: Member, edge: Edge, low: number, high: number, flags: number): void {
  const { context, round, exchange, groups, floors } = member;
  const synapse = edge.synapse;
  const groupsCargo = groups && !groups.isIdle ? groups.replyCargo() : undefined;
  const floorsCargo = floors && !floors.isIdle ? floors.replyCargo() : undefined;
  const hasCargo = groupsCargo || floorsCargo;
  const notesBytes = round.notes.length > 0 && synapse.traits & Trait.ReadsNotes ? round.notes.length : 0;
  const blocks = blocksOf(member.roster, low, high, edge.blocksOut);
  edge.blocksOut = blocks;
  let at = hasCargo ? ReplyAt.Cargo + sectionBytes(groupsCargo) + sectionBytes(floorsCargo) : ReplyAt.Cargo + RIDERS;
  let length = at + blocks.getAt(BlocksAt.Bytes, "u16");
  if (notesBytes) length += notesBytes + 1;
  if (member.leader && length > FRAME_BYTES_MAX) return sendHalves(member, edge, low, high, flags);
  const frame = newFrame(member, Frame.Reply, length);
  frame[ReplyAt.Flags] = flags;
  frame.blitAt(ReplyAt.Reign, round.pulse, PulseAt.Reign, 8);
  if (flags & ReplyFlag.ToParent) {
    frame.setAt(ReplyAt.Echo, "u16", clockStamp(context.nowMs + exchange.echoMs));
    frame.setAt(ReplyAt.Trip, "u16", exchange.branchTripMs);
  } else if (edge.tie >= Tie.Child) frame.setAt(ReplyAt.Trip, "u16", synapse.rttMs);
  frame.setAt(ReplyAt.Heard, "i32", round.heard.low);
  frame.setAt(ReplyAt.Heard + 4, "i32", round.heard.high);
  frame.blitAt(ReplyAt.Carried, blocks, BlocksAt.Low, 8);
  if (hasCargo) writeSection(frame, writeSection(frame, ReplyAt.Cargo, groupsCargo), floorsCargo);
  for (let row: number = BlocksAt.First; row < blocks.length; row += BlockAt.Next) {
    const bytes = blocks.getAt(row + BlockAt.Length, "u16");
    frame.blitAt(at, round.records, blocks.getAt(row, "u16"), bytes);
    at += bytes;
  }
  if (notesBytes) {
    frame[ReplyAt.Flags] = flags | ReplyFlag.Noted;
    frame.blitAt(at, round.notes, 0, notesBytes);
    frame[length - 1] = notesBytes / NOTE_BYTES;
  }
  if (flags & ReplyFlag.Ask) askFrame(context, synapse, frame);
  else sendFrame(context, synapse, frame);
}

export function sendReply(member: Member, edge: Edge, asks: boolean): void {
  const exchange = member.exchange;
  const passed = exchange.passed;
  let flags = asks ? ReplyFlag.Ask : 0;
  let told = EdgeFlag.Replied;
  if (isOpenTo(exchange, edge)) {
    flags |= ReplyFlag.Final;
    told = EdgeFlag.Replied | EdgeFlag.ToldFinal;
  }
  edge.flags |= told;
  edge.toldNews = exchange.news;
  if (edge === exchange.parent) {
    flags |= exchange.isMovable ? ReplyFlag.ToParent | ReplyFlag.Movable : ReplyFlag.ToParent;
    if (exchange.strainedRounds > 0) flags |= ReplyFlag.Strained;
    if (exchange.isCrowded) flags |= ReplyFlag.Crowded;
  }
  sendRecords(member, edge, passed.low & ~edge.knownLow, passed.high & ~edge.knownHigh, flags);
}

/** A reply has the notes of all that its sender has heard, which may be all that this member has heard. */
function takeNotes(member: Member, frame: Bytes, notesAt: number): void {
  const round = member.round;
  const notes = frame.slice(notesAt, frame.length - 1);
  const hasAll = readMemberSet(frame, ReplyAt.Heard).covers(round.heard);
  round.notes = hasAll ? notes : joinNotes(member.context, round.notes, notes, round.heard);
}

/** Copies a reply's records and notes into the round. False if it is malformed. */
export function takeRecords(member: Member, edge: Edge, frame: Bytes, recordsAt: number): boolean {
  const { round, roster, exchange, leader } = member;
  const { heard } = round;
  const low = frame.getAt(ReplyAt.Carried, "i32");
  const high = frame.getAt(ReplyAt.Carried + 4, "i32");
  if ((low & ~roster.members.low) | (high & ~roster.members.high)) return false;
  let blocks = blocksOf(roster, low, high, edge.blocksIn);
  edge.blocksIn = blocks;
  const notesAt = recordsAt + blocks.getAt(BlocksAt.Bytes, "u16");
  const isNoted = frame[ReplyAt.Flags] & ReplyFlag.Noted;
  if (isNoted && frame[frame.length - 1] > NOTES_MAX) return false;
  if (frame.length !== (isNoted ? notesAt + frame[frame.length - 1] * NOTE_BYTES + 1 : notesAt)) return false;
  const newLow = low & ~heard.low;
  const newHigh = high & ~heard.high;
  if ((newLow | newHigh) === 0) return true;
  let at = recordsAt;
  for (let row: number = BlocksAt.First; row < blocks.length; row += BlockAt.Next) {
    const bytes = blocks.getAt(row + BlockAt.Length, "u16");
    round.records.blitAt(blocks.getAt(row, "u16"), frame, at, bytes);
    at += bytes;
  }
  if (isNoted) takeNotes(member, frame, notesAt);
  if (leader) {
    if (newLow !== low || newHigh !== high) blocks = blocksOf(roster, newLow, newHigh, undefined);
    leader.noteWays(edge, blocks);
  }
  heard.low |= low;
  heard.high |= high;
  exchange.isComplete = heard.low === roster.members.low && heard.high === roster.members.high;
  exchange.news++;
  return true;
}
