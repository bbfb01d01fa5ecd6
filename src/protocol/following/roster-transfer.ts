// A device that cannot build a pulse's roster from its own fetches it in pages from the neighbour that relayed it.
import type { Bytes } from "../base/bytes.js";
import { Frame, newFrame } from "../base/frames.js";
import { MEMBERS_MAX, PAGE_BYTES_MAX } from "../base/limits.js";
import { MemberSet, readMemberSet } from "../base/member-set.js";
import { sendPulse } from "../leading/relay.js";
import type { Subscription } from "../subscription.js";
import type { Synapse } from "../synapse/synapse.js";
import { askFrame, retryGapMs, sendFrame } from "../synapse/synapse.js";
import { concat } from "./entries.js";
import type { Roster } from "./roster.js";
import { entryOf } from "./roster.js";

const enum PageAt {
  Stamp = 5,
  From = 9,
  /** A request ends here. */
  Next = 10,
  Members = 11,
  Entries = 19,
}

/** A roster on its way in. It stays apart from the one in force until a pulse that has it is accepted. */
export class Transfer {
  nextSlot = 0;
  /** Until then an answer is expected, so other copies of the pulse start no second request. */
  quietUntilMs = 0;
  members = new MemberSet(0, 0);
  readonly pages: Bytes[] = [];

  constructor(readonly stamp: number) {}
}

/** Takes entries out of `slots`, lowest first, until a page is full. */
export function takePage(roster: Roster, slots: MemberSet): Bytes {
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

function request(subscription: Subscription, synapse: Synapse, transfer: Transfer): void {
  const frame = newFrame(subscription, Frame.RosterRequest, PageAt.Next);
  frame.setAt(PageAt.Stamp, "i32", transfer.stamp);
  frame[PageAt.From] = transfer.nextSlot;
  transfer.quietUntilMs = subscription.context.nowMs + retryGapMs(synapse.rttMs, 0, 0);
  askFrame(subscription.context, synapse, frame);
}

/** The whole roster with this stamp if it is in, else it is asked for. Repeats of the pulse drive the retries. */
export function fetchRoster(subscription: Subscription, synapse: Synapse, stamp: number): Transfer | undefined {
  let transfer = subscription.transfer;
  if (transfer && transfer.stamp === stamp && transfer.nextSlot === MEMBERS_MAX) return transfer;
  if (transfer && subscription.context.nowMs < transfer.quietUntilMs) return undefined;
  if (!transfer || transfer.stamp !== stamp) transfer = new Transfer(stamp);
  subscription.transfer = transfer;
  request(subscription, synapse, transfer);
  return undefined;
}

export function receiveRosterRequest(subscription: Subscription, synapse: Synapse, request: Bytes): boolean {
  if (request.length !== PageAt.Next) return false;
  const roster = subscription.roster;
  const isListed = subscription.relay.edges.slot(synapse.index) >= 0;
  if (!subscription.isMember() || !isListed || request.getAt(PageAt.Stamp, "i32") !== roster.stamp) return true;
  const rest = new MemberSet(roster.members.low, roster.members.high);
  for (let slot = 0; slot < request[PageAt.From] && slot < MEMBERS_MAX; slot++) rest.remove(slot);
  const entries = takePage(roster, rest);
  const page = newFrame(subscription, Frame.RosterPage, PageAt.Entries + entries.length);
  page.blitAt(PageAt.Stamp, request, PageAt.Stamp, PageAt.Next - PageAt.Stamp);
  page[PageAt.Next] = rest.next(0);
  roster.members.write(page, PageAt.Members);
  page.blitAt(PageAt.Entries, entries, 0, entries.length);
  sendFrame(subscription.context, synapse, page);
  if (page[PageAt.Next] === MEMBERS_MAX) sendPulse(subscription, synapse, false);
  return true;
}

export function receiveRosterPage(subscription: Subscription, synapse: Synapse, page: Bytes): boolean {
  if (page.length < PageAt.Entries || page[PageAt.Next] <= page[PageAt.From] || page[PageAt.Next] > MEMBERS_MAX)
    return false;
  const transfer = subscription.transfer;
  if (!transfer || page.getAt(PageAt.Stamp, "i32") !== transfer.stamp || page[PageAt.From] !== transfer.nextSlot)
    return true;
  transfer.pages.push(page.slice(PageAt.Entries));
  transfer.members = readMemberSet(page, PageAt.Members);
  transfer.nextSlot = page[PageAt.Next];
  if (transfer.nextSlot < MEMBERS_MAX) request(subscription, synapse, transfer);
  return true;
}
