import { SLOWED_WAIT_MS_MAX } from "../base/limits.js";

/** A round that needs more of the wait than this is late, and lateness brings retries. */
const CROWDED = 0.6;
/** A lengthened wait is this many times what a round needs. */
const HEADROOM = 2.5;
/** While boards are busy it is shortened again only to this many, since any other work then delays the round. */
const STRAINED_HEADROOM = 3.5;
/** The most that one round changes the wait by. */
const STEP_MAX = 2;
/** A fleet that is still strained is near its limit, and one good round does not show that it has more to give. */
const STRAINED_STEP = 1.15;
/** A guess goes no further than this, or a fleet that is forming would slow down with each flood. */
const ROOM_INTERVALS = 4;

/**
 * Says when the possessor's next pulse is due. It reads no clock and sends nothing.
 * @packed
 */
export class Motor {
  private lastNeedMs = 0;

  constructor(
    private readonly intervalMs: number,
    /** The interval, or more while the fleet has too much to do. */
    public waitMs: number,
    public dueAtMs: number,
  ) {}

  isSlowed(): boolean {
    return this.waitMs > this.intervalMs;
  }

  /**
   * Sets the wait by what the last round needed. One slow round changes nothing, and neither does one slow link:
   * to begin slowing down takes a fleet that `isStrained`.
   */
  pace(needMs: number, isStrained: boolean): void {
    const leastMs = Math.min(needMs, this.lastNeedMs);
    const shortestMs = Math.min(this.waitMs / (isStrained ? STRAINED_STEP : STEP_MAX), needMs * STRAINED_HEADROOM);
    const headroom = isStrained ? STRAINED_HEADROOM : HEADROOM;
    let waitMs = Math.min(this.waitMs, Math.max(shortestMs, needMs * headroom));
    if (leastMs > CROWDED * this.waitMs && (isStrained || this.isSlowed()))
      waitMs = Math.min(Math.min(leastMs * HEADROOM, this.waitMs * STEP_MAX), SLOWED_WAIT_MS_MAX);
    else if (Math.max(needMs, this.lastNeedMs) < CROWDED * this.intervalMs)
      waitMs = needMs * HEADROOM < this.intervalMs ? 0 : shortestMs;
    this.lastNeedMs = needMs;
    this.waitMs = Math.max(this.intervalMs, Math.round(waitMs));
  }

  /** Lengthens the coming wait, for a round that is known to need more than the last. `needMs` is a high guess. */
  makeRoom(needMs: number, isLoaded: boolean): void {
    if (!this.isSlowed() && !(isLoaded && needMs > 2 * this.waitMs)) return;
    const mostMs = Math.min(this.intervalMs * ROOM_INTERVALS, SLOWED_WAIT_MS_MAX);
    this.waitMs = Math.max(this.waitMs, Math.round(Math.min(needMs, mostMs)));
  }

  /** Moves to the next beat. It keeps the phase, unless that would leave the round too little of its wait. */
  advance(nowMs: number): void {
    this.dueAtMs = (nowMs - this.dueAtMs < this.waitMs / 4 ? this.dueAtMs : nowMs) + this.waitMs;
  }
}
