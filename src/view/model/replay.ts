import type { FeedEvent } from "../feed.js";
import { applyEvent } from "./apply.js";
import { type Moment, momentsOf } from "./moments.js";
import { emptyPicture, type Picture } from "./picture.js";

/** Going back starts from a copy of the picture. More copies make that quicker, and each costs up to a megabyte. */
const CHECKPOINTS_MAX = 32;
const CHECKPOINT_EVENTS_MIN = 5000;

/** A step ends this long before a pulse, where the round before it is as complete as it will get. */
const STEP_MARGIN_MS = 1;

/** The picture at any moment of a trace. */
export class Replay {
  picture = emptyPicture();
  readonly startMs: number;
  readonly endMs: number;
  readonly moments: Moment[];
  private readonly events: FeedEvent[];
  private applied = 0;
  private readonly stride: number;
  /** The picture after `stride` times its index events. */
  private readonly checkpoints: Picture[] = [emptyPicture()];
  private readonly stepsMs: number[];

  constructor(written: FeedEvent[]) {
    this.startMs = written[0]?.t ?? 0;
    this.endMs = written.at(-1)?.t ?? 0;
    // Some outcomes are judged only when the run ends, and are shown where they broke.
    const backdated = (event: FeedEvent): FeedEvent =>
      event.event === "violation"
        ? { ...event, t: Math.max(this.startMs, Math.min(event.t, event.at ?? event.t)) }
        : event;
    const events = (this.events = written.map(backdated).sort((a, b) => a.t - b.t));
    this.moments = momentsOf(events);
    this.stride = Math.max(CHECKPOINT_EVENTS_MIN, Math.ceil(events.length / CHECKPOINTS_MAX));
    const firstPulses = events.filter((event) => event.event === "pulse" && event.members);
    this.stepsMs = firstPulses.map(({ t }) => t - STEP_MARGIN_MS);
    this.seek(this.startMs);
  }

  /** Shows every event up to and including `atMs`. */
  seek(atMs: number): void {
    const { events, stride, checkpoints } = this;
    const nowMs = Math.min(Math.max(atMs, this.startMs), this.endMs);
    const nearest = checkpoints.findLastIndex((_, index) => index === 0 || events[index * stride - 1].t <= nowMs);
    if (nowMs < this.picture.nowMs || nearest * stride > this.applied) {
      this.picture = structuredClone(checkpoints[nearest]);
      this.applied = nearest * stride;
    }
    while (this.applied < events.length && events[this.applied].t <= nowMs) {
      applyEvent(this.picture, events[this.applied++]);
      if (this.applied === checkpoints.length * stride) checkpoints.push(structuredClone(this.picture));
    }
    this.picture.nowMs = nowMs;
  }

  /** Goes to the end of the next round, or of the one before. */
  step(direction: 1 | -1): void {
    const { nowMs } = this.picture;
    if (direction > 0) this.seek(this.stepsMs.find((atMs) => atMs > nowMs) ?? this.endMs);
    else this.seek(this.stepsMs.findLast((atMs) => atMs < nowMs) ?? this.startMs);
  }
}
