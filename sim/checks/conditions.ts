import { type LinkSettings, longestIntervalMs, type Scenario, shortestIntervalMs } from "../scenario/scenario.js";
import type { TraceEvent } from "../../src/trace/events.js";

/** The slowest case, 64 devices powered on at once, may take 30 intervals. */
const SETTLE_INTERVALS = 40;
/** Handshakes back off by the clock, however short the interval. */
const SETTLE_MS_MIN = 40_000;
/** About what a C3 takes over a full input buffer. */
const BACKLOG_MS = 1000;
/** A receipt takes three trips across the fleet. */
const TRIPS = 3;
const HARMLESS_VERBS = [
  "sensor",
  "pin",
  "i2c",
  "setting",
  "press",
  "state",
  "interest",
  "send",
  "request",
  "release",
  "want",
];

/** What the simulator knows of the world around the firmware. Devices are known by their place in the scenario. */
export interface Ground {
  /** Powered, and neither halted nor frozen. */
  isRunning(place: number): boolean;
  linkOf(from: number, to: number): LinkSettings | undefined;
}

/** A doubtful link may or may not hold a fleet together, so nothing is promised of the devices at its ends. */
export type LinkQuality = "none" | "doubtful" | "sound";

/** Says whether the network is steady, which some guarantees wait for. */
export class Conditions {
  readonly intervalMs: number;
  private readonly shortestIntervalMs: number;
  private readonly readdressed = new Set<string | null>();
  private disturbedAtMs = 0;
  /** The longest wait of late, and until when it counts. */
  private slowest = { waitMs: 0, untilMs: 0 };

  constructor(
    private readonly scenario: Scenario,
    readonly ground: Ground,
  ) {
    const { devices } = scenario;
    this.intervalMs = longestIntervalMs(devices);
    this.shortestIntervalMs = shortestIntervalMs(devices);
  }

  /** What stands for an interval in a deadline. A possessor may lengthen its wait, and deadlines grow with it. */
  get paceMs(): number {
    return Math.max(this.intervalMs, this.slowest.waitMs);
  }

  get settleMs(): number {
    return Math.max(SETTLE_MS_MIN * Math.max(1, this.scenario.cpu), SETTLE_INTERVALS * this.paceMs);
  }

  /** How long a busy board may take to get round to something. */
  get backlogMs(): number {
    return BACKLOG_MS * this.scenario.cpu;
  }

  observe(event: TraceEvent): void {
    if (event.event === "pulse" && (event.wait >= this.slowest.waitMs || event.t > this.slowest.untilMs))
      this.slowest = { waitMs: event.wait, untilMs: event.t + SETTLE_INTERVALS * event.wait };
    if (event.event === "boot" || event.event === "down" || event.event === "verdict") this.disturb(event.t);
    if (event.event !== "action" || HARMLESS_VERBS.includes(event.verb)) return;
    this.disturb(event.t + (event.verb === "freeze" ? Number(event.forMs) : 0));
    if (event.verb === "readdress") this.readdressed.add(event.device);
  }

  /** Whether nothing has happened to the fleet for as long as it may take to recover. */
  isSettled(nowMs: number): boolean {
    return nowMs >= this.disturbedAtMs + this.settleMs;
  }

  /** Whether every device runs, and every link is sound. */
  isWhole(): boolean {
    const { devices, links } = this.scenario;
    const isSound = ([a, b]: number[]): boolean => this.qualityOf(a, b) === "sound";
    return devices.every((_, place) => this.ground.isRunning(place)) && links.every(isSound);
  }

  hasDoubtfulLink(): boolean {
    return this.scenario.links.some(([a, b]) => this.qualityOf(a, b) === "doubtful");
  }

  qualityOf(a: number, b: number): LinkQuality {
    const { devices } = this.scenario;
    const ways = [this.ground.linkOf(a, b), this.ground.linkOf(b, a)];
    if (ways.includes(undefined) || devices[a].keyLabel !== devices[b].keyLabel) return "none";
    // Each knows only the other's first address.
    if (this.readdressed.has(null) || (this.readdressed.has(devices[a].name) && this.readdressed.has(devices[b].name)))
      return "doubtful";
    const isSound = (way?: LinkSettings): boolean =>
      way?.loss === 0 && TRIPS * devices.length * (way.delayMs + way.jitterMs) < this.shortestIntervalMs;
    return ways.every(isSound) ? "sound" : "doubtful";
  }

  private disturb(untilMs: number): void {
    this.disturbedAtMs = Math.max(this.disturbedAtMs, untilMs);
  }
}
