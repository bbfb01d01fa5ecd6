// A send, and the count of who has its message.
import type { Bytes } from "../base/bytes.js";
import { idOf } from "../base/context.js";
import { Drop } from "../base/drops.js";
import { MEMBERS_MAX } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";
import { Cursor, isSpoilt, takeText } from "../base/cursor.js";
import { At, isSameMessage, Kind, REPLY_BYTES } from "./frame.js";
import type { GroupsState, Send } from "./state.js";

/** More acknowledgements than a send can get. */
const UNREACHABLE = 1000;

function acknowledgers(groups: GroupsState, send: Send): string[] {
  const names = groups.carrier.roster.namesOf(send.acknowledged);
  for (const name of send.others) names.push(name);
  return names;
}

function countOf(send: Send): number {
  return send.acknowledged.count() + send.others.length;
}

/** False if it had ended already. */
export function withdraw(groups: GroupsState, send: Send): boolean {
  const context = groups.carrier.context;
  const before = groups.sends.length;
  groups.sends = groups.sends.filter((other) => other !== send);
  if (send.lane !== 0) context.wakeNow();
  return groups.sends.length < before;
}

export function finish(groups: GroupsState, send: Send, acknowledged: boolean): void {
  const done = send.options.done;
  if (withdraw(groups, send) && done) done({ acknowledged, by: acknowledgers(groups, send) });
}

/**
 * Counts a name, unless it is counted already: a device that is in two subscriptions can answer both by itself and
 * through a bridge. A board keeps no more names than it must.
 */
function addOther(groups: GroupsState, send: Send, name: string): void {
  const carrier = groups.carrier;
  const context = carrier.context;
  if (send.others.length >= 2 * context.capacity.sends && countOf(send) >= Math.min(send.needed, MEMBERS_MAX)) return;
  const slot = carrier.roster.slotOf(idOf(context.platform, name));
  if (!send.acknowledged.has(slot) && send.others.indexOf(name) < 0) send.others.push(name);
}

function count(groups: GroupsState, send: Send, fromId: number, reply: Bytes): void {
  const context = groups.carrier.context;
  const roster = groups.carrier.roster;
  const slot = roster.slotOf(fromId);
  const before = countOf(send);
  if (reply[At.Kind] === Kind.RelayedAcknowledgement) {
    const cursor = new Cursor(context.platform, reply, REPLY_BYTES);
    for (let left = MEMBERS_MAX; left > 0 && cursor.at < reply.length; left--) {
      const name = takeText(cursor);
      if (isSpoilt(cursor)) return context.drop(Drop.Malformed, fromId);
      addOther(groups, send, name);
    }
  } else if (reply[At.Kind] === Kind.Acknowledgement) {
    if (slot >= 0) {
      send.acknowledged.add(slot);
      send.others = send.others.filter((other) => other !== roster.nameAt(slot));
    } else if (fromId === context.id) addOther(groups, send, context.name);
  }
  if (slot >= 0) send.awaited.remove(slot);

  const progress = send.options.progress;
  if (send.awaited.isEmpty() && countOf(send) >= send.needed) finish(groups, send, true);
  else if (progress && countOf(send) > before) progress(acknowledgers(groups, send));
}

export function receiveReply(groups: GroupsState, fromId: number, reply: Bytes): void {
  // A gateway may relay one message twice over, if it reached it by two ways.
  for (const send of groups.sends.filter((other) => isSameMessage(other.frame, reply) && other.tries > 0))
    count(groups, send, fromId, reply);
}

/** What was known of these slots was known of other members. One that moved acknowledges again when asked again. */
export function forgetAnswers(send: Send, changed: MemberSet): void {
  const before = send.awaited.count();
  send.acknowledged.subtract(changed);
  send.awaited.subtract(changed);
  if (send.options.except) send.options.except.subtract(changed);
  // An awaited member has lost its slot, so an `all` can only time out.
  if (send.awaited.count() < before) send.needed = UNREACHABLE;
}
