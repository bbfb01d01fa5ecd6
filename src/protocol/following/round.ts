import type { Bytes } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import { idOf } from "../base/context.js";
import { noMembers } from "../base/member-set.js";
import { hasOutputOn, joinNotes, Note, NOTE_BYTES, noteValue, RESIDUE_BIAS } from "./notes.js";
import { PulseAt, PulseFlag, sectionEnd } from "./pulse-frame.js";
import type { Roster } from "./roster.js";

/** An age travels in four bits: code `n` means at most 2^n times this. */
export const AGE_UNIT_MS = 250;
/** Up to here, a 32-bit float holds every whole number. */
export const EXACT_FLOAT_MAX = 16777216;

/**
 * The latest pulse that this device took, and what its replies have told so far.
 * @packed
 */
export class Round {
  /** Names one spell of one possessor. It is drawn at random, so no two boots share one. */
  reign = 0;
  number = 0;
  possessorSlot = 0;
  waitMs = 0;
  startedAtMs = 0;
  /** Who relayed the pulse; 0 at the possessor. */
  parentId = 0;
  hasReceipt = false;
  /** The pulse as it is relayed. */
  pulse: Bytes;
  readonly heard = noMembers();
  /** Who was heard in the round before. */
  readonly heardBefore = noMembers();
  /** The records of the members heard, laid out by the roster. The others' are as they were last heard. */
  readonly records: Bytes;
  /** The notes of the members heard. */
  notes: Bytes;

  constructor(
    private readonly context: Context,
    private readonly roster: Roster,
  ) {
    this.pulse = context.platform.alloc(PulseAt.State + 1);
    this.records = roster.records;
    this.notes = context.platform.alloc(0);
  }

  begin(pulse: Bytes, parentId: number): void {
    this.pulse = pulse;
    this.reign = pulse.getAt(PulseAt.Reign, "i32");
    this.number = pulse.getAt(PulseAt.Number, "u32");
    this.possessorSlot = pulse[PulseAt.Possessor];
    this.waitMs = pulse.getAt(PulseAt.Wait, "u32");
    this.startedAtMs = this.context.nowMs;
    this.parentId = parentId;
    this.hasReceipt = false;
    this.heardBefore.assign(this.heard.low, this.heard.high);
    this.heard.assign(0, 0);
    this.heard.add(this.roster.ownSlot);
    if (this.notes.length > 0) this.notes = this.context.platform.alloc(0);
  }

  /** Adds one of this member's own notes. Call it when the pulse is reported, before the member replies. */
  addNote(kind: Note, value: number): void {
    const note = this.context.platform.alloc(NOTE_BYTES);
    note.setAt(0, "i32", this.roster.ownSlot | (kind << 8) | (value << 16));
    this.notes = joinNotes(this.context, this.notes, note, undefined);
  }

  hasFlag(flag: PulseFlag): boolean {
    return (this.pulse[PulseAt.Flags] & flag) !== 0;
  }

  /** The possessor has lengthened its wait, because the fleet has too much to do. */
  isSlowed(): boolean {
    return this.hasFlag(PulseFlag.Slowed);
  }

  /** Some member is short of time, or all were and the wait is still lengthened. */
  isStrained(): boolean {
    return this.hasFlag(PulseFlag.Strained | PulseFlag.Slowed);
  }

  name(): string {
    const reign = this.pulse.slice(PulseAt.Reign, PulseAt.Reign + 4).toString("hex");
    return `${this.roster.nameAt(this.possessorSlot)}/${reign}/${this.number}`;
  }

  state(): string {
    return this.pulse.slice(PulseAt.State + 1, sectionEnd(this.pulse, PulseAt.State)).toString();
  }

  isComplete(): boolean {
    return this.heard.covers(this.roster.members);
  }

  /** `NaN` if the member is unheard, or its reading stale or faulty. */
  value(slot: number, sensor: number): number {
    return this.heard.has(slot) ? this.lastValue(slot, sensor, this.notes) : NaN;
  }

  /** What a member's record says, whenever that came. `notes` are those that came with it. */
  lastValue(slot: number, sensor: number, notes: Bytes): number {
    if (sensor < 0 || sensor >= this.roster.sensorCount(slot)) return NaN;
    const value = this.records.getAt(this.roster.recordAt(slot) + sensor * 4, "f32");
    if (!(value >= EXACT_FLOAT_MAX)) return value;
    return value + noteValue(notes, slot, Note.Residue + sensor, RESIDUE_BIAS) - RESIDUE_BIAS;
  }

  /** An upper bound on a reading's age, good to a factor of two; `NaN` where the value is. */
  ageMs(slot: number, sensor: number): number {
    if (isNaN(this.value(slot, sensor))) return NaN;
    const ages = this.records[this.roster.recordAt(slot) + this.roster.sensorCount(slot) * 4 + (sensor >> 1)];
    return (AGE_UNIT_MS << ((ages >> ((sensor & 1) * 4)) & 15)) + this.context.nowMs - this.startedAtMs;
  }

  /** As it was when the round reached that member. False if it is unheard. */
  isOn(device: string, output: string): boolean {
    const slot = this.roster.slotNamed(device);
    return slot >= 0 && this.heard.has(slot) && hasOutputOn(this.notes, slot, idOf(this.context.platform, output));
  }

  reading(device: string, sensor: string): number {
    const slot = this.roster.slotNamed(device);
    return this.value(slot, this.roster.sensorNamed(slot, sensor));
  }
}
