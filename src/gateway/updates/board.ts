import { setTimeout as sleep } from "node:timers/promises";
import type { Status } from "../../protocol/upkeep/reports.js";
import type { Result } from "../../protocol/upkeep/wire.js";
import type { Census } from "../census/census.js";
import type { Session } from "./channel/session.js";
import type { BoardConsole } from "./consoles.js";
import type { Standing } from "./plan.js";

/** A runtime with nothing else to do dials every 34 s. */
const DIAL_MS = 40_000;
/** So soon after its start, a program has switched nothing on. */
const JUST_STARTED_MS = 1000;
const POLL_MS = 25;

/** Waits on the real clock. It throws once the gateway is closing. */
export const pause = (signal: AbortSignal, ms = POLL_MS): Promise<void> => sleep(ms, undefined, { signal });

/** The two ways to one board: upkeep while its program works, and its runtime's channel. */
export class Board {
  session: Session | undefined;
  /** While set, its tether is turned away, which gives its runtime a turn at the socket. */
  isShunned = false;
  turnedAwayAtMs = -Infinity;
  /** An update or a repair has it. */
  isTaken = false;
  private dialledAtMs = -Infinity;

  constructor(
    readonly name: string,
    readonly census: Census,
    readonly console: BoardConsole,
  ) {}

  connect(session: Session): void {
    this.session?.close();
    this.session = session;
    this.dialledAtMs = performance.now();
    session.on("close", () => this.session === session && (this.session = undefined));
  }

  isPresent(): boolean {
    return this.census.isPresent(this.name);
  }

  standing(): Standing {
    if (this.isPresent()) return "member";
    const hasDialled = this.dialledAtMs > performance.now() - DIAL_MS && this.dialledAtMs > this.heardAtMs();
    return !this.census.isRemoved(this.name) && (this.session || hasDialled) ? "broken" : "off";
  }

  /** The longest wait between the pulses of its subscriptions. */
  intervalMs(): number {
    const own = this.census.fleet.devices.find(({ name }) => name === this.name)?.subscriptions ?? [];
    const homes = this.census.homesOf(this.name);
    return Math.max(0, ...own.map(({ intervalMs }) => intervalMs), ...homes.map((home) => home.waitMs()));
  }

  /** Its session, if stopping its program now would cut no run short. A Wi-Fi board has one only outside the fleet. */
  idleSession(): Session | undefined {
    const isWired = this.census.fleet.devices.find(({ name }) => name === this.name)?.link.type === "w5500";
    const hasJustStarted = performance.now() < this.console.startedAtMs + JUST_STARTED_MS;
    return !isWired || !this.isPresent() || hasJustStarted || !this.session?.image ? this.session : undefined;
  }

  /** Asked afresh. */
  async status(): Promise<Status | undefined> {
    const before = this.census.sightingOf(this.name)?.status;
    await this.census.askStatus(this.name);
    const status = this.census.sightingOf(this.name)?.status;
    return status === before ? undefined : status;
  }

  /** A board that obeys gives no answer. */
  askRestart({ restarts }: Status, onlyIdle: boolean, reason: string): Promise<Result | undefined> {
    const client = this.census.clientFor(this.name);
    if (!client?.hasRoom()) return Promise.resolve(undefined);
    this.console.expect(reason);
    return new Promise((resolve) =>
      this.census.host.call(() => client.restart(this.name, restarts, onlyIdle, resolve)),
    );
  }

  private heardAtMs(): number {
    const sighting = this.census.sightingOf(this.name);
    return sighting ? performance.now() - (this.census.nowMs() - sighting.heardAtMs) : -Infinity;
  }
}
