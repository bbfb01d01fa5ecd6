import { BODY_BYTES_MAX } from "../base/limits.js";
import type { Capacity } from "../base/limits.js";
import { Channel } from "./message.js";

/** UTF-8 bytes in a type. It has room for a floor's name between two segments. */
export const TYPE_BYTES_MAX = 64;
export const INSTANCE_MAX = 255;
/** A member beyond a bridge may have its site in front of its name. */
export const FAR_NAME_BYTES_MAX = 64;

/** A send's default timeout. */
export const TIMEOUT_INTERVALS = 5;
/** One day. A receiver must remember a message for this long. */
export const TIMEOUT_MS_MAX = 86400000;

/** The latest messages of a stream that a receiver tells apart: one bit each, in 16 bits. */
export const WINDOW = 16;
export const SEQUENCE_MAX = 65535;

/** How often a message may be passed on. Former holders of a floor can point at each other. */
export const FORWARDS_MAX = 4;

/** What a routed payload holds after the longest header of an upkeep message. No board keeps such a body. */
export const UPKEEP_BYTES_MAX = 992;

export function bodyBytesMax(channel: Channel): number {
  return channel === Channel.Upkeep ? UPKEEP_BYTES_MAX : BODY_BYTES_MAX;
}

/** Reliable sends in flight. A floor has a request and an answer; a host asks every member at once. */
export function sendsMax(capacity: Capacity, channel: Channel): number {
  if (channel === Channel.Application) return capacity.sends;
  return 2 * (channel === Channel.Floors ? capacity.floors : capacity.sends);
}

/** Senders that a receiver remembers: on a board, every member at once. */
export function streamsMax(capacity: Capacity): number {
  return Math.max(64, 16 * capacity.sends);
}

/** Acknowledgements put off: 8 on a board, 1,024 on a host. */
export function deferralsMax(capacity: Capacity): number {
  return (capacity.sends * capacity.interests) >> 2;
}
