import type { Bytes } from "../base/bytes.js";
import { MEMBERS_MAX, SILENT_ROUNDS_MAX } from "../base/limits.js";
import type { Member } from "./member.js";
import { joinNotes, Note, noteValue } from "./notes.js";

/** A member that sends no word on it has readings that are fresh for one more round. */
const FRESH_AS_USUAL = 0x1111;

/** Lets a silent member's last readings stand while they are fresh. Make it before the rounds that it is to remember. */
export class Recent {
  /** For each slot that is not heard now, when the last round began in which it was. */
  private readonly heardAtMs: Bytes;
  /** Each member's notes of that round. */
  private notes: Bytes;
  private lastStartMs = -Infinity;

  constructor(private readonly member: Member) {
    this.heardAtMs = member.context.platform.alloc(MEMBERS_MAX * 8);
    this.notes = member.round.notes;
    member.recent = this;
  }

  value(slot: number, place: number): number {
    const round = this.member.round;
    if (place < 0 || round.heard.has(slot)) return round.value(slot, place);
    const heardAtMs = round.heardBefore.has(slot) ? this.lastStartMs : this.heardAtMs.getAt(slot * 8, "f64");
    // A round's readings are judged when it begins, and pulses jitter.
    const rounds = Math.max(1, Math.round((round.startedAtMs - heardAtMs) / round.waitMs));
    const fresh = (noteValue(this.notes, slot, Note.Fresh + (place >> 2), FRESH_AS_USUAL) >> ((place & 3) * 4)) & 15;
    return heardAtMs > 0 && rounds <= Math.min(fresh, SILENT_ROUNDS_MAX)
      ? round.lastValue(slot, place, this.notes)
      : NaN;
  }

  /** Just before a round gives way to the next. */
  keepRound(): void {
    const { context, round } = this.member;
    const lost = round.heardBefore.without(round.heard);
    for (let slot = lost.next(0); slot < MEMBERS_MAX; slot = lost.next(slot + 1))
      this.heardAtMs.setAt(slot * 8, "f64", this.lastStartMs);
    this.notes = round.hasReceipt ? round.notes : joinNotes(context, round.notes, this.notes, round.heard);
    this.lastStartMs = round.startedAtMs;
  }
}
