// What a board is told when it is flashed. Node writes it and the firmware reads it, so it imports no DeviceScript.
import type { SubscriptionConfig } from "../src/protocol/base/config.js";
import type { RuledOutputConfig } from "../src/protocol/floor/ruled-output.js";
import type { SettingConfig } from "../src/protocol/upkeep/settings.js";
import type { StoredConfig } from "../src/protocol/upkeep/stored.js";

export const PROVISION_VERSION = 1;
/** The parts are the settings `sys0`, `sys1` and so on. */
export const PROVISION_KEY = "sys";
/** The record in which an update leaves a later provision: a hash, and then JSON with no `key` and no `link`. */
export const UPDATE_RECORD = "update";
export const UPDATE_CHECK_BYTES = 4;
/** A setting's key and JSON value have 231 bytes together. */
const PART_DIGITS = 220;
/** As hex it then takes half of the 16 KB that a board has for settings. */
export const PROVISION_BYTES_MAX = 4000;

/** One reading that the board shares. */
export interface SensorProvision {
  /** The reading's name, and its source's key in the wiring or in `startMember`'s options. */
  name: string;
  everyMs: number;
  /** Twice `everyMs` unless set. */
  staleMs?: number;
  unit?: string;
  /** Two or more `[raw, value]` points, by rising raw value. Straight lines join them, and the outer ones go on. */
  calibrate?: number[][];
  /** The least and the most that it can be, once calibrated. */
  range?: number[];
}

/** Its name is also its relay's key in the wiring, and its floor may be of any of the board's subscriptions. */
export type OutputProvision = RuledOutputConfig;

/** A value that `systole set` can change. */
export type SettingProvision = SettingConfig;

/** A counter's total is stored under its name and this mark, which no other name can hold. */
export const TOTAL_MARK = "\t";

export interface Provision {
  version: number;
  name: string;
  /** The fleet's key, as 64 hex digits. */
  key: string;
  /** The program's version, as `systole status` shows it. */
  program?: string;
  /** The first is the one that `startMember` returns. */
  subscriptions: SubscriptionConfig[];
  sensors?: SensorProvision[];
  outputs?: OutputProvision[];
  settings?: SettingProvision[];
  buttons?: string[];
  stored?: StoredConfig[];
  /** Handed to the wiring's link, Wi-Fi secrets included. Without it the board has no link. */
  link?: unknown;
}

/**
 * The settings that hold a provision; flash stores each as a JSON string. A part is a letter, `m` if more follow and
 * `z` if not, then hex digits of the JSON text. So a `.env` file can carry it: it has no `#` and is no number.
 */
export function provisionSettings(provision: Provision): Record<string, string> {
  const digits = Buffer.from(JSON.stringify(provision)).toString("hex");
  if (digits.length > 2 * PROVISION_BYTES_MAX)
    throw new RangeError(
      `the settings of "${provision.name}" take ${digits.length / 2} bytes; a board holds ${PROVISION_BYTES_MAX}`,
    );
  const settings: Record<string, string> = {};
  for (let at = 0; at < digits.length; at += PART_DIGITS) {
    const mark = at + PART_DIGITS < digits.length ? "m" : "z";
    settings[PROVISION_KEY + at / PART_DIGITS] = mark + digits.slice(at, at + PART_DIGITS);
  }
  return settings;
}
