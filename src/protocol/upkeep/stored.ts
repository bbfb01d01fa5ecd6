// Numbers that a program keeps, and counters' totals, in one record: a version, then a name's id and a double for each.
import type { Context } from "../base/context.js";
import { idOf } from "../base/context.js";

export interface StoredConfig {
  name: string;
  /** Its first value. */
  value: number;
}

/** With a board's counters, the record then fits one of the runtime's settings, and so is one write. */
export const STORED_MAX = 8;

const RECORD = "stored";
const RECORD_VERSION = 1;
const ROW_BYTES = 12;
/** Every change is written within this time, and each number earns one early write in it. */
export const STORED_PERIOD_MS = 840000;
/** Early writes that a number can save up. */
export const STORED_BURST = 6;
/** A value is written early only once it has stood this long, so one that never stands spends nothing. */
const STILL_MS = 1500;

interface Kept {
  readonly name: string;
  value: number;
  /** What the flash has. */
  saved: number;
  /** When it is to be written at the latest, and when it last changed. */
  dueAtMs: number;
  changedAtMs: number;
  /** From then on it has an early write to spend. */
  creditAtMs: number;
}

/** It is polled as a part of its device. Make it while the platform's records can be loaded. */
export class StoredNumbers {
  private readonly all: Kept[] = [];

  constructor(
    private readonly context: Context,
    configs: StoredConfig[],
  ) {
    const record = context.platform.load(RECORD);
    for (const config of configs) {
      const id = idOf(context.platform, config.name);
      let value = config.value;
      if (record && record[0] === RECORD_VERSION)
        for (let at = 1; at + ROW_BYTES <= record.length; at += ROW_BYTES)
          if (record.getAt(at, "i32") === id) value = record.getAt(at + 4, "f64");
      this.all.push({ name: config.name, value, saved: value, dueAtMs: 0, changedAtMs: 0, creditAtMs: -Infinity });
    }
  }

  get(name: string): number {
    return this.find(name).value;
  }

  set(name: string, value: number): void {
    const kept = this.find(name);
    const nowMs = this.context.nowMs;
    if (typeof value !== "number" || value - value !== 0)
      throw new RangeError(`"${name}" can store only a finite number, not ${value}`);
    if (value === kept.value) return;
    if (kept.value === kept.saved) kept.dueAtMs = nowMs + STORED_PERIOD_MS;
    kept.value = value;
    kept.changedAtMs = nowMs;
    this.context.wake(writeAtMs(kept));
  }

  poll(): void {
    for (const kept of this.all) if (kept.value !== kept.saved && this.context.isDue(writeAtMs(kept))) this.flush();
  }

  /** Writes now whatever has changed. */
  flush(): void {
    const { platform, nowMs } = this.context;
    const record = platform.alloc(1 + this.all.length * ROW_BYTES);
    let at = 1;
    for (const kept of this.all) {
      record.setAt(at, "i32", idOf(platform, kept.name));
      record.setAt(at + 4, "f64", kept.value);
      at += ROW_BYTES;
      if (kept.value === kept.saved) continue;
      record[0] = RECORD_VERSION;
      kept.saved = kept.value;
      kept.creditAtMs =
        Math.min(Math.max(kept.creditAtMs, nowMs - (STORED_BURST - 1) * STORED_PERIOD_MS), nowMs) + STORED_PERIOD_MS;
    }
    if (record[0] === RECORD_VERSION) platform.save(RECORD, record);
  }

  private find(name: string): Kept {
    for (const kept of this.all) if (kept.name === name) return kept;
    throw new RangeError(`this board has no stored number "${name}"; check the fleet file`);
  }
}

function writeAtMs(kept: Kept): number {
  return Math.min(kept.dueAtMs, Math.max(kept.changedAtMs + STILL_MS, kept.creditAtMs));
}
