import type { Bytes } from "./bytes.js";
import { MEMBERS_MAX } from "./limits.js";

export function bitCount(word: number): number {
  const pairs = (word & 0x55555555) + ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** The place of a word's one bit, plus 48, by the top five bits of its product with a de Bruijn sequence. */
const BIT_PLACES = "01L2M>H3NFD?IA48OK=GEC@7J<B6;5:9";
const DE_BRUIJN = 0x077cb531;

/** The first slot at or after `from` whose bit is set in these two words, or `MEMBERS_MAX`. */
export function nextSlot(low: number, high: number, from: number): number {
  let rest = from < 32 ? low & (-1 << from) : 0;
  let first = -48;
  if (rest === 0) {
    rest = from <= 32 ? high : high & (-1 << (from - 32));
    if (rest === 0 || from >= MEMBERS_MAX) return MEMBERS_MAX;
    first += 32;
  }
  return first + BIT_PLACES.charCodeAt(Math.imul(rest & ~(rest - 1), DE_BRUIJN) >>> 27);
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

  unite(more: MemberSet): void {
    this.low |= more.low;
    this.high |= more.high;
  }

  subtract(gone: MemberSet): void {
    this.low &= ~gone.low;
    this.high &= ~gone.high;
  }

  /** A new set, of those that `other` lacks. */
  without(other: MemberSet): MemberSet {
    return new MemberSet(this.low & ~other.low, this.high & ~other.high);
  }

  copy(): MemberSet {
    return new MemberSet(this.low, this.high);
  }

  isEmpty(): boolean {
    return (this.low | this.high) === 0;
  }

  covers(other: MemberSet): boolean {
    return (other.low & ~this.low) === 0 && (other.high & ~this.high) === 0;
  }

  count(): number {
    return this.high === 0 ? bitCount(this.low) : bitCount(this.low) + bitCount(this.high);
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

export function noMembers(): MemberSet {
  return new MemberSet(0, 0);
}

/** The set of one slot, or an empty one for -1. */
export function onlyMember(slot: number): MemberSet {
  const set = noMembers();
  if (slot >= 0) set.add(slot);
  return set;
}
