// Acknowledgements that the application gives later, as a gateway does once a real member has the message.
import type { Bytes } from "../base/bytes.js";
import { Drop } from "../base/drops.js";
import { PAYLOAD_BYTES_MAX } from "../base/limits.js";
import type { Platform } from "../base/platform.js";
import { Cursor, putBytes, putText, written } from "../base/cursor.js";
import { At, isSameMessage, Kind, NEEDS_NONE, writeReply } from "./frame.js";
import type { GroupsState } from "./state.js";
import { sendTo } from "./inbox.js";
import { deferralsMax, FAR_NAME_BYTES_MAX } from "./limits.js";
import type { Message } from "./message.js";
import { expiryOf, secondOf } from "./streams.js";

/** A message that was taken, and whose acknowledgement is the application's to give. */
export interface Deferral {
  /** The reply to repeat once it is answered. Until then it only names the message. */
  reply: Bytes;
  isAnswered: boolean;
  senderId: number;
  expirySecond: number;
}

export class Deferrals {
  list: Deferral[] = [];

  constructor(private readonly groups: GroupsState) {}

  /** True if this message's acknowledgement is not the library's to give. It repeats one that has been given. */
  holds(message: Message, isRepeat: boolean): boolean {
    const deferral = this.list.find((other) => isSameMessage(other.reply, message.frame));
    if (!deferral) return false;
    deferral.expirySecond = Math.max(deferral.expirySecond, expiryOf(this.groups.carrier.context, message.frame));
    if (deferral.isAnswered && isRepeat) sendTo(this.groups, message.senderId, deferral.reply);
    return true;
  }

  forget(frame: Bytes): void {
    this.list = this.list.filter((other) => !isSameMessage(other.reply, frame));
  }
}

/**
 * From a handler that accepts: keeps the acknowledgement back until `acknowledge`. Repeats are then neither delivered
 * nor acknowledged. It gives `undefined` if too many are kept back, and the handler must then decline.
 */
export function defer(groups: GroupsState, message: Message): Deferral | undefined {
  const context = groups.carrier.context;
  const deferral = {
    reply: writeReply(message.frame, Kind.Acknowledgement),
    isAnswered: false,
    senderId: message.senderId,
    expirySecond: expiryOf(context, message.frame),
  };
  if (message.frame[At.Needed] === NEEDS_NONE) return deferral;
  const deferrals = groups.deferrals || new Deferrals(groups);
  const most = deferralsMax(context.capacity);
  groups.deferrals = deferrals;
  // An expired one stays while there is room: a second gateway's copy may still come, and must not be acknowledged.
  if (deferrals.list.length >= most)
    deferrals.list = deferrals.list.filter((other) => other.expirySecond > secondOf(context.nowMs));
  if (deferrals.list.length >= most) {
    context.drop(Drop.SendsFull, message.senderId);
    return undefined;
  }
  deferrals.list.push(deferral);
  return deferral;
}

/** It leaves out names that do not fit: saying less is never false. */
function relayedAcknowledgement(platform: Platform, about: Bytes, names: string[]): Bytes {
  const cursor = new Cursor(platform, platform.alloc(PAYLOAD_BYTES_MAX), 0);
  putBytes(cursor, writeReply(about, Kind.RelayedAcknowledgement));
  for (const name of names) {
    const length = platform.encode(name).length;
    if (length <= FAR_NAME_BYTES_MAX && cursor.at + length < PAYLOAD_BYTES_MAX) putText(cursor, name, length);
  }
  return written(cursor);
}

/**
 * Gives a deferred acknowledgement. A bridge passes `by`, the real members that have the message, and may call again
 * as more do; the sender counts those names and not the bridge. An empty list says that the far group is empty.
 */
export function acknowledge(groups: GroupsState, deferral: Deferral, by?: string[]): void {
  const deferrals = groups.deferrals;
  if (!deferrals || deferrals.list.indexOf(deferral) < 0) return;
  deferral.isAnswered = true;
  if (by) deferral.reply = relayedAcknowledgement(groups.carrier.context.platform, deferral.reply, by);
  else deferrals.forget(deferral.reply);
  sendTo(groups, deferral.senderId, deferral.reply);
}
