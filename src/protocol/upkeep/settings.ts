// A device's settings: what was provisioned, and what has been set over the network since. The table is the record.
import type { Bytes } from "../base/bytes.js";
import { idOf, nameBytes } from "../base/context.js";
import type { Cursor } from "../base/cursor.js";
import { putBytes } from "../base/cursor.js";
import type { Platform } from "../base/platform.js";
import { Result, SETTINGS_MAX, SETTINGS_RECORD } from "./wire.js";

export type SettingValue = number | boolean;

/** A setting's type is that of its provisioned `value`. */
export interface SettingConfig {
  name: string;
  value: SettingValue;
  min?: number;
  max?: number;
  /** What its values from 0 up stand for. */
  choices?: string[];
}

const RECORD_VERSION = 1;
const REVISION = 1;
const FIRST_ROW = 5;

const enum Row {
  /** A hash of all that was provisioned. A stored value counts only while that is the same, so a new flash wins. */
  Id = 0,
  IsSwitch = 4,
  Value = 5,
  Min = 13,
  Max = 21,
  Bytes = 29,
}

function rowOf(index: number): number {
  return FIRST_ROW + index * Row.Bytes;
}

function isInRange(table: Bytes, row: number, value: number): boolean {
  if (table[row + Row.IsSwitch]) return value === 0 || value === 1;
  const isFinite = value - value === 0;
  return isFinite && value >= table.getAt(row + Row.Min, "f64") && value <= table.getAt(row + Row.Max, "f64");
}

function provision(platform: Platform, table: Bytes, row: number, config: SettingConfig): void {
  const { name, value, min, max, choices } = config;
  nameBytes(platform, "setting", name);
  table.setAt(
    row + Row.Id,
    "i32",
    idOf(platform, `${name} ${value} ${min} ${max}${choices ? choices.join("\n") : ""}`),
  );
  table[row + Row.IsSwitch] = typeof value === "number" ? 0 : 1;
  table.setAt(row + Row.Value, "f64", +value);
  table.setAt(row + Row.Min, "f64", min === undefined ? -Infinity : min);
  table.setAt(row + Row.Max, "f64", max === undefined ? Infinity : max);
}

function restore(table: Bytes, row: number, record: Bytes): void {
  for (let at = FIRST_ROW; at + Row.Bytes <= record.length; at += Row.Bytes) {
    const value = record.getAt(at + Row.Value, "f64");
    if (record.getAt(at, "i32") === table.getAt(row, "i32") && isInRange(table, row, value))
      table.setAt(row + Row.Value, "f64", value);
  }
}

/** It throws a RangeError at a bad name, or at too many settings. */
export function loadSettings(platform: Platform, configs: SettingConfig[]): Bytes {
  if (configs.length > SETTINGS_MAX)
    throw new RangeError(`there are ${configs.length} settings; a device has at most ${SETTINGS_MAX}`);
  const table = platform.alloc(rowOf(configs.length));
  const stored = platform.load(SETTINGS_RECORD);
  const record = stored && stored.length >= FIRST_ROW && stored[0] === RECORD_VERSION ? stored : table;
  table.blitAt(REVISION, record.slice(REVISION, FIRST_ROW), 0, 4);
  table[0] = RECORD_VERSION;
  for (let i = 0; i < configs.length; i++) {
    provision(platform, table, rowOf(i), configs[i]);
    restore(table, rowOf(i), record);
  }
  return table;
}

export function valueAt(table: Bytes, index: number): SettingValue {
  const value = table.getAt(rowOf(index) + Row.Value, "f64");
  return table[rowOf(index) + Row.IsSwitch] ? value === 1 : value;
}

export function revisionOf(table: Bytes): number {
  return table.getAt(REVISION, "u32");
}

/** What a request asks of one setting. */
export interface Change {
  revision: number;
  isSwitch: number;
  value: number;
}

/** Stores a value. One that is in force already succeeds and writes nothing. */
export function store(platform: Platform, table: Bytes, index: number, change: Change): Result {
  const row = rowOf(index);
  if (change.isSwitch !== table[row + Row.IsSwitch]) return Result.WrongType;
  if (!isInRange(table, row, change.value)) return Result.OutOfRange;
  if (change.value === table.getAt(row + Row.Value, "f64")) return Result.Done;
  if (change.revision !== revisionOf(table)) return Result.Stale;
  const record = table.slice();
  record.setAt(REVISION, "u32", change.revision + 1);
  record.setAt(row + Row.Value, "f64", change.value);
  platform.save(SETTINGS_RECORD, record);
  table.blitAt(0, record, 0, record.length);
  return Result.Done;
}

export function putValue(answer: Cursor, table: Bytes, index: number, withRange: boolean): void {
  const row = rowOf(index);
  putBytes(answer, table.slice(row + Row.IsSwitch, row + (withRange ? Row.Bytes : Row.Min)));
}
