// Records lie in slot order, so each run of neighbouring slots is one block, and holes in the roster do not break it.
// An edge carries the same members round after round, so it keeps the list of their blocks.
import type { Bytes } from "../base/bytes.js";
import { MEMBERS_MAX } from "../base/limits.js";
import { nextSlot } from "../base/member-set.js";
import type { Roster } from "./roster.js";

export const enum BlocksAt {
  Low = 0,
  High = 4,
  /** Of all the blocks together. */
  Bytes = 8,
  First = 10,
}

export const enum BlockAt {
  Offset = 0,
  Length = 2,
  Slot = 4,
  Slots = 5,
  Next = 6,
}

/** The blocks of a set of members. `known` is an earlier result under the same roster. */
export function blocksOf(roster: Roster, low: number, high: number, known: Bytes | undefined): Bytes {
  if (known && known.getAt(BlocksAt.Low, "i32") === low && known.getAt(BlocksAt.High, "i32") === high) return known;
  const blocks = roster.context.platform.alloc(BlocksAt.First + (MEMBERS_MAX / 2) * BlockAt.Next);
  let at: number = BlocksAt.First;
  let bytes = 0;
  for (let start = nextSlot(low, high, 0); start < MEMBERS_MAX; at += BlockAt.Next) {
    const end = nextSlot(roster.members.low & ~low, roster.members.high & ~high, start);
    const offset = roster.recordAt(start);
    const length = roster.recordAt(end) - offset;
    blocks.setAt(at, "i32", offset | (length << 16));
    blocks.setAt(at + BlockAt.Slot, "u16", start | ((end - start) << 8));
    bytes += length;
    start = nextSlot(low, high, end);
  }
  blocks.setAt(BlocksAt.Low, "i32", low);
  blocks.setAt(BlocksAt.High, "i32", high);
  blocks.setAt(BlocksAt.Bytes, "u16", bytes);
  return blocks.slice(0, at);
}
