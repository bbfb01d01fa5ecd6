import type { Bytes } from "../base/bytes.js";
import { findId } from "../base/bytes.js";
import type { SensorConfig } from "../base/config.js";
import type { Context } from "../base/context.js";
import { idOf, nameBytes } from "../base/context.js";
import { MEMBER_READINGS_MAX, SILENT_ROUNDS_MAX } from "../base/limits.js";
import { Note, RESIDUE_BIAS } from "./notes.js";
import type { Round } from "./round.js";
import { AGE_UNIT_MS, EXACT_FLOAT_MAX } from "./round.js";

const AGE_CODE_MAX = 15;
/** What does not fit a 32-bit float is no reading. */
const FLOAT_MAX = 3.4028235677973362e38;
const COUNT_MAX = 4294967296;

/** This device's own latest readings. */
export class Readings {
  /** The sensors' ids, as a roster entry lists them. */
  readonly ids: Bytes;
  private readonly values: number[] = [];
  private readonly readAtMs: number[] = [];
  private readonly staleMs: number[] = [];
  /** The ids of its outputs that are on. */
  private outputs: number[] | undefined = undefined;

  constructor(
    private readonly context: Context,
    sensors: SensorConfig[],
  ) {
    const platform = context.platform;
    if (sensors.length > MEMBER_READINGS_MAX)
      throw new RangeError(
        `"${context.name}" has ${sensors.length} readings; a member has ${MEMBER_READINGS_MAX} at most`,
      );
    this.ids = platform.alloc(sensors.length * 4);
    for (let i = 0; i < sensors.length; i++) {
      const name = sensors[i].name;
      nameBytes(platform, "sensor", name);
      const id = idOf(platform, name);
      if (findId(this.ids, id, 4) >= 0) throw new RangeError(`"${context.name}" has the sensor "${name}" twice`);
      this.ids.setAt(i * 4, "i32", id);
      this.staleMs[i] = sensors[i].staleMs;
      this.set(i, NaN);
    }
  }

  set(sensor: number, value: number): void {
    this.values[sensor] = Math.abs(value) <= FLOAT_MAX ? value : NaN;
    this.readAtMs[sensor] = this.context.nowMs;
  }

  setOutput(id: number, on: boolean): void {
    const ids = on ? [id] : [];
    if (this.outputs) for (const other of this.outputs) if (other !== id) ids.push(other);
    this.outputs = ids.length > 0 ? ids : undefined;
  }

  /** Writes this member's record into a round that has just begun, with the notes that go with it. */
  writeRecord(round: Round, offset: number): void {
    const records = round.records;
    const count = this.values.length;
    let ages = 0;
    let fresh = 0;
    let isFreshAsUsual = true;
    for (let i = 0; i < count; i++) {
      const ageMs = this.context.nowMs - this.readAtMs[i];
      const staleMs = this.staleMs[i];
      const value = ageMs > staleMs ? NaN : this.values[i];
      records.setAt(offset + i * 4, "f32", value);
      if (value > EXACT_FLOAT_MAX && value <= COUNT_MAX && value === Math.floor(value))
        round.addNote(Note.Residue + i, value - records.getAt(offset + i * 4, "f32") + RESIDUE_BIAS);
      let code = 0;
      while (AGE_UNIT_MS << code < ageMs && code < AGE_CODE_MAX) code++;
      ages |= code << (i * 4);
      if (staleMs === 2 * round.waitMs) fresh |= 1 << (i * 4);
      else {
        fresh |= Math.max(0, Math.min((staleMs - ageMs) / round.waitMs, SILENT_ROUNDS_MAX)) << (i * 4);
        isFreshAsUsual = false;
      }
    }
    for (let i = 0; i < count; i += 2) records[offset + count * 4 + (i >> 1)] = (ages >> (i * 4)) & 255;
    if (this.outputs) for (const id of this.outputs) round.addNote(Note.Output, id);
    if (!isFreshAsUsual)
      for (let i = 0; i < count; i += 4) round.addNote(Note.Fresh + (i >> 2), (fresh >> (i * 4)) & 0xffff);
  }
}
