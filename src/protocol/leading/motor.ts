/**
 * Says when the possessor's next pulse is due. It reads no clock and sends nothing.
 * @packed
 */
export class Motor {
  constructor(
    private readonly intervalMs: number,
    public dueAtMs: number,
  ) {}

  /** Moves to the next beat after `nowMs`, keeping the phase, and gives the number of beats that a stall cost. */
  advance(nowMs: number): number {
    const missed = Math.floor((nowMs - this.dueAtMs) / this.intervalMs);
    this.dueAtMs += (missed + 1) * this.intervalMs;
    return missed;
  }
}
