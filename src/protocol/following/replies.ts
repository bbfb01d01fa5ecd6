// A reply says whom its sender has heard, and carries the records that its receiver is not known to have.
import type { Bytes } from "../base/bytes.js";
import { clockStamp, Frame, newFrame } from "../base/frames.js";
import { FRAME_BYTES_MAX, MEMBERS_MAX, NOTES_MAX } from "../base/limits.js";
import { MemberSet, nextSlot, noMembers, readMemberSet } from "../base/member-set.js";
import { askFrame, sendFrame, Trait } from "../synapse/synapse.js";
import type { Edge, Exchange } from "./edges.js";
import { EdgeFlag, Stage, Tie } from "./edges.js";
import type { Member } from "./member.js";
import { joinNotes, NOTE_BYTES } from "./notes.js";
import { PulseAt, sectionBytes, writeSection } from "./pulse-frame.js";
import type { Roster } from "./roster.js";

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
}

export function isOpenTo(exchange: Exchange, edge: Edge): boolean {
  return exchange.stage >= (edge === exchange.parent ? Stage.Reporting : Stage.Sharing);
}

/**
 * Records lie in slot order, so each run of neighbouring slots is one block, and holes in the roster do not break it.
 * This gives the bytes of all the blocks, and then for each its first slot and the slot after its last.
 */
function blocksOf(roster: Roster, set: MemberSet): number[] {
  const blocks = [0];
  const othersLow = roster.members.low & ~set.low;
  const othersHigh = roster.members.high & ~set.high;
  for (let end = 0; ;) {
    const start = set.next(end);
    if (start === MEMBERS_MAX) return blocks;
    end = nextSlot(othersLow, othersHigh, start);
    blocks.push(start, end);
    blocks[0] += roster.recordAt(end) - roster.recordAt(start);
  }
}

/** Halving the slots always ends: one record, both cargoes and the notes fit. */
function sendHalves(member: Member, edge: Edge, carried: MemberSet, flags: number): void {
  const first = noMembers();
  for (let n = carried.count() >> 1, slot = carried.next(0); n > 0; n--, slot = carried.next(slot + 1)) first.add(slot);
  sendRecords(member, edge, first, flags & ReplyFlag.ToParent);
  sendRecords(member, edge, carried.without(first), flags);
}

function sendRecords(member: Member, edge: Edge, carried: MemberSet, flags: number): void {
  const { context, round, roster, exchange, groups, floors } = member;
  const synapse = edge.synapse;
  const groupsCargo = groups && !groups.isIdle ? groups.replyCargo() : undefined;
  const floorsCargo = floors && !floors.isIdle ? floors.replyCargo() : undefined;
  const notesBytes = synapse.traits & Trait.ReadsNotes ? round.notes.length : 0;
  const blocks = blocksOf(roster, carried);
  let at = ReplyAt.Cargo + 2;
  if (groupsCargo || floorsCargo) at = ReplyAt.Cargo + sectionBytes(groupsCargo) + sectionBytes(floorsCargo);
  const length = at + blocks[0] + (notesBytes && notesBytes + 1);
  if (member.leader && length > FRAME_BYTES_MAX) return sendHalves(member, edge, carried, flags);
  const frame = newFrame(member, Frame.Reply, length);
  frame[ReplyAt.Flags] = notesBytes ? flags | ReplyFlag.Noted : flags;
  frame.blitAt(ReplyAt.Reign, round.pulse, PulseAt.Reign, 8);
  if (flags & ReplyFlag.ToParent) {
    frame.setAt(ReplyAt.Echo, "u16", clockStamp(context.nowMs + exchange.echoMs));
    frame.setAt(ReplyAt.Trip, "u16", exchange.branchTripMs);
  } else if (edge.tie >= Tie.Child) frame.setAt(ReplyAt.Trip, "u16", synapse.rttMs);
  round.heard.write(frame, ReplyAt.Heard);
  carried.write(frame, ReplyAt.Carried);
  if (groupsCargo || floorsCargo) writeSection(frame, writeSection(frame, ReplyAt.Cargo, groupsCargo), floorsCargo);
  for (let i = 1; i < blocks.length; i += 2) {
    const from = roster.recordAt(blocks[i]);
    const bytes = roster.recordAt(blocks[i + 1]) - from;
    frame.blitAt(at, round.records, from, bytes);
    at += bytes;
  }
  if (notesBytes) {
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
  edge.flags |= EdgeFlag.Replied;
  edge.toldNews = exchange.news;
  if (isOpenTo(exchange, edge)) {
    flags |= ReplyFlag.Final;
    edge.flags |= EdgeFlag.ToldFinal;
  }
  if (edge === exchange.parent) {
    flags |= exchange.isMovable ? ReplyFlag.ToParent | ReplyFlag.Movable : ReplyFlag.ToParent;
    if (exchange.strainedRounds > 0) flags |= ReplyFlag.Strained;
  }
  sendRecords(member, edge, new MemberSet(passed.low & ~edge.knownLow, passed.high & ~edge.knownHigh), flags);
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
  const { round, roster, leader } = member;
  const carried = readMemberSet(frame, ReplyAt.Carried);
  if (!roster.members.covers(carried)) return false;
  const noteCount = frame[ReplyAt.Flags] & ReplyFlag.Noted ? frame[frame.length - 1] : 0;
  let blocks = blocksOf(roster, carried);
  const notesAt = recordsAt + blocks[0];
  if (noteCount > NOTES_MAX || notesAt + (noteCount && noteCount * NOTE_BYTES + 1) !== frame.length) return false;
  const heard = round.heard;
  if (heard.covers(carried)) return true;
  let at = recordsAt;
  for (let i = 1; i < blocks.length; i += 2) {
    const to = roster.recordAt(blocks[i]);
    const bytes = roster.recordAt(blocks[i + 1]) - to;
    round.records.blitAt(to, frame, at, bytes);
    at += bytes;
  }
  if (noteCount) takeNotes(member, frame, notesAt);
  if (leader) {
    if ((carried.low & heard.low) | (carried.high & heard.high)) blocks = blocksOf(roster, carried.without(heard));
    for (let i = 1; i < blocks.length; i += 2) leader.noteWay(edge, blocks[i], blocks[i + 1]);
  }
  heard.unite(carried);
  member.exchange.news++;
  return true;
}
