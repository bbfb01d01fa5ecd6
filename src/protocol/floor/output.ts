import { idOf, recordKey } from "../base/context.js";
import { isSaving } from "../base/platform.js";
import type { Readings } from "../following/readings.js";
import type { Carrier } from "../following/rider.js";
import type { Floors, UsedFloor } from "./floors.js";
import { WISH_WAITS } from "./rules.js";

export interface OutputConfig {
  name: string;
  /** It runs only while this device holds that floor. */
  floor?: string;
  /** The longest run. With no `restMs`, a run that reaches it is followed by a rest of the same length. */
  maxOnMs?: number;
  /** How long it stays off after every run. */
  restMs?: number;
}

/** The subscription whose rounds and floors an output goes by. */
export interface OutputHome {
  member: Carrier & { readonly readings: Readings };
  floors: Floors;
}

export const enum Time {
  MaxOn,
  Rest,
  WishUntil,
  RestUntil,
  /** When the present run must end. */
  RunUntil,
}

/** The stored record is its version alone. It says that the output has run, so any boot may have cut a run or a rest short. */
const RECORD_VERSION = 1;

const enum Record {
  /** It is stored, or the output has no limit to keep. */
  Settled,
  Owed,
  Saving,
}

function keyOf(output: Output): string {
  return recordKey(output.carrier.context.platform, "o", output.id);
}

/** The first run waits for its record: the load that it switches may be what resets the board. */
function recordFirstRun(output: Output): boolean {
  const platform = output.carrier.context.platform;
  if (output.record === Record.Owed) {
    const record = platform.alloc(1);
    record[0] = RECORD_VERSION;
    platform.save(keyOf(output), record);
  }
  output.record = isSaving(platform) ? Record.Saving : Record.Settled;
  return output.record === Record.Settled;
}

function switchOn(output: Output, nowMs: number): void {
  output.on = true;
  output.times[Time.RunUntil] = nowMs + (output.times[Time.MaxOn] || Infinity);
  output.onSwitch(true);
}

function switchOff(output: Output, nowMs: number): void {
  const times = output.times;
  output.on = false;
  times[Time.RestUntil] = nowMs + (times[Time.Rest] || (nowMs >= times[Time.RunUntil] ? times[Time.MaxOn] : 0));
  if (output.floor) output.floor.noteSwitchedOff();
  output.onSwitch(false);
}

/**
 * Decides when a relay is on. It switches through a callback, and is polled as a part of its device.
 * @packed
 */
export class Output {
  readonly name: string;
  readonly id: number;
  readonly carrier: OutputHome["member"];
  readonly floor: UsedFloor | undefined;
  readonly times: number[];
  on = false;
  record: Record;

  /** Switches off before anything else: after a crash the relay still has its old value. */
  constructor(
    home: OutputHome,
    config: OutputConfig,
    readonly onSwitch: (on: boolean) => void,
  ) {
    onSwitch(false);
    this.carrier = home.member;
    const context = home.member.context;
    const maxOnMs = config.maxOnMs === undefined ? 0 : config.maxOnMs;
    const restMs = config.restMs === undefined ? 0 : config.restMs;
    this.name = config.name;
    this.id = idOf(context.platform, config.name);
    this.floor = config.floor === undefined ? undefined : home.floors.get(config.floor);
    if (!(maxOnMs >= 0 && restMs >= 0) || (config.floor !== undefined && !this.floor))
      throw new RangeError(
        `the output "${config.name}" needs times of 0 or more, and a floor that this device has or none`,
      );
    const bootRestMs = restMs > 0 ? restMs : maxOnMs;
    const hasRun = context.platform.load(keyOf(this));
    this.record = bootRestMs > 0 && !hasRun ? Record.Owed : Record.Settled;
    this.times = [maxOnMs, restMs, 0, hasRun ? context.nowMs + bootRestMs : 0, 0];
    if (this.floor) this.floor.outputs.push(this);
  }

  /** Call it each round. A wish that is not repeated lapses, so a program that stalls leaves nothing running. */
  want(on: boolean): void {
    this.times[Time.WishUntil] = on ? this.lapsesAtMs() : 0;
    this.poll();
  }

  lapsesAtMs(): number {
    return this.carrier.context.nowMs + WISH_WAITS * this.carrier.waitMs;
  }

  noteSwitch(): void {
    this.carrier.readings.setOutput(this.id, this.on);
  }

  /** Off now, whatever a least run says. */
  stop(): void {
    this.times[Time.WishUntil] = 0;
    this.poll();
  }

  /** When it may next go on. */
  freeAtMs(): number {
    return this.times[Time.RestUntil];
  }

  isOn(): boolean {
    return this.on;
  }

  /** True while it is on, or would be if it had the floor. */
  needsFloor(): boolean {
    const nowMs = this.carrier.context.nowMs;
    return this.on || (nowMs < this.times[Time.WishUntil] && nowMs >= this.freeAtMs());
  }

  poll(): void {
    const { floor, times } = this;
    const context = this.carrier.context;
    const isWished = !context.isDue(times[Time.WishUntil]);
    const isInTime = isWished && (this.on ? !context.isDue(times[Time.RunUntil]) : context.isDue(this.freeAtMs()));
    const on =
      isInTime && (!floor || floor.allows(this.on)) && (this.record === Record.Settled || recordFirstRun(this));
    if (on !== this.on) {
      if (on) switchOn(this, context.nowMs);
      else switchOff(this, context.nowMs);
      this.noteSwitch();
      // The next poll sets the time of the next switch.
      context.wakeNow();
    }
    if (floor) floor.reviewFor(isWished);
  }
}
