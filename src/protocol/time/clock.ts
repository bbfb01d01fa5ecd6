// The time of day rides in notes. A gateway tells it in every round. While none does, one member that knows it takes
// over, so that a board which restarts learns it again.
import type { Bytes } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import { Note, NOTE_BYTES } from "../following/notes.js";
import type { Round } from "../following/round.js";

/** What a gateway knows, and tells. Times are Unix milliseconds, and offsets minutes east of UTC. */
export interface Dating {
  utcMs: number;
  offset: number;
  /** When the clocks next change, to `nextOffset`. */
  changeMs: number;
  nextOffset: number;
}

/** Each is a note of 16 bits, whose kind is `Note.Time` plus this. */
const enum Word {
  /** Minutes since the teller's knowledge came from a gateway; 0 only from a gateway itself. */
  Age,
  /** When the round began at the teller, in milliseconds: three words, the lowest first. */
  Utc,
  Offset = 4,
  NextOffset,
  /** In minutes: two words. */
  Change,
  Count = 8,
}

const MINUTE_MS = 60000;
const WORD_RANGE = 65536;
/** Rounds without a word before a member speaks up, plus up to seven by its slot so that few do at once. */
const SILENT_ROUNDS = 2;
/** A pulse that came late sets a clock back a little. The time then stands still, so that no minute comes twice. */
const HELD_MS_MAX = MINUTE_MS;

function addWords(round: Round, first: Word, count: number, value: number): void {
  for (let i = 0; i < count; i++, value = Math.floor(value / WORD_RANGE))
    round.addNote(Note.Time + first + i, value - Math.floor(value / WORD_RANGE) * WORD_RANGE);
}

function wordsAt(notes: Bytes, at: number, first: Word, count: number): number {
  let value = 0;
  for (let i = first + count - 1; i >= first; i--)
    value = value * WORD_RANGE + notes.getAt(at + i * NOTE_BYTES + 2, "u16");
  return value;
}

/** Call it when the pulse is reported. `utcMs` is the time at which the round began. */
export function tellTime(round: Round, dating: Dating, age: number): void {
  addWords(round, Word.Age, 1, age);
  addWords(round, Word.Utc, 3, Math.floor(dating.utcMs));
  addWords(round, Word.Offset, 1, dating.offset);
  addWords(round, Word.NextOffset, 1, dating.nextOffset);
  addWords(round, Word.Change, 2, dating.changeMs / MINUTE_MS);
}

/** Where the whole telling with the lowest age starts, and of equals the lowest slot's; or -1. */
function findBest(notes: Bytes): number {
  let best = -1;
  let bestRank = Infinity;
  for (let at = notes.indexOf(Note.Time, 0) - 1; at > -2; at = notes.indexOf(Note.Time, at + 2) - 1) {
    const last = at + (Word.Count - 1) * NOTE_BYTES;
    if (at & (NOTE_BYTES - 1) || last >= notes.length || notes[last] !== notes[at]) continue;
    const rank = notes.getAt(at + 2, "u16") * 64 + notes[at];
    if (notes[last + 1] !== Note.Time + Word.Count - 1 || rank >= bestRank) continue;
    best = at;
    bestRank = rank;
  }
  return best;
}

/** One device's knowledge of the time, from the rounds of one subscription. */
export class FleetClock {
  /** As last heard, for the moment `heardAtMs` of this device's clock. */
  private dating: Dating | undefined = undefined;
  private heardAtMs = 0;
  /** When a gateway last vouched for it. */
  private vouchedAtMs = -Infinity;
  private silentRounds = 0;
  private shownMs = 0;

  constructor(
    private readonly context: Context,
    private readonly round: Round,
    private readonly roster: { readonly ownSlot: number },
  ) {}

  /** When the pulse is reported. */
  onPulse(): void {
    const dating = this.dating;
    if (!dating || this.silentRounds <= SILENT_ROUNDS + (this.roster.ownSlot & 7)) return;
    dating.utcMs += this.round.startedAtMs - this.heardAtMs;
    this.heardAtMs = this.round.startedAtMs;
    tellTime(this.round, dating, this.age());
  }

  /** When the view is reported. */
  onView(): void {
    const { notes, startedAtMs } = this.round;
    const at = findBest(notes);
    const age = at < 0 ? Infinity : notes.getAt(at + 2, "u16");
    // Ages are rounded up, so the same knowledge may seem a minute older.
    if (age > this.age() + 1 || notes[at] === this.roster.ownSlot) {
      // Else all that were cut off would speak at once when they meet again.
      this.silentRounds = this.round.heard.count() > 1 ? this.silentRounds + 1 : 0;
      return;
    }
    this.silentRounds = 0;
    this.heardAtMs = startedAtMs;
    this.vouchedAtMs = Math.max(this.vouchedAtMs, startedAtMs - age * MINUTE_MS);
    this.dating = {
      utcMs: wordsAt(notes, at, Word.Utc, 3),
      offset: (wordsAt(notes, at, Word.Offset, 1) << 16) >> 16,
      nextOffset: (wordsAt(notes, at, Word.NextOffset, 1) << 16) >> 16,
      changeMs: wordsAt(notes, at, Word.Change, 2) * MINUTE_MS,
    };
  }

  /** Unix time plus the zone's offset, or `undefined` until it is known. */
  localMs(): number | undefined {
    const dating = this.dating;
    if (!dating) return undefined;
    const utcMs = dating.utcMs + this.context.nowMs - this.heardAtMs;
    if (utcMs > this.shownMs || utcMs < this.shownMs - HELD_MS_MAX) this.shownMs = utcMs;
    return this.shownMs + (this.shownMs < dating.changeMs ? dating.offset : dating.nextOffset) * MINUTE_MS;
  }

  private age(): number {
    return Math.min(Math.floor((this.context.nowMs - this.vouchedAtMs) / MINUTE_MS) + 1, WORD_RANGE - 1);
  }
}
