// What a device's answers say, and how the asker reads them. A reader may run past the end: check the cursor after it.
import type { Bytes } from "../base/bytes.js";
import { DROP_KINDS, dropName } from "../base/drops.js";
import type { Roster } from "../following/roster.js";
import type { Cursor } from "../base/cursor.js";
import { takeByte, takeBytes, takeList, takeNumber, takeText } from "../base/cursor.js";
import type { SettingValue } from "./settings.js";
import type { OutputState } from "./upkeep.js";
import { FINGERPRINT_BYTES } from "./wire.js";

/** Keys are given by their fingerprints, 16 hex digits. */
export interface KeyReport {
  /** Names this state of the keys. A step must quote it. */
  revision: number;
  /** The key under which it opens synapses. */
  primary: string;
  /** A second key that it accepts, during a change. */
  other: string | undefined;
  /** Every synapse of its is under the primary key. */
  isRenewed: boolean;
}

export interface SynapseReport {
  peerId: number;
  /** Empty if the neighbour is not in the asker's roster. */
  peer: string;
  rttMs: number;
  /** 0 to 1. */
  loss: number;
}

export interface Status {
  program: string;
  /** The same, and after a `+` what tells a board's provisions apart. */
  build: string;
  uptimeMs: number;
  /** Boots before this one, since its flash was last erased. */
  restarts: number;
  /** Empty if there was none in this boot. */
  lastError: string;
  /** NaN without a radio. */
  signalDbm: number;
  sensors: string[];
  synapses: SynapseReport[];
  /** Counts in this boot, by reason; reasons with none are left out. */
  drops: Record<string, number>;
  keys: KeyReport;
}

export interface SettingReport {
  name: string;
  value: SettingValue;
}

/** What a person or a program can switch and set. */
export interface Controls {
  outputs: OutputState[];
  /** It rises with each stored change of a setting. */
  revision: number;
  settings: SettingReport[];
}

export interface InterestReport {
  instance: number;
  isBridge: boolean;
  type: string;
}

export interface LogReport {
  /** All that it has printed in this boot. */
  printedBytes: number;
  /** The end of that. Each line is a level's character, a space and the text. */
  tail: Bytes;
}

export function takeLog(cursor: Cursor): LogReport {
  const printedBytes = takeNumber(cursor);
  return { printedBytes, tail: takeBytes(cursor, Math.max(0, cursor.bytes.length - cursor.at)) };
}

export function takeValue(cursor: Cursor): SettingValue {
  const isSwitch = takeByte(cursor) === 1;
  const value = takeNumber(cursor);
  return isSwitch ? value !== 0 : value;
}

export function takeKeys(cursor: Cursor): KeyReport {
  const revision = takeNumber(cursor);
  const isRenewed = takeByte(cursor) === 1;
  const hasOther = takeByte(cursor) !== 0;
  const primary = takeBytes(cursor, FINGERPRINT_BYTES).toString("hex");
  const other = takeBytes(cursor, FINGERPRINT_BYTES).toString("hex");
  return { revision, primary, other: hasOther ? other : undefined, isRenewed };
}

function takeSynapse(cursor: Cursor, roster: Roster): SynapseReport {
  const peerId = takeNumber(cursor);
  const slot = roster.slotOf(peerId);
  const rttMs = takeNumber(cursor);
  const loss = takeNumber(cursor);
  return { peerId, peer: slot < 0 ? "" : roster.nameAt(slot), rttMs, loss };
}

function takeDrops(cursor: Cursor): Record<string, number> {
  const drops: Record<string, number> = {};
  const counts = takeList(cursor, () => takeBytes(cursor, 4).getAt(0, "u32"));
  for (let reason = 0; reason < counts.length; reason++)
    if (counts[reason] > 0) drops[reason < DROP_KINDS ? dropName(reason) : `reason-${reason}`] = counts[reason];
  return drops;
}

export function takeStatus(cursor: Cursor, roster: Roster): Status {
  const build = takeText(cursor);
  const program = build.length > 8 && build.charAt(8) === "+" ? build.slice(0, 8) : build;
  const uptimeMs = takeNumber(cursor);
  const restarts = takeNumber(cursor);
  const lastError = takeText(cursor);
  const signalDbm = takeNumber(cursor);
  const sensors = takeList(cursor, () => takeText(cursor));
  const synapses = takeList(cursor, () => takeSynapse(cursor, roster));
  const drops = takeDrops(cursor);
  return { program, build, uptimeMs, restarts, lastError, signalDbm, sensors, synapses, drops, keys: takeKeys(cursor) };
}

export function takeControls(cursor: Cursor): Controls {
  const outputs = takeList(cursor, () => ({ name: takeText(cursor), on: takeByte(cursor) === 1 }));
  const revision = takeNumber(cursor);
  const settings = takeList(cursor, () => ({ name: takeText(cursor), value: takeValue(cursor) }));
  return { outputs, revision, settings };
}

export function takeInterests(cursor: Cursor): InterestReport[] {
  return takeList(cursor, () => ({
    instance: takeByte(cursor),
    isBridge: takeByte(cursor) === 1,
    type: takeText(cursor),
  }));
}
