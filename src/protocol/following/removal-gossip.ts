// A changed table of removals goes to the neighbours at once. Digests in pulses and beacons repair what is lost.
import type { Bytes } from "../base/bytes.js";
import { Frame, newFrame } from "../base/frames.js";
import { sendFrame } from "../synapse/synapse.js";
import type { Edge } from "./edges.js";
import { EdgeFlag } from "./edges.js";
import type { Member } from "./member.js";
import { REMOVAL_BYTES } from "./removals.js";

const enum RemovalsAt {
  IsAnswer = 5,
  Digest = 6,
  Rows = 10,
}

function sendRemovals(member: Member, edge: Edge, isAnswer: boolean): void {
  const removals = member.removals;
  const frame = newFrame(member, Frame.Removals, RemovalsAt.Rows + removals.count * REMOVAL_BYTES);
  frame[RemovalsAt.IsAnswer] = isAnswer ? 1 : 0;
  frame.setAt(RemovalsAt.Digest, "i32", removals.digest);
  frame.blitAt(RemovalsAt.Rows, removals.rows, 0, removals.count * REMOVAL_BYTES);
  sendFrame(member.context, edge.synapse, frame);
}

export function compareRemovals(member: Member, edge: Edge, digest: number): void {
  if (digest !== member.removals.digest) sendRemovals(member, edge, false);
}

/** Tells the neighbours of a change of the table. True if there was one: it may concern this device. */
export function spreadRemovals(member: Member): boolean {
  if (!member.removals.isNews) return false;
  member.removals.isNews = false;
  if (!member.leader || !member.isMember) return true;
  // Where time is short, the tree must do for the members.
  const isStrained = member.round.isStrained();
  for (const edge of member.exchange.edges)
    if (!isStrained || edge.slot < 0 || edge.flags & (EdgeFlag.Active | EdgeFlag.Awaited))
      sendRemovals(member, edge, false);
  return true;
}

export function receiveRemovals(member: Member, edge: Edge, frame: Bytes): boolean {
  if (frame.length < RemovalsAt.Rows || ((frame.length - RemovalsAt.Rows) & (REMOVAL_BYTES - 1)) !== 0) return false;
  const removals = member.removals;
  const digest = frame.getAt(RemovalsAt.Digest, "i32");
  if (digest === removals.digest) return true;
  removals.merge(frame, RemovalsAt.Rows);
  if (digest !== removals.digest && frame[RemovalsAt.IsAnswer] === 0) sendRemovals(member, edge, true);
  return true;
}
