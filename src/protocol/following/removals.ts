import type { Bytes } from "../base/bytes.js";
import { findId } from "../base/bytes.js";
import { lengthened, recordKey } from "../base/context.js";
import type { Platform } from "../base/platform.js";
import { REMOVALS_MAX } from "../base/limits.js";

/** A device's id, then the version of the last word on it: odd if that removed it, even if that added it. */
export const REMOVAL_BYTES = 8;
const VERSION_AT = 4;
const VERSION_MAX = 0x3fffffff;
const FEW_ROWS = 8;

/** The stored record is the rows as they stand. Its key starts with the version of that format. */
const KEY_PREFIX = "r1";

/** Finding room scans the table, so one merge does it only this often. The next exchange does the rest. */
const EVICTIONS_MAX = 16;

/**
 * Who was removed by assertion, and who was added since. Every member stores it. Two tables merge by keeping the higher
 * version of each row, so only a later add lifts a removal. When it is full, the oldest add makes room.
 * @packed
 */
export class Removals {
  /** Most fleets have no rows or a few, so it is lengthened at the first, and to its full size after `FEW_ROWS`. */
  rows: Bytes;
  count = 0;
  /** Equal for equal tables, whatever their order. */
  digest = 0;
  /** It changed, and the neighbours have not been told. */
  isNews = false;
  private readonly key: string;

  constructor(
    readonly platform: Platform,
    subscriptionId: number,
  ) {
    this.key = recordKey(platform, KEY_PREFIX, subscriptionId);
    this.rows = platform.alloc(0);
    const stored = platform.load(this.key);
    if (stored) mergeRows(this, stored, 0);
  }

  /** 0 for a device that the table does not know. */
  versionOf(id: number): number {
    const row = this.count === 0 ? -1 : findId(this.rows, id, REMOVAL_BYTES);
    return row < 0 ? 0 : versionAt(this.rows, row);
  }

  isRemoved(id: number): boolean {
    return (this.versionOf(id) & 1) === 1;
  }

  /** The device that a row removes, or 0 if it adds one. */
  removedAt(row: number): number {
    return (versionAt(this.rows, row) & 1) === 1 ? this.rows.getAt(row * REMOVAL_BYTES, "i32") : 0;
  }

  /**
   * Records a verdict. False if there is no room, because every row is a removal. The two sides of a split count rounds
   * alike, so the round's number orders verdicts that never heard of each other.
   */
  rule(id: number, isRemoved: boolean, roundNumber: number): boolean {
    let newest = Math.min(roundNumber * 2, VERSION_MAX >> 1);
    for (let row = 0; row < this.count; row++) newest = Math.max(newest, versionAt(this.rows, row));
    const row = this.platform.alloc(REMOVAL_BYTES);
    row.setAt(0, "i32", id);
    row.setAt(VERSION_AT, "i32", (newest | 1) + (isRemoved ? 2 : 1));
    return this.merge(row, 0);
  }

  /** Takes in the rows from `from` on, and stores the table if that changed it. */
  merge(rows: Bytes, from: number): boolean {
    if (!mergeRows(this, rows, from)) return false;
    this.isNews = true;
    this.platform.save(this.key, this.rows.slice(0, this.count * REMOVAL_BYTES));
    return true;
  }
}

function versionAt(rows: Bytes, row: number): number {
  return rows.getAt(row * REMOVAL_BYTES + VERSION_AT, "i32");
}

/** Every device ranks rows alike, so full tables converge: removals before adds, old removals and new adds first. */
function worth(id: number, version: number): number {
  return ((version & 1) === 1 ? 2 * VERSION_MAX - version : version) + (id & 0xfffff) / 0x100000;
}

/** The row that a newcomer of this worth displaces, or -1. */
function rowToEvict(rows: Bytes, newWorth: number): number {
  let weakest = -1;
  let least = newWorth;
  for (let row = 0; row < REMOVALS_MAX; row++) {
    const rowWorth = worth(rows.getAt(row * REMOVAL_BYTES, "i32"), versionAt(rows, row));
    if (rowWorth >= least) continue;
    weakest = row;
    least = rowWorth;
  }
  return weakest;
}

function mergeRows(removals: Removals, source: Bytes, from: number): boolean {
  let rows = removals.rows;
  let isChanged = false;
  let evictions = 0;
  for (let at = from; at + REMOVAL_BYTES <= source.length; at += REMOVAL_BYTES) {
    const id = source.getAt(at, "i32");
    const version = source.getAt(at + VERSION_AT, "i32");
    if (id === 0 || version > VERSION_MAX || version <= removals.versionOf(id)) continue;
    let row = findId(rows, id, REMOVAL_BYTES);
    if (row < 0 && removals.count < REMOVALS_MAX) {
      row = removals.count++;
      if (row === 0 || row === FEW_ROWS)
        removals.rows = rows = lengthened(
          removals.platform,
          rows,
          (row === 0 ? FEW_ROWS : REMOVALS_MAX - FEW_ROWS) * REMOVAL_BYTES,
        );
    }
    if (row < 0 && evictions++ < EVICTIONS_MAX) row = rowToEvict(rows, worth(id, version));
    if (row < 0) continue;
    removals.digest ^= rowHash(rows, row * REMOVAL_BYTES) ^ rowHash(source, at);
    rows.blitAt(row * REMOVAL_BYTES, source, at, REMOVAL_BYTES);
    isChanged = true;
  }
  return isChanged;
}

/** 0 for an empty row. */
function rowHash(rows: Bytes, at: number): number {
  const mixed = rows.getAt(at, "i32") ^ Math.imul(rows.getAt(at + VERSION_AT, "i32"), 0x2c1b3c6d);
  return Math.imul(mixed ^ (mixed >>> 15), 0x297a2d39);
}
