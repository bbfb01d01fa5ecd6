import type { Dating } from "../protocol/time/clock.js";

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;
/** A zone whose clocks change at all does so within this time. */
const HORIZON_MS = 400 * DAY_MS;
/** A machine with no battery, and no network yet, starts long before this. */
const PLAUSIBLE_FROM_MS = Date.UTC(2024, 0);

/** A time zone's offsets, from the platform's own database. It throws a RangeError at an unknown name. */
export class Zone {
  private readonly format: Intl.DateTimeFormat;
  private known: Dating | undefined;

  constructor(name: string) {
    this.format = new Intl.DateTimeFormat("en-US", { timeZone: name, timeZoneName: "longOffset" });
  }

  /** `undefined` if the time cannot be right. */
  datingAt(utcMs: number): Dating | undefined {
    if (utcMs < PLAUSIBLE_FROM_MS) return undefined;
    const { known } = this;
    const isGood = known && utcMs >= known.utcMs && utcMs < Math.min(known.changeMs, known.utcMs + DAY_MS);
    return { ...(isGood ? known : (this.known = this.lookUp(utcMs))), utcMs };
  }

  private lookUp(utcMs: number): Dating {
    const offset = this.offsetAt(utcMs);
    let before = Math.floor(utcMs / MINUTE_MS) * MINUTE_MS;
    while (before < utcMs + HORIZON_MS && this.offsetAt(before + DAY_MS) === offset) before += DAY_MS;
    let after = before + DAY_MS;
    while (after - before > MINUTE_MS) {
      const middle = before + Math.floor((after - before) / MINUTE_MS / 2) * MINUTE_MS;
      if (this.offsetAt(middle) === offset) before = middle;
      else after = middle;
    }
    return { utcMs, offset, changeMs: after, nextOffset: this.offsetAt(after) };
  }

  private offsetAt(utcMs: number): number {
    const [, sign = "+", hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(this.format.format(utcMs)) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  }
}
