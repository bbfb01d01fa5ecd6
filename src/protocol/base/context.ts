import type { Bytes } from "./bytes.js";
import { hashOf } from "./bytes.js";
import type { Drop } from "./drops.js";
import { DROP_KINDS } from "./drops.js";
import type { Capacity } from "./limits.js";
import { NAME_BYTES_MAX } from "./limits.js";
import type { Observer } from "../observer.js";
import type { Address, Platform } from "./platform.js";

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

/** A random signed 32-bit number, never 0. */
export function randomId(platform: Platform): number {
  return platform.random(4).getAt(0, "i32") || 1;
}

/** What all parts of one device share: who it is, the time, and the ways out. */
export class Context {
  readonly id: number;
  /** Differs at every boot. */
  readonly boot: number;
  /** The earliest time that any part asked for since the last poll began. */
  wakeAtMs: number;
  /** A 32-bit count for each `Drop`. */
  readonly drops: Bytes;

  constructor(
    readonly platform: Platform,
    readonly observer: Observer,
    readonly name: string,
    readonly capacity: Capacity,
    public nowMs: number,
  ) {
    this.id = idOf(platform, name);
    this.boot = randomId(platform);
    this.wakeAtMs = nowMs;
    this.drops = platform.alloc(DROP_KINDS * 4);
  }

  /** Asks for a poll no later than `atMs`. Each poll forgets all requests, so a waiting part asks again. */
  wake(atMs: number): void {
    if (atMs < this.wakeAtMs) this.wakeAtMs = atMs;
  }

  /** True if `atMs` has come. Otherwise it asks for a poll at that time. */
  isDue(atMs: number): boolean {
    if (this.nowMs >= atMs) return true;
    if (atMs < this.wakeAtMs) this.wakeAtMs = atMs;
    return false;
  }

  drop(reason: Drop, deviceId?: number, from?: Address): void {
    this.drops.setAt(reason * 4, "u32", this.drops.getAt(reason * 4, "u32") + 1);
    this.observer.drop(reason, deviceId || 0, from || 0);
  }
}
