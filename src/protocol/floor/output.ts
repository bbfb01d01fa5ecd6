import { idOf, recordKey } from "../base/context.js";
import type { Carrier } from "../following/rider.js";
import type { Floor } from "./floor.js";
import type { Floors } from "./floors.js";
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

const enum Time {
  MaxOn,
  Rest,
  WishUntil,
  RestUntil,
  /** When the present run must end. */
  RunUntil,
}

/** The stored record is its version alone. It says that the output has run, so any boot may have cut a rest short. */
const RECORD_VERSION = 1;

function keyOf(output: Output): string {
  const platform = output.carrier.context.platform;
  return recordKey(platform, "o", idOf(platform, output.name));
}

function recordFirstRun(output: Output): void {
  const platform = output.carrier.context.platform;
  const record = platform.alloc(1);
  record[0] = RECORD_VERSION;
  platform.save(keyOf(output), record);
  output.mustRecord = false;
}

function switchOn(output: Output, nowMs: number): void {
  output.on = true;
  output.times[Time.RunUntil] = nowMs + (output.times[Time.MaxOn] || Infinity);
  if (output.mustRecord) recordFirstRun(output);
  output.onSwitch(true);
}

function switchOff(output: Output, nowMs: number): void {
  const times = output.times;
  output.on = false;
  times[Time.RestUntil] = nowMs + (times[Time.Rest] || (nowMs >= times[Time.RunUntil] ? times[Time.MaxOn] : 0));
  if (output.floor) output.floor.noteSwitchedOff();
  output.onSwitch(false);
}

/** Decides when a relay is on. It switches through a callback, and is polled as a part of its device. */
export class Output {
  readonly name: string;
  readonly carrier: Carrier;
  readonly floor: Floor | undefined;
  readonly times: number[];
  on = false;
  mustRecord: boolean;

  /** Switches off before anything else: after a crash the relay still has its old value. */
  constructor(
    home: { member: Carrier; floors: Floors },
    config: OutputConfig,
    readonly onSwitch: (on: boolean) => void,
  ) {
    onSwitch(false);
    this.carrier = home.member;
    const context = home.member.context;
    const maxOnMs = config.maxOnMs === undefined ? 0 : config.maxOnMs;
    const restMs = config.restMs === undefined ? 0 : config.restMs;
    this.name = config.name;
    this.floor = config.floor === undefined ? undefined : home.floors.get(config.floor);
    if (!(maxOnMs >= 0 && restMs >= 0) || (config.floor !== undefined && !this.floor))
      throw new RangeError(
        `the output "${config.name}" needs times of 0 or more, and a floor that this device has or none`,
      );
    this.mustRecord = restMs > 0 && !context.platform.load(keyOf(this));
    this.times = [maxOnMs, restMs, 0, this.mustRecord ? 0 : context.nowMs + restMs, 0];
    if (this.floor) this.floor.outputs.push(this);
  }

  /** Call it each round. A wish that is not repeated lapses, so a program that stalls leaves nothing running. */
  want(on: boolean): void {
    const carrier = this.carrier;
    this.times[Time.WishUntil] = on ? carrier.context.nowMs + WISH_WAITS * carrier.waitMs : 0;
    this.poll();
  }

  isOn(): boolean {
    return this.on;
  }

  /** True while it is on, or would be if it had the floor. */
  needsFloor(): boolean {
    const nowMs = this.carrier.context.nowMs;
    return this.on || (nowMs < this.times[Time.WishUntil] && nowMs >= this.times[Time.RestUntil]);
  }

  poll(): void {
    const { floor, times } = this;
    const context = this.carrier.context;
    const isWished = !context.isDue(times[Time.WishUntil]);
    const isInTime =
      isWished && (this.on ? !context.isDue(times[Time.RunUntil]) : context.isDue(times[Time.RestUntil]));
    const on = isInTime && (!floor || floor.allows(this.on));
    if (on !== this.on) {
      if (on) switchOn(this, context.nowMs);
      else switchOff(this, context.nowMs);
      // The next poll sets the time of the next switch.
      context.wakeNow();
    }
    if (floor) floor.reviewFor(isWished);
  }
}
