import type { Bytes } from "../base/bytes.js";
import { findId } from "../base/bytes.js";
import type { FloorConfig } from "../base/config.js";
import { idOf } from "../base/context.js";
import { MEMBERS_MAX } from "../base/limits.js";
import type { Platform } from "../base/platform.js";
import { LEASE_MS_MAX } from "./rules.js";

/** The ids of a floor's voters. It throws at a floor that cannot be. */
export function voterIds(platform: Platform, config: FloorConfig): Bytes {
  const count = config.voters.length;
  const ids = platform.alloc(count * 4);
  let isValid = count >= 1 && count <= MEMBERS_MAX && config.leaseMs >= 1 && config.leaseMs <= LEASE_MS_MAX;
  for (let i = 0; i < count && isValid; i++) {
    const id = idOf(platform, config.voters[i]);
    isValid = findId(ids, id, 4) < 0;
    ids.setAt(i * 4, "i32", id);
  }
  if (isValid) return ids;
  throw new RangeError(`the floor "${config.name}" needs 1 to 64 different voters, and a lease of 1 ms to 1 day`);
}

/** MurmurHash3's finaliser. Ids of similar names differ by regular steps, so their plain sums would often agree. */
export function mix(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), -2048144789);
  const twice = Math.imul(once ^ (once >>> 13), -1028477387);
  return twice ^ (twice >>> 16);
}
