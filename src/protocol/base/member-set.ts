import type { Bytes } from "./bytes.js";
import { MEMBERS_MAX } from "./limits.js";

function bitCount(word: number): number {
  const pairs = (word & 0x55555555) + ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** The first slot at or after `from` whose bit is set in these two words, or `MEMBERS_MAX`. */
export function nextSlot(low: number, high: number, from: number): number {
  if (from >= MEMBERS_MAX) return MEMBERS_MAX;
  const lowRest = from < 32 ? low & (-1 << from) : 0;
  const rest = lowRest !== 0 ? lowRest : from <= 32 ? high : high & (-1 << (from - 32));
  if (rest === 0) return MEMBERS_MAX;
  return (lowRest !== 0 ? 0 : 32) + bitCount((rest - 1) & ~rest);
}

/**
 * A set of roster slots, as two 32-bit words so that a union costs two operations on the device.
 * @packed
 */
export class MemberSet {
  constructor(
    public low: number,
    public high: number,
  ) {}

  has(slot: number): boolean {
    return slot >= 0 && (((slot < 32 ? this.low : this.high) >>> (slot & 31)) & 1) === 1;
  }

  add(slot: number): void {
    if (slot < 32) this.low |= 1 << slot;
    else this.high |= 1 << (slot - 32);
  }

  remove(slot: number): void {
    if (slot < 32) this.low &= ~(1 << slot);
    else this.high &= ~(1 << (slot - 32));
  }

  assign(low: number, high: number): void {
    this.low = low;
    this.high = high;
  }

  covers(other: MemberSet): boolean {
    return (other.low & ~this.low) === 0 && (other.high & ~this.high) === 0;
  }

  count(): number {
    return bitCount(this.low) + bitCount(this.high);
  }

  /** The first slot at or after `from`, or `MEMBERS_MAX`. */
  next(from: number): number {
    return nextSlot(this.low, this.high, from);
  }

  write(bytes: Bytes, offset: number): void {
    bytes.setAt(offset, "i32", this.low);
    bytes.setAt(offset + 4, "i32", this.high);
  }
}

export function readMemberSet(bytes: Bytes, offset: number): MemberSet {
  return new MemberSet(bytes.getAt(offset, "i32"), bytes.getAt(offset + 4, "i32"));
}
