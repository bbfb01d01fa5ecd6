import type { Bytes } from "./bytes.js";
import type { Context } from "./context.js";

/** The first byte of what a sealed datagram holds. From `Absent` on, a subscription's id follows it. */
export const enum Frame {
  Close = 1,
  Ping,
  Pong,
  Absent = 8,
  Pulse,
  Reply,
  Alive,
  Beacon,
  RosterRequest,
  RosterPage,
  Removals,
  Assertion,
  Verdict,
  Routed,
}

export const SUBSCRIPTION_AT = 1;
export const BODY_AT = 5;

/** A frame of `length` bytes in all, with its kind and subscription filled in. */
export function newFrame(subscription: { context: Context; id: number }, kind: Frame, length: number): Bytes {
  const frame = subscription.context.platform.alloc(length);
  frame[0] = kind;
  frame.setAt(SUBSCRIPTION_AT, "i32", subscription.id);
  return frame;
}

/** The low 16 bits of a time, for measuring round trips. Not `&`: a clock outgrows 32 bits. */
export function clockStamp(ms: number): number {
  return Math.floor(ms - Math.floor(ms / 65536) * 65536);
}
