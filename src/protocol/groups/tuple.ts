import { NAME_BYTES_MAX } from "../base/limits.js";
import type { Platform } from "../base/platform.js";
import { INSTANCE_MAX, TYPE_BYTES_MAX } from "./limits.js";
import type { Handler, Tuple } from "./message.js";
import { ANY, ANY_INSTANCE, Channel } from "./message.js";

/**
 * One interest. The instance, channel and bridge mark share a field, because each field costs a board heap.
 * @packed
 */
export class Interest {
  readonly marks: number;

  constructor(
    readonly type: string,
    readonly handler: Handler,
    instance: number,
    channel: Channel,
    bridge: boolean,
  ) {
    this.marks = instance | (channel << 8) | (bridge ? 0x400 : 0);
  }
}

export function instanceOf(interest: Interest): number {
  return interest.marks & 0xff;
}

export function channelOf(interest: Interest): Channel {
  return (interest.marks >> 8) & 3;
}

export function isBridge(interest: Interest): boolean {
  return (interest.marks & 0x400) !== 0;
}

/** The whole group of a type: `(*, type, *)`. */
export function groupOf(type: string): Tuple {
  return { instance: ANY_INSTANCE, type, device: ANY };
}

/** True if a destination type reaches an interest: one that is equal to it or below it, by whole segments. */
export function reaches(destination: string, interest: string): boolean {
  return (
    destination === interest || destination === ANY || interest === ANY || interest.indexOf(destination + ".") === 0
  );
}

/** Whether an interest takes a destination's instance and type. The device is the caller's to check. */
export function matches(interest: Interest, to: Tuple): boolean {
  if (isBridge(interest)) return reaches(to.type, interest.type) || reaches(interest.type, to.type);
  const instance = instanceOf(interest);
  if (instance !== to.instance && instance !== ANY_INSTANCE && to.instance !== ANY_INSTANCE) return false;
  return reaches(to.type, interest.type);
}

/** False for the wildcard, and for a name that grew too long as its invalid UTF-8 was replaced. */
export function isAddressable(platform: Platform, device: string): boolean {
  return device !== ANY && device !== "" && platform.encode(device).length <= NAME_BYTES_MAX;
}

export function isWhole(value: number, least: number, most: number): boolean {
  return value >= least && value <= most && Math.floor(value) === value;
}

export function checkInstance(instance: number): void {
  if (!isWhole(instance, ANY_INSTANCE, INSTANCE_MAX))
    throw new RangeError(`${instance} is not an instance; use 1 to ${INSTANCE_MAX}, or 0 for any`);
}

/** Throws unless it is a dotted name or the wildcard. The library's own types hold names, so only their size counts. */
export function checkType(platform: Platform, type: string, channel: Channel): void {
  const length = typeof type === "string" ? platform.encode(type).length : 0;
  if (length === 0 || length > TYPE_BYTES_MAX)
    throw new RangeError(`the type "${type}" has ${length} bytes; a type has 1 to ${TYPE_BYTES_MAX}`);
  if (channel !== Channel.Application || type === ANY) return;
  if (type.indexOf(ANY) >= 0)
    throw new RangeError(`the type "${type}" has a * in it; * stands alone, and "a" already reaches "a.b"`);
  if (("." + type + ".").indexOf("..") >= 0)
    throw new RangeError(`the type "${type}" has an empty segment; write it as in "vent.north"`);
}
