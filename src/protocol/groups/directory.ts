// The naming service's table, in the form in which it travels: for each key, in falling order, the slots that hold it.
// Keys that do not fit are cut off, and their holders become "wide": candidates for every key from the cut downwards.
// So a full directory names too many members, and never too few.
import type { Bytes } from "../base/bytes.js";
import { CARGO_BYTES_MAX, MEMBER_SET_BYTES, MEMBERS_MAX } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";
import { noMembers, readMemberSet } from "../base/member-set.js";
import type { Platform } from "../base/platform.js";

/** Offsets. The first two matter only in a report: the directory of some members, by their own word. */
export const enum Head {
  Flags = 0,
  Reporters = 1,
  Wide = 9,
  /** The highest key that was cut off, or 0. */
  Cut = 17,
  Entries = 21,
}

/** A key is above 0 and has these bits. */
export const KEY_MASK = 0x7fffff;
/** An entry is a word: the key, then in the low byte one slot, or this mark and a set of members after the word. */
const SEVERAL = 255;

function keyAt(directory: Bytes, at: number): number {
  return at < directory.length ? directory.getAt(at, "i32") >> 8 : 0;
}

function entryEnd(directory: Bytes, at: number): number {
  return at + (directory[at] === SEVERAL ? 4 + MEMBER_SET_BYTES : 4);
}

function addHolders(to: MemberSet, directory: Bytes, at: number): void {
  if (directory[at] === SEVERAL) to.unite(readMemberSet(directory, at + 4));
  else to.add(directory[at]);
}

/** True if it can be read safely. A wrong order or cut only misleads, until the members concerned report. */
export function isDirectory(bytes: Bytes): boolean {
  let at: number = Head.Entries;
  while (at + 4 <= bytes.length && keyAt(bytes, at) > 0 && (bytes[at] < MEMBERS_MAX || bytes[at] === SEVERAL))
    at = entryEnd(bytes, at);
  return at === bytes.length && at <= CARGO_BYTES_MAX;
}

/** One member's report of these keys, which may repeat and come in any order. */
export function reportOf(platform: Platform, slot: number, keys: number[]): Bytes {
  const report = platform.alloc(Head.Entries + 4 * keys.length);
  report[Head.Reporters + (slot >> 3)] = 1 << (slot & 7);
  let end: number = Head.Entries;
  for (const key of keys) {
    let at: number = Head.Entries;
    while (report.getAt(at, "i32") >> 8 > key) at += 4;
    if (report.getAt(at, "i32") >> 8 === key) continue;
    report.blitAt(at + 4, report.slice(at, end), 0, end - at);
    report.setAt(at, "i32", (key << 8) | slot);
    end += 4;
  }
  const whole = report.slice(0, end);
  return end <= CARGO_BYTES_MAX ? whole : combine(platform, platform.alloc(Head.Entries), whole, false);
}

/** Both in one. Order and repetition do not matter, unless the report `replaces` what `old` has of its reporters. */
export function combine(platform: Platform, old: Bytes, report: Bytes, replaces: boolean): Bytes {
  const result = platform.alloc(CARGO_BYTES_MAX);
  const gone = replaces ? readMemberSet(report, Head.Reporters) : noMembers();
  const wide = readMemberSet(old, Head.Wide);
  wide.subtract(gone);
  let cut = Math.max(wide.isEmpty() ? 0 : old.getAt(Head.Cut, "i32"), report.getAt(Head.Cut, "i32"));
  wide.unite(readMemberSet(report, Head.Wide));

  let end: number = Head.Entries;
  let oldAt = end;
  let reportAt = end;
  for (;;) {
    const oldKey = keyAt(old, oldAt);
    const reportKey = keyAt(report, reportAt);
    const key = Math.max(oldKey, reportKey);
    if (key === 0) break;
    // Most entries have one holder and stay as they are, and a board has few steps in a turn.
    const isKept = oldKey > reportKey && old[oldAt] !== SEVERAL && !gone.has(old[oldAt]);
    if (isKept && key > cut && end + 4 <= CARGO_BYTES_MAX) {
      result.blitAt(end, old, oldAt, 4);
      end += 4;
      oldAt += 4;
      continue;
    }
    const holders = noMembers();
    if (oldKey === key) {
      addHolders(holders, old, oldAt);
      holders.subtract(gone);
      oldAt = entryEnd(old, oldAt);
    }
    if (reportKey === key) {
      addHolders(holders, report, reportAt);
      reportAt = entryEnd(report, reportAt);
    }
    const count = holders.count();
    if (count === 0) continue;
    if (key > cut && end + (count > 1 ? 4 + MEMBER_SET_BYTES : 4) <= CARGO_BYTES_MAX) {
      result.setAt(end, "i32", (key << 8) | (count > 1 ? SEVERAL : holders.next(0)));
      if (count > 1) holders.write(result, end + 4);
      end = entryEnd(result, end);
    } else {
      cut = Math.max(cut, key);
      wide.unite(holders);
    }
  }
  if (!replaces) for (let at = 0; at < Head.Wide; at++) result[at] = old[at] | report[at];
  wide.write(result, Head.Wide);
  result.setAt(Head.Cut, "i32", cut);
  return result.slice(0, end);
}

/** Adds to `found` all who may hold a key that is the same as `key` in the bits of `mask`. */
export function lookUp(directory: Bytes, key: number, mask: number, found: MemberSet): void {
  if (key <= directory.getAt(Head.Cut, "i32")) found.unite(readMemberSet(directory, Head.Wide));
  for (let at: number = Head.Entries; at < directory.length; at = entryEnd(directory, at))
    if (((keyAt(directory, at) ^ key) & mask) === 0) addHolders(found, directory, at);
}
