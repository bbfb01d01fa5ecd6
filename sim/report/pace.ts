import { INTERVAL_MS_MIN } from "../../src/protocol/base/limits.js";
import type { EventOf, TraceEvent } from "../../src/trace/events.js";

/** Each figure is the median of this many samples, the latest, so that forming and faults do not colour it. */
const SAMPLES_KEPT = 31;
/** A possessor lengthens its wait when a board has more load than this. */
const SHARE_MAX = 0.6;
const ROUNDED_TO_MS = 10;

/** How hard a fleet works. */
export interface Pace {
  busiest: string;
  /** Its load, from 0 to 1, in a usual and in its worst 10 s. */
  share: number;
  peakShare: number;
  /** The usual wait between pulses. */
  waitMs: number;
  /** From a pulse to its last receipt. Without any, nothing can be said of the shortest interval. */
  roundMs?: number;
  shortestIntervalMs?: number;
}

class Samples {
  private readonly values: number[] = [];
  peak = 0;

  add(value: number): void {
    this.peak = Math.max(this.peak, value);
    if (this.values.push(value) > SAMPLES_KEPT) this.values.shift();
  }

  /** Of an even number, the lower of the two in the middle. */
  median(): number | undefined {
    return this.values.toSorted((a, b) => a - b)[(this.values.length - 1) >> 1];
  }
}

/** Follows a run's loads and rounds. */
export class PaceMeter {
  private readonly shares = new Map<string, Samples>();
  private readonly waitsMs = new Samples();
  /** Only the rounds with the most members count: a fleet that is forming has many small, quick ones. */
  private roundsMs = new Samples();
  private membersMax = 0;
  /** By possessor, its round and how many members have yet to get the receipt. */
  private readonly open = new Map<string, { pulse: EventOf<"pulse">; left: number }>();

  observe(event: TraceEvent): void {
    if (event.event === "load") {
      const samples = this.shares.get(event.device) ?? new Samples();
      this.shares.set(event.device, samples);
      samples.add(event.share);
    } else if (event.event === "pulse" && event.device === event.possessor) {
      this.open.set(`${event.subscription}\0${event.device}`, { pulse: event, left: event.members.length });
      this.waitsMs.add(event.wait);
    } else if (event.event === "receipt")
      for (const round of this.open.values())
        if (round.pulse.round === event.round && --round.left === 0) this.addRound(round.pulse, event.t);
  }

  private addRound({ members, t }: EventOf<"pulse">, endMs: number): void {
    if (members.length < this.membersMax) return;
    if (members.length > this.membersMax) this.roundsMs = new Samples();
    this.membersMax = members.length;
    this.roundsMs.add(endMs - t);
  }

  /** `undefined` until there has been a `load` event and a pulse. */
  pace(): Pace | undefined {
    const loads = [...this.shares].map(([name, samples]) => ({ name, samples, share: samples.median() ?? 0 }));
    const [most] = loads.sort((a, b) => b.share - a.share);
    const [waitMs, roundMs] = [this.waitsMs.median(), this.roundsMs.median()];
    if (!most || waitMs === undefined) return undefined;
    const pace = { busiest: most.name, share: most.share, peakShare: most.samples.peak, waitMs };
    if (roundMs === undefined) return pace;
    const leastMs = Math.max(INTERVAL_MS_MIN, roundMs, (most.share * waitMs) / SHARE_MAX);
    return { ...pace, roundMs, shortestIntervalMs: Math.ceil(leastMs / ROUNDED_TO_MS) * ROUNDED_TO_MS };
  }
}
