import type { Bytes } from "./bytes.js";
import { hashOf } from "./bytes.js";
import type { Drop } from "./drops.js";
import { DROP_KINDS } from "./drops.js";
import type { Capacity } from "./limits.js";
import { NAME_BYTES_MAX, NONCE_BYTES } from "./limits.js";
import type { Address, Platform } from "./platform.js";
import type { Reports } from "./reports.js";

/** The number by which a name is known on the wire. */
export function idOf(platform: Platform, name: string): number {
  const bytes = platform.encode(name);
  return hashOf(bytes, 0, bytes.length);
}

/** A name's bytes. It throws if they are too few or too many; `what` says whose name it is. */
export function nameBytes(platform: Platform, what: string, name: string): Bytes {
  const bytes = platform.encode(name);
  if (bytes.length === 0 || bytes.length > NAME_BYTES_MAX)
    throw new RangeError(`the ${what} name "${name}" has ${bytes.length} bytes; a name has 1 to ${NAME_BYTES_MAX}`);
  return bytes;
}

/** A copy with `more` zeroed bytes at its end, for a table that is only as long as it has had to be. */
export function lengthened(platform: Platform, bytes: Bytes, more: number): Bytes {
  const copy = platform.alloc(bytes.length + more);
  copy.blitAt(0, bytes, 0, bytes.length);
  return copy;
}

/** A random signed 32-bit number, never 0. */
export function randomId(platform: Platform): number {
  return platform.random(4).getAt(0, "i32") || 1;
}

/** The key of a stored record: a word for its kind, then the id in hexadecimal. */
export function recordKey(platform: Platform, kind: string, id: number): string {
  const bytes = platform.alloc(4);
  bytes.setAt(0, "i32", id);
  return kind + bytes.toString("hex");
}

/** Something that runs at each of a device's polls. It asks for the polls that it needs. */
export interface Part {
  poll(): void;
}

/** A part's `poll`. A closure keeps its maker's whole frame, so make one in a function that has nothing else. */
export type Poller = () => void;

/** What all parts of one device share: who it is, the time, and the ways out. */
export class Context {
  readonly id: number;
  /** Differs at every boot. */
  readonly boot: number;
  /** When the next poll is due: the earliest of `choreAtMs` and the alarms. */
  wakeAtMs: number;
  /** The earliest time that any part asked for since the last poll began. */
  choreAtMs: number;
  /** One for each subscription. Unlike a chore it can be put off, and its poll is for the round alone. */
  readonly alarms: number[] = [];
  /** The time that the device has spent computing. Its runner adds to it. */
  busyMs = 0;
  /**
   * Until then, more input may be waiting, so silence proves nothing. After a datagram, a runner sets it as far ahead
   * as that one took.
   */
  quietAtMs = 0;
  /** Room for a nonce, used anew for each sealed datagram. */
  readonly nonce: Bytes;
  /** A 32-bit count for each `Drop`. */
  readonly drops: Bytes;

  constructor(
    readonly platform: Platform,
    readonly observer: Reports,
    readonly name: string,
    readonly capacity: Capacity,
    public nowMs: number,
  ) {
    this.id = idOf(platform, name);
    this.boot = randomId(platform);
    this.wakeAtMs = nowMs;
    this.choreAtMs = nowMs;
    this.nonce = platform.alloc(NONCE_BYTES);
    this.drops = platform.alloc(DROP_KINDS * 4);
  }

  /** Asks for a poll no later than `atMs`. Each poll forgets all requests, so a waiting part asks again. */
  wake(atMs: number): void {
    if (atMs >= this.choreAtMs) return;
    this.choreAtMs = atMs;
    if (atMs < this.wakeAtMs) this.wakeAtMs = atMs;
  }

  wakeNow(): void {
    this.wake(this.nowMs);
  }

  setAlarm(index: number, atMs: number): void {
    this.alarms[index] = atMs;
    this.wakeAtMs = Math.min(this.choreAtMs, atMs);
    if (this.alarms.length > 1) for (const alarmMs of this.alarms) this.wakeAtMs = Math.min(this.wakeAtMs, alarmMs);
  }

  /** True if `atMs` has come. Otherwise it asks for a poll at that time. */
  isDue(atMs: number): boolean {
    if (this.nowMs >= atMs) return true;
    this.wake(atMs);
    return false;
  }

  drop(reason: Drop, deviceId?: number, from?: Address): void {
    this.drops.setAt(reason * 4, "u32", this.drops.getAt(reason * 4, "u32") + 1);
    this.observer.drop(reason, deviceId || 0, from || 0);
  }
}
