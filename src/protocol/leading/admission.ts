// What a peer does for others that are on their way in: it carries their assertions, and gives them the roster.
import type { Bytes } from "../base/bytes.js";
import { Drop } from "../base/drops.js";
import { Frame, newFrame } from "../base/frames.js";
import { MEMBERS_MAX, NAME_BYTES_MAX, PAGE_BYTES_MAX } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";
import {
  assert,
  Assertion,
  AssertionAt,
  findMemo,
  hasRoom,
  MemoAt,
  Outcome,
  remember,
  sendVerdict,
} from "../following/assertions.js";
import type { Edge } from "../following/edges.js";
import { areEntries, concat } from "../following/entries.js";
import type { Member } from "../following/member.js";
import { PulseFlag } from "../following/pulse-frame.js";
import { PageAt } from "../following/roster-transfer.js";
import type { Roster } from "../following/roster.js";
import { entryOf } from "../following/roster.js";
import { sendFrame } from "../synapse/synapse.js";
import { decide } from "./decisions.js";
import type { Lead } from "./lead.js";
import { sendPulse } from "./relay.js";

/** Takes entries out of `slots`, lowest first, until a page is full. */
function takePage(roster: Roster, slots: MemberSet): Bytes {
  const entries: Bytes[] = [];
  let bytes = 0;
  for (let slot = slots.next(0); slot < MEMBERS_MAX; slot = slots.next(slot + 1)) {
    const entry = entryOf(roster, slot);
    bytes += entry.length;
    if (bytes > PAGE_BYTES_MAX) break;
    entries.push(entry);
    slots.remove(slot);
  }
  return concat(roster.context.platform, entries);
}

/** Asks a neighbour to assert the members that still answer on this side. A claim knows nothing of them yet. */
export function bringSide(member: Member, edge: Edge): void {
  const { round, roster } = member;
  const slots = round.heard.copy();
  if (!round.hasFlag(PulseFlag.Claim))
    for (let slot = roster.members.next(0); slot < MEMBERS_MAX; slot = roster.members.next(slot + 1))
      if (roster.silence[slot] === 0) slots.add(slot);
  while (!slots.isEmpty()) assert(member, Assertion.Join, takePage(roster, slots), edge);
}

export function receiveRosterRequest(member: Member, edge: Edge, request: Bytes): boolean {
  if (request.length !== PageAt.Next) return false;
  const roster = member.roster;
  if (!member.isMember || edge.slot < 0 || request.getAt(PageAt.Stamp, "i32") !== roster.stamp) return true;
  const rest = roster.members.copy();
  for (let slot = 0; slot < request[PageAt.From] && slot < MEMBERS_MAX; slot++) rest.remove(slot);
  const entries = takePage(roster, rest);
  const page = newFrame(member, Frame.RosterPage, PageAt.Entries + entries.length);
  page.blitAt(PageAt.Stamp, request, PageAt.Stamp, PageAt.Next - PageAt.Stamp);
  page[PageAt.Next] = rest.next(0);
  roster.members.write(page, PageAt.Members);
  page.blitAt(PageAt.Entries, entries, 0, entries.length);
  sendFrame(member.context, edge.synapse, page);
  if (rest.isEmpty()) sendPulse(member, edge, false);
  return true;
}

function isWellFormed(frame: Bytes): boolean {
  const subjectBytes = frame.length - AssertionAt.Subject;
  if (subjectBytes <= 0 || frame[AssertionAt.Kind] > Assertion.Join) return false;
  return frame[AssertionAt.Kind] === Assertion.Join
    ? areEntries(frame, AssertionAt.Subject)
    : subjectBytes <= NAME_BYTES_MAX;
}

export function receiveAssertion(lead: Lead, edge: Edge, frame: Bytes): boolean {
  if (!isWellFormed(frame)) return false;
  const member = lead.member;
  const context = member.context;
  const parent = member.exchange.parent;
  if (!member.isMember || frame[AssertionAt.HopsLeft] === 0 || frame.getAt(AssertionAt.Asserter, "i32") === context.id)
    return true;
  frame[AssertionAt.HopsLeft]--;
  const memo = findMemo(member, frame);
  if (memo) {
    memo[MemoAt.Synapse] = edge.synapse.index + 1;
    if (memo[MemoAt.Outcome] !== Outcome.Pending) sendVerdict(member, edge, frame, memo[MemoAt.Outcome]);
  } else if (hasRoom(member, frame)) remember(member, frame, edge);
  else if (frame[AssertionAt.Kind] !== Assertion.Join)
    context.drop(Drop.AssertionsFull, edge.synapse.peerId, edge.synapse.address);
  else if (member.isPossessor()) sendVerdict(member, edge, frame, decide(lead, frame));
  else if (parent) sendFrame(context, parent.synapse, frame);
  return true;
}
