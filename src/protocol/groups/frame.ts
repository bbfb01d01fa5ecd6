// The payloads that type-groups route. docs/internals/type-groups.md gives the same layout as tables.
import type { Bytes } from "../base/bytes.js";
import { NAME_BYTES_MAX } from "../base/limits.js";
import type { Platform } from "../base/platform.js";
import { Cursor, isSpoilt, putBytes, putText, takeText, written } from "../base/cursor.js";
import { bodyBytesMax, TYPE_BYTES_MAX } from "./limits.js";
import type { Channel, Message, Reliability, Tuple } from "./message.js";

export const enum Kind {
  Message = 1,
  Acknowledgement,
  /** A bridge's acknowledgement, followed by the names of those who have the message. */
  RelayedAcknowledgement,
  /** The receiver is not in the group. */
  NotInGroup,
  /** A message sent back, with a ticket, by a receiver that may have forgotten it. */
  Challenge,
  /** The sender took an interest; its report follows. */
  Announcement,
}

/** Offsets. */
export const enum At {
  Kind = 0,
  Stream = 1,
  Sequence = 5,
  Flags = 7,
  Needed = 8,
  Forwards = 9,
  SenderId = 10,
  TimeoutMs = 14,
  /** Streams that the sender began after this one, and the newest sequence in the last, when this copy left. */
  StreamsSince = 18,
  NewestSequence = 20,
  /** Only the sender reads these two: they let it vouch even for an unreliable message, of which it keeps nothing. */
  SenderBoot = 22,
  DeadlineMs = 26,
  TicketBoot = 34,
  TicketSecond = 38,
  FromInstance = 42,
  ToInstance = 43,
  /** The source's device and type, then the destination's, each after a byte of length. Then the body. */
  Texts = 44,
}

/** A reply to a message ends after the sequence. */
export const REPLY_BYTES = 7;
const HEAD_BYTES_MAX = At.Texts + 4 + 2 * (NAME_BYTES_MAX + TYPE_BYTES_MAX);

export const enum Flag {
  ChannelMask = 3,
  Ordered = 4,
  Relayed = 8,
  /** A receiver outside the group says so. */
  AnswerAnyway = 16,
}

export const NEEDS_NONE = 0;
export const NEEDS_ALL = 255;

function putTuple(cursor: Cursor, tuple: Tuple, instanceAt: number): void {
  cursor.bytes[instanceAt] = tuple.instance;
  putText(cursor, tuple.device, NAME_BYTES_MAX);
  putText(cursor, tuple.type, TYPE_BYTES_MAX);
}

function takeTuple(cursor: Cursor, instanceAt: number): Tuple {
  const device = takeText(cursor);
  return { instance: cursor.bytes[instanceAt], type: takeText(cursor), device };
}

/** A message whose identity, flags and times are still to be set. */
export function writeMessage(platform: Platform, from: Tuple, to: Tuple, body: Bytes): Bytes {
  const cursor = new Cursor(platform, platform.alloc(HEAD_BYTES_MAX + body.length), At.Texts);
  cursor.bytes[At.Kind] = Kind.Message;
  putTuple(cursor, from, At.FromInstance);
  putTuple(cursor, to, At.ToInstance);
  putBytes(cursor, body);
  return written(cursor);
}

export function streamIn(frame: Bytes): number {
  return frame.getAt(At.Stream, "i32");
}

export function sequenceIn(frame: Bytes): number {
  return frame.getAt(At.Sequence, "u16");
}

export function channelIn(frame: Bytes): Channel {
  return frame[At.Flags] & Flag.ChannelMask;
}

export function hasFlag(frame: Bytes, flag: Flag): boolean {
  return (frame[At.Flags] & flag) !== 0;
}

function reliabilityOf(needed: number): Reliability {
  if (needed === NEEDS_NONE) return "unreliable";
  if (needed === NEEDS_ALL) return "all";
  return needed === 1 ? "at-least-one" : needed;
}

/** Reads a message, or gives `undefined` if it is malformed. */
export function readMessage(platform: Platform, frame: Bytes): Message | undefined {
  if (frame.length < At.Texts) return undefined;
  const cursor = new Cursor(platform, frame, At.Texts);
  const from = takeTuple(cursor, At.FromInstance);
  const to = takeTuple(cursor, At.ToInstance);
  const stream = streamIn(frame);
  if (isSpoilt(cursor) || stream === 0 || frame.length - cursor.at > bodyBytesMax(channelIn(frame))) return undefined;
  return {
    from,
    to,
    body: frame.slice(cursor.at),
    reliability: reliabilityOf(frame[At.Needed]),
    timeoutMs: frame.getAt(At.TimeoutMs, "u32"),
    origin: { device: from.device, stream, sequence: sequenceIn(frame) },
    senderId: frame.getAt(At.SenderId, "i32"),
    isRelayed: hasFlag(frame, Flag.Relayed),
    frame,
  };
}

/** True if both frames are about one message. */
export function isSameMessage(a: Bytes, b: Bytes): boolean {
  return streamIn(a) === streamIn(b) && sequenceIn(a) === sequenceIn(b);
}

/** A reply to the message that `about` names. */
export function writeReply(about: Bytes, kind: Kind): Bytes {
  const reply = about.slice(0, REPLY_BYTES);
  reply[At.Kind] = kind;
  return reply;
}
