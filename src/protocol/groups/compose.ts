// Checks what an application asks to send, and makes the frame.
import type { Bytes } from "../base/bytes.js";
import { nameBytes } from "../base/context.js";
import type { Context } from "../base/context.js";
import { Drop } from "../base/drops.js";
import { MEMBERS_MAX } from "../base/limits.js";
import { At, Flag, NEEDS_ALL, NEEDS_NONE, writeMessage } from "./frame.js";
import { bodyBytesMax, TIMEOUT_MS_MAX } from "./limits.js";
import type { Reliability, SendOptions, Tuple } from "./message.js";
import { ANY, Channel } from "./message.js";
import { checkInstance, checkType, isWhole } from "./tuple.js";

function neededFor(reliability: Reliability | undefined): number {
  if (reliability === undefined || reliability === "at-least-one") return 1;
  if (reliability === "unreliable") return NEEDS_NONE;
  if (reliability === "all") return NEEDS_ALL;
  if (typeof reliability === "number" && isWhole(reliability, 1, MEMBERS_MAX)) return reliability;
  throw new RangeError(
    `${reliability} is not a reliability; use "unreliable", "at-least-one", "all" or 1 to ${MEMBERS_MAX}`,
  );
}

function checkTuple(context: Context, tuple: Tuple, channel: Channel): void {
  checkInstance(tuple.instance);
  checkType(context.platform, tuple.type, channel);
  nameBytes(context.platform, "device", tuple.device);
}

export function checkTimeout(timeoutMs: number): void {
  if (!(timeoutMs > 0 && timeoutMs <= TIMEOUT_MS_MAX))
    throw new RangeError(`${timeoutMs} is not a timeout; give milliseconds, above 0 and up to a day`);
}

/** A frame that lacks only its number and times. It throws a RangeError at anything that cannot be sent. */
export function compose(context: Context, to: Tuple, body: Bytes, options: SendOptions): Bytes {
  const channel = options.channel || Channel.Application;
  const origin = options.origin;
  const needed = neededFor(options.reliability);
  const from = {
    instance: options.fromInstance === undefined ? 1 : options.fromInstance,
    type: options.fromType || to.type,
    device: origin ? origin.device : context.name,
  };
  checkTuple(context, to, channel);
  checkTuple(context, from, channel);
  if (body.length > bodyBytesMax(channel)) {
    context.drop(Drop.TooLarge);
    throw new RangeError(`the body has ${body.length} bytes; a message holds ${bodyBytesMax(channel)}, so split it`);
  }

  const frame = writeMessage(context.platform, from, to, body);
  // Upkeep's requests stand alone, and a relay's order is the first sender's affair.
  const isOrdered = needed !== NEEDS_NONE && to.device !== ANY && !origin && channel !== Channel.Upkeep;
  frame[At.Flags] = channel | (isOrdered ? Flag.Ordered : 0) | (origin ? Flag.Relayed : 0);
  frame[At.Needed] = needed;
  frame.setAt(At.SenderId, "i32", context.id);
  frame.setAt(At.SenderBoot, "i32", context.boot);
  if (origin) {
    frame.setAt(At.Stream, "i32", origin.stream);
    frame.setAt(At.Sequence, "u16", origin.sequence);
  }
  return frame;
}
