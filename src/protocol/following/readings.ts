import type { Bytes } from "../base/bytes.js";
import { findId } from "../base/bytes.js";
import type { SensorConfig } from "../base/config.js";
import type { Context } from "../base/context.js";
import { idOf, nameBytes } from "../base/context.js";
import { MEMBER_READINGS_MAX } from "../base/limits.js";

const VALUE_AT = 0;
const STALE_AT = 4;
const READ_AT = 8;
const ROW_BYTES = 16;

/** An age travels in four bits: code `n` means at most 2^n times this. */
export const AGE_UNIT_MS = 250;
const AGE_CODE_MAX = 15;

/** A member's record in a reply: a 32-bit float for each sensor, then their ages. */
export function recordBytes(sensors: number): number {
  return sensors * 4 + ((sensors + 1) >> 1);
}

/**
 * This device's own latest readings.
 * @packed
 */
export class Readings {
  /** The sensors' ids, as a roster entry lists them. */
  readonly ids: Bytes;
  private readonly rows: Bytes;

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
    this.rows = platform.alloc(sensors.length * ROW_BYTES);
    for (let i = 0; i < sensors.length; i++) {
      const name = sensors[i].name;
      nameBytes(platform, "sensor", name);
      if (findId(this.ids, idOf(platform, name), 4) >= 0)
        throw new RangeError(`"${context.name}" has the sensor "${name}" twice`);
      this.ids.setAt(i * 4, "i32", idOf(platform, name));
      this.rows.setAt(i * ROW_BYTES + STALE_AT, "f32", sensors[i].staleMs);
      this.set(i, NaN);
    }
  }

  set(sensor: number, value: number): void {
    const at = sensor * ROW_BYTES;
    this.rows.setAt(at + VALUE_AT, "f32", value);
    // What does not fit a 32-bit float is no reading either.
    if (Math.abs(this.rows.getAt(at + VALUE_AT, "f32")) === Infinity) this.rows.setAt(at + VALUE_AT, "f32", NaN);
    this.rows.setAt(at + READ_AT, "f64", this.context.nowMs);
  }

  writeRecord(records: Bytes, offset: number): void {
    const count = this.ids.length >> 2;
    const agesAt = offset + count * 4;
    records.fillAt(agesAt, (count + 1) >> 1, 0);
    for (let i = 0; i < count; i++) {
      const at = i * ROW_BYTES;
      const ageMs = this.context.nowMs - this.rows.getAt(at + READ_AT, "f64");
      if (ageMs > this.rows.getAt(at + STALE_AT, "f32")) records.setAt(offset + i * 4, "f32", NaN);
      else records.blitAt(offset + i * 4, this.rows, at + VALUE_AT, 4);
      let code = 0;
      while (code < AGE_CODE_MAX && AGE_UNIT_MS << code < ageMs) code++;
      records[agesAt + (i >> 1)] |= code << ((i & 1) * 4);
    }
  }
}
