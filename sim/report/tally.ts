import type { ActionEvent, EventOf, TraceEvent } from "../../src/trace/events.js";
import { Complaints } from "./complaints.js";
import { PaceMeter } from "./pace.js";

const SKIPS_KEPT = 10;

/** Totals of a run, for its summary. */
export class Tally {
  readonly counts: Partial<Record<TraceEvent["event"], number>> = {};
  /** Pulses that were emitted, and the sum of their rosters' sizes. */
  rounds = 0;
  memberRounds = 0;
  datagramBytes = 0;
  timeouts = 0;
  grants = 0;
  outputRuns = 0;
  heapBytesMax = 0;
  readonly drops = new Map<string, number>();
  /** The first few scenario events that had nobody to fall on. */
  readonly skipped: ActionEvent[] = [];
  readonly paceMeter = new PaceMeter();
  readonly errors = new Complaints();
  readonly warnings = new Complaints();
  /** Lines that programs logged, other than those two kinds. */
  printed = 0;
  /** The devices that are up. */
  readonly running = new Set<string>();
  private readonly latest = new Map<string, EventOf<"pulse">>();
  private readonly holdings = new Map<string, EventOf<"floor"> & { held: true }>();

  observe(event: TraceEvent): void {
    this.counts[event.event] = (this.counts[event.event] ?? 0) + 1;
    this.paceMeter.observe(event);
    switch (event.event) {
      case "datagram":
        return void (this.datagramBytes += event.bytes);
      case "pulse":
        this.latest.set(event.subscription ? `${event.subscription}\0${event.device}` : event.device, event);
        if (event.device !== event.possessor) return;
        this.rounds++;
        return void (this.memberRounds += event.members.length);
      case "log":
        if (!event.level) return void this.printed++;
        return (event.level === "error" ? this.errors : this.warnings).add(event);
      case "boot":
        return void this.running.add(event.device);
      case "down":
        this.running.delete(event.device);
        for (const [key, pulse] of this.latest) if (pulse.device === event.device) this.latest.delete(key);
        for (const holding of this.holdings.values()) if (holding.device === event.device) holding.until = 0;
        return;
      case "floor":
        return this.observeFloor(event);
      case "sent":
        return void (event.outcome === "timeout" && this.timeouts++);
      case "output":
        return void (event.on && this.outputRuns++);
      case "heap":
        return void (this.heapBytesMax = Math.max(this.heapBytesMax, event.bytes));
      case "drop":
        return void this.drops.set(event.reason, (this.drops.get(event.reason) ?? 0) + 1);
      case "action":
        if (event.skipped && this.skipped.length < SKIPS_KEPT) this.skipped.push(event);
    }
  }

  /** The last pulse of each possessor that is still pulsing. */
  reigns(nowMs: number): EventOf<"pulse">[] {
    return [...this.latest.values()].filter(
      ({ device, possessor, t, wait }) => device === possessor && nowMs - t <= 2 * wait,
    );
  }

  holders(nowMs: number): { name: string; device: string; fence: number }[] {
    return [...this.holdings.values()].filter(({ until }) => until > nowMs);
  }

  private observeFloor(event: EventOf<"floor">): void {
    if (!event.held) {
      for (const one of this.holdings.values())
        if (one.device === event.device && one.name === event.name) one.until = 0;
      return;
    }
    const key = `${event.place ?? 0} ${event.name}`;
    const last = this.holdings.get(key);
    if (last?.fence !== event.fence || last.device !== event.device) this.grants++;
    this.holdings.set(key, { ...event });
  }
}
