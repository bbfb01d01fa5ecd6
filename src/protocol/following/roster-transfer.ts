// A device that cannot build a pulse's roster from its own fetches it in pages from the neighbour that relayed it.
import type { Bytes } from "../base/bytes.js";
import { Frame, newFrame } from "../base/frames.js";
import { MEMBERS_MAX } from "../base/limits.js";
import { noMembers, readMemberSet } from "../base/member-set.js";
import { askFrame, retryGapMs } from "../synapse/synapse.js";
import type { Edge } from "./edges.js";
import type { Member, Transfer } from "./member.js";

export const enum PageAt {
  Stamp = 5,
  From = 9,
  /** A request ends here. */
  Next = 10,
  Members = 11,
  Entries = 19,
}

function request(member: Member, edge: Edge, transfer: Transfer): void {
  const frame = newFrame(member, Frame.RosterRequest, PageAt.Next);
  frame.setAt(PageAt.Stamp, "i32", transfer.stamp);
  frame[PageAt.From] = transfer.nextSlot;
  transfer.quietUntilMs = member.context.nowMs + retryGapMs(edge.synapse.rttMs, 0, 0);
  askFrame(member.context, edge.synapse, frame);
}

/** The whole roster with this stamp if it is in, else it is asked for. Repeats of the pulse drive the retries. */
export function fetchRoster(member: Member, edge: Edge, stamp: number): Transfer | undefined {
  let transfer = member.transfer;
  if (transfer && transfer.stamp === stamp && transfer.nextSlot === MEMBERS_MAX) return transfer;
  if (transfer && member.context.nowMs < transfer.quietUntilMs) return undefined;
  if (!transfer || transfer.stamp !== stamp)
    transfer = { stamp, nextSlot: 0, quietUntilMs: 0, members: noMembers(), pages: [] };
  member.transfer = transfer;
  request(member, edge, transfer);
  return undefined;
}

export function receiveRosterPage(member: Member, edge: Edge, page: Bytes): boolean {
  if (page.length < PageAt.Entries || page[PageAt.Next] <= page[PageAt.From] || page[PageAt.Next] > MEMBERS_MAX)
    return false;
  const transfer = member.transfer;
  if (!transfer || page.getAt(PageAt.Stamp, "i32") !== transfer.stamp || page[PageAt.From] !== transfer.nextSlot)
    return true;
  transfer.pages.push(page.slice(PageAt.Entries));
  transfer.members = readMemberSet(page, PageAt.Members);
  transfer.nextSlot = page[PageAt.Next];
  if (transfer.nextSlot < MEMBERS_MAX) request(member, edge, transfer);
  return true;
}
