// A send, and the count of who has its message.
import type { Bytes } from "../base/bytes.js";
import { idOf } from "../base/context.js";
import { Drop } from "../base/drops.js";
import { MEMBERS_MAX } from "../base/limits.js";
import { MemberSet } from "../base/member-set.js";
import { Cursor, isSpoilt, takeText } from "./cursor.js";
import { At, isSameMessage, Kind, REPLY_BYTES } from "./frame.js";
import type { Groups } from "./groups.js";
import type { SendOptions } from "./message.js";
import { isEmpty, subtract } from "./sets.js";

/** More acknowledgements than a send can get. */
const UNREACHABLE = 1000;

/** @packed */
export class Send {
  tries = 0;
  dueAtMs = 0;
  needed: number;
  /** Ordered messages to one tuple share a lane, and each waits until the one before it has ended. Others have 0. */
  lane = 0;
  readonly acknowledged = new MemberSet(0, 0);
  /** For `all`: the members of the group, as known when sent, that have not answered. */
  readonly awaited = new MemberSet(0, 0);
  /** Those who have the message and no slot: members beyond a bridge, or this device outside the roster. */
  others: string[] = [];

  constructor(
    readonly frame: Bytes,
    readonly options: SendOptions,
  ) {
    this.needed = frame[At.Needed];
  }
}

export function namesOf(groups: Groups, set: MemberSet): string[] {
  const roster = groups.subscription.roster;
  const names: string[] = [];
  for (let slot = set.next(0); slot < MEMBERS_MAX; slot = set.next(slot + 1))
    if (roster.members.has(slot)) names.push(roster.nameAt(slot));
  return names;
}

function acknowledgers(groups: Groups, send: Send): string[] {
  const names = namesOf(groups, send.acknowledged);
  for (const name of send.others) names.push(name);
  return names;
}

function countOf(send: Send): number {
  return send.acknowledged.count() + send.others.length;
}

/** False if it had ended already. */
export function withdraw(groups: Groups, send: Send): boolean {
  const context = groups.subscription.context;
  const before = groups.sends.length;
  groups.sends = groups.sends.filter((other) => other !== send);
  if (send.lane !== 0) context.wake(context.nowMs);
  return groups.sends.length < before;
}

export function finish(groups: Groups, send: Send, acknowledged: boolean): void {
  const done = send.options.done;
  if (withdraw(groups, send) && done) done({ acknowledged, by: acknowledgers(groups, send) });
}

/**
 * Counts a name, unless it is counted already: a device that is in two subscriptions can answer both by itself and
 * through a bridge. A board keeps no more names than it must.
 */
function addOther(groups: Groups, send: Send, name: string): void {
  const subscription = groups.subscription;
  const context = subscription.context;
  if (send.others.length >= 2 * context.capacity.sends && countOf(send) >= Math.min(send.needed, MEMBERS_MAX)) return;
  const slot = subscription.roster.slotOf(idOf(context.platform, name));
  if (!send.acknowledged.has(slot) && send.others.indexOf(name) < 0) send.others.push(name);
}

function count(groups: Groups, send: Send, fromId: number, reply: Bytes): void {
  const context = groups.subscription.context;
  const roster = groups.subscription.roster;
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
  if (isEmpty(send.awaited) && countOf(send) >= send.needed) finish(groups, send, true);
  else if (progress && countOf(send) > before) progress(acknowledgers(groups, send));
}

export function receiveReply(groups: Groups, fromId: number, reply: Bytes): void {
  // A gateway may relay one message twice over, if it reached it by two ways.
  for (const send of groups.sends.filter((other) => isSameMessage(other.frame, reply) && other.tries > 0))
    count(groups, send, fromId, reply);
}

/** What was known of these slots was known of other members. One that moved acknowledges again when asked again. */
export function forgetAnswers(send: Send, changed: MemberSet): void {
  const before = send.awaited.count();
  subtract(send.acknowledged, changed);
  subtract(send.awaited, changed);
  if (send.options.except) subtract(send.options.except, changed);
  // An awaited member has lost its slot, so an `all` can only time out.
  if (send.awaited.count() < before) send.needed = UNREACHABLE;
}
