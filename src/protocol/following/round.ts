import type { Bytes } from "../base/bytes.js";
import { findId } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import { idOf } from "../base/context.js";
import { MEMBERS_MAX, READINGS_MAX } from "../base/limits.js";
import { MemberSet } from "../base/member-set.js";
import type { Roster } from "./roster.js";
import { PulseAt, sectionEnd } from "./pulse-frame.js";
import { AGE_UNIT_MS } from "./readings.js";

/** Every member with an odd number of sensors wastes half a byte of ages. */
const RECORDS_BYTES = READINGS_MAX * 4 + (READINGS_MAX + MEMBERS_MAX) / 2;

/** The latest pulse that this device took, and what its replies have told so far. */
export class Round {
  /** Names one spell of one possessor. It is drawn at random, so no two boots share one. */
  reign = 0;
  number = 0;
  possessorSlot = 0;
  waitMs = 0;
  startedAtMs = 0;
  /** Who relayed the pulse; 0 at the possessor. */
  parentId = 0;
  /** The pulse as it is relayed. */
  pulse: Bytes;
  readonly heard = new MemberSet(0, 0);
  /** Who was heard in the round before. */
  readonly heardBefore = new MemberSet(0, 0);
  /** The records of the members heard, laid out by the roster. */
  readonly records: Bytes;

  constructor(
    private readonly context: Context,
    private readonly roster: Roster,
  ) {
    this.pulse = context.platform.alloc(PulseAt.State + 1);
    this.records = context.platform.alloc(RECORDS_BYTES);
  }

  begin(pulse: Bytes, parentId: number): void {
    this.pulse = pulse;
    this.reign = pulse.getAt(PulseAt.Reign, "i32");
    this.number = pulse.getAt(PulseAt.Number, "u32");
    this.possessorSlot = pulse[PulseAt.Possessor];
    this.waitMs = pulse.getAt(PulseAt.Wait, "u32");
    this.startedAtMs = this.context.nowMs;
    this.parentId = parentId;
    this.heardBefore.assign(this.heard.low, this.heard.high);
    this.heard.assign(0, 0);
    this.heard.add(this.roster.ownSlot);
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
    if (!this.heard.has(slot) || sensor < 0 || sensor >= this.roster.sensorCount(slot)) return NaN;
    return this.records.getAt(this.roster.recordAt(slot) + sensor * 4, "f32");
  }

  /** An upper bound on a reading's age, good to a factor of two; `NaN` where the value is. */
  ageMs(slot: number, sensor: number): number {
    if (isNaN(this.value(slot, sensor))) return NaN;
    const ages = this.records[this.roster.recordAt(slot) + this.roster.sensorCount(slot) * 4 + (sensor >> 1)];
    return (AGE_UNIT_MS << ((ages >> ((sensor & 1) * 4)) & 15)) + this.context.nowMs - this.startedAtMs;
  }

  reading(device: string, sensor: string): number {
    const platform = this.context.platform;
    const slot = this.roster.slotOf(idOf(platform, device));
    return slot < 0 ? NaN : this.value(slot, findId(this.roster.sensorIds(slot), idOf(platform, sensor), 4));
  }
}
