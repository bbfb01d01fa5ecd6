import { TICK_MS } from "../chip/prices.js";

/**
 * Keeps the time that one board's work takes. A turn of its program runs in one instant of the simulator, and the
 * processor says how far into the future the work so far reaches.
 */
export class Processor {
  busyUntilMs = 0;
  private workMs: (() => number) | undefined;
  private startedAtMs = 0;
  private workBeforeMs = 0;
  private stalledMs = 0;
  private computedMs = 0;

  /** `factor` is how many times as long as an ESP32-C3 it takes, and 0 makes it instant. */
  constructor(
    readonly factor: number,
    private readonly tickPhaseMs: number,
  ) {}

  /** `workMs` gives all that the program has ever done, in milliseconds of a C3. */
  beginTurn(nowMs: number, workMs: () => number): void {
    this.startedAtMs = nowMs;
    if (this.factor === 0) return;
    this.workMs = workMs;
    this.workBeforeMs = workMs();
  }

  /** How long the present turn has taken, or 0 outside one. */
  spentMs(): number {
    return this.workMs ? (this.workMs() - this.workBeforeMs) * this.factor + this.stalledMs : 0;
  }

  /** It waits for hardware, and can do nothing else meanwhile. That is no load. */
  stall(ms: number): void {
    if (this.workMs) this.stalledMs += ms;
  }

  endTurn(): void {
    const spentMs = this.spentMs();
    this.busyUntilMs = Math.round((this.startedAtMs + spentMs) * 1000) / 1000;
    this.computedMs += spentMs - this.stalledMs;
    this.workMs = undefined;
    this.stalledMs = 0;
  }

  /** When a timer that is due at `dueAtMs` is noticed. A tick that passes during a turn brings the next at once. */
  noticeAtMs(dueAtMs: number): number {
    if (this.factor === 0) return dueAtMs;
    const ticks = Math.ceil((Math.max(dueAtMs, this.startedAtMs + 0.001) - this.tickPhaseMs) / TICK_MS - 1e-6);
    return Math.max(this.busyUntilMs, this.tickPhaseMs + ticks * TICK_MS);
  }

  /** The time that it has computed since this was last called. */
  takeComputedMs(nowMs: number): number {
    const aheadMs = Math.min(this.computedMs, Math.max(0, this.busyUntilMs - nowMs));
    const computedMs = this.computedMs - aheadMs;
    this.computedMs = aheadMs;
    return computedMs;
  }

  /** The turn that it is in the middle of never ends. */
  stop(nowMs: number): void {
    this.computedMs = this.takeComputedMs(nowMs);
    this.busyUntilMs = 0;
  }
}
