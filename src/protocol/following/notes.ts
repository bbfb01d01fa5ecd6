// How the wire grows. A member may add notes to its record, and they reach every member with it. Relays pass them on
// unread, so a new kind needs code only where it is written and where it is read. A device that does not read notes
// is sent none.
import type { Bytes } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import { Drop } from "../base/drops.js";
import { NOTES_MAX } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";

/** The writer's slot, the kind, and a 16-bit value. */
export const NOTE_BYTES = 4;

export const enum Note {
  /** In a flood: the member is a follower. */
  Follower = 1,
  /** While the fleet is slowed: its load in percent, and in the high byte its parent's round trip in units of 16 ms. */
  Strain,
  /** Four bits a sensor, and the next kind for the last four: the later rounds in which it is fresh. By default, one. */
  Fresh,
  /** Plus the sensor's place: what a large count exceeds its 32-bit float by, plus `RESIDUE_BIAS`. */
  Residue = 8,
  /** An output is on: the low half of its name's id. */
  Output = 16,
  /** This and the next seven, in a row: the time of day. See time/clock.ts. */
  Time = 24,
}
export const RESIDUE_BIAS = 256;

/** Where the next note of this slot and kind lies, at or after `from`, or -1. */
export function findNote(notes: Bytes, slot: number, kind: Note, from: number): number {
  let at = notes.indexOf(slot, from);
  while (at >= 0 && ((at & (NOTE_BYTES - 1)) !== 0 || notes[at + 1] !== kind)) at = notes.indexOf(slot, at + 1);
  return at;
}

export function noteValue(notes: Bytes, slot: number, kind: Note, otherwise: number): number {
  const at = findNote(notes, slot, kind, 0);
  return at < 0 ? otherwise : notes.getAt(at + 2, "u16");
}

export function hasOutputOn(notes: Bytes, slot: number, outputId: number): boolean {
  for (let at = findNote(notes, slot, Note.Output, 0); at >= 0; at = findNote(notes, slot, Note.Output, at + 1))
    if (notes.getAt(at + 2, "u16") === (outputId & 0xffff)) return true;
  return false;
}

/** `notes`, and those of `more` whose writer is not in `except`. Past the limit, the last are left out and counted. */
export function joinNotes(context: Context, notes: Bytes, more: Bytes, except: MemberSet | undefined): Bytes {
  const joined = context.platform.alloc(notes.length + more.length);
  let end = notes.length;
  joined.blitAt(0, notes, 0, end);
  for (let at = 0; at < more.length; at += NOTE_BYTES) {
    if (except && except.has(more[at])) continue;
    if (end === NOTES_MAX * NOTE_BYTES) {
      context.drop(Drop.TooLarge);
      break;
    }
    joined.blitAt(end, more, at, NOTE_BYTES);
    end += NOTE_BYTES;
  }
  return joined.slice(0, end);
}
