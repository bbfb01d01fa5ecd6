import { type Outcome, runsProject, type Scenario, subscriptionNames } from "../scenario/scenario.js";
import type { TraceEvent } from "../../src/trace/events.js";
import { oneRoster } from "./agreement.js";
import { assertionsShow, removalsLast } from "./assertions.js";
import type { Check, Fail } from "./check.js";
import { Conditions, type Ground } from "./conditions.js";
import { oneHolder, oneOutput } from "./floor.js";
import { keptLimits } from "./limits.js";
import { trueDelivery } from "./messages.js";
import { OUTCOMES } from "./outcomes.js";
import { noCollapse } from "./pace.js";
import { trueReceipts } from "./receipts.js";
import { Rulings } from "./rulings.js";
import { secrecy } from "./secrecy.js";
import { flatHeap, restingFlash, soundFirmware, soundPrograms } from "./wear.js";

/** The first thing that one check found wrong. */
export interface Violation {
  /** A guarantee's title, or an outcome's text. */
  check: string;
  atMs: number;
  text: string;
}

export interface OutcomeResult {
  text: string;
  status: "held" | "broken" | "not reached";
  figure?: string;
}

const GUARANTEES = {
  receipts: "1. Receipts are true",
  roster: "2. One possessor and one roster",
  assertions: "3. Assertions take effect and last",
  messages: "4. Messages arrive once, and acknowledgements are true",
  floor: "5. One holder, and rising fences",
  secrecy: "6. Nothing passes without the key",
  wear: "7. Flat heap, and no flash wear",
  pace: "8. A busy fleet slows down, and never collapses",
  outputs: "One output on for each floor",
  limits: "Outputs keep their longest runs, rests and interlocks",
  firmware: "No panic, and no oversized datagram",
  programs: "No error in a program",
};

interface Watcher {
  check: Check;
  /** It sees only the events of this subscription, and those of none. */
  subscription?: string;
  outcome?: Outcome;
}

const ROSTER_OUTCOMES = ["steady", "kept", "out", "reading"];

/** Judges a run by the guarantees and the scenario's outcomes. It sees the trace and the network, never the firmware. */
export class Judge {
  readonly violations: Violation[] = [];
  readonly conditions: Conditions;
  private readonly watchers: Watcher[] = [];
  private readonly byKind = new Map<string, Watcher[]>();
  private nowMs = 0;

  constructor(
    private readonly scenario: Scenario,
    ground: Ground,
    private readonly onViolation: (violation: Violation) => void = () => undefined,
  ) {
    this.conditions = new Conditions(scenario, ground);
    this.watchGuarantees();
    for (const outcome of scenario.outcomes) if (outcome.fromMs < scenario.durationMs) this.watchOutcome(outcome);
  }

  observe(event: TraceEvent): void {
    this.nowMs = event.t;
    this.conditions.observe(event);
    const within = "subscription" in event ? event.subscription : undefined;
    for (const { check, subscription } of this.watchersOf(event.event)) {
      if (within !== undefined && subscription !== undefined && within !== subscription) continue;
      const handle = (check[event.event] ?? check.any) as (event: TraceEvent) => void;
      handle(event);
    }
  }

  overhear(device: string, datagram: Uint8Array): void {
    for (const { check } of this.watchersOf("overhear")) check.overhear?.(device, datagram);
  }

  tick(nowMs: number): void {
    this.nowMs = nowMs;
    for (const { check } of this.watchersOf("tick")) check.tick?.(nowMs);
  }

  /** A run that was stopped early leaves later outcomes open. */
  end(nowMs: number): OutcomeResult[] {
    this.nowMs = nowMs;
    const figures = new Map<Outcome | undefined, string | undefined>();
    for (const { check, outcome } of this.watchers)
      if (!outcome || Math.min(outcome.toMs, this.scenario.durationMs) <= nowMs)
        figures.set(outcome, check.end?.(nowMs));
    return this.scenario.outcomes.map((outcome) => {
      const { text } = outcome;
      if (this.violations.some(({ check }) => check === text)) return { text, status: "broken" };
      return { text, status: figures.has(outcome) ? "held" : "not reached", figure: figures.get(outcome) };
    });
  }

  private watchGuarantees(): void {
    const { scenario, conditions, watchers } = this;
    const isProject = runsProject(scenario);
    const followers = scenario.devices.filter(({ role }) => role === "follower").map(({ name }) => name);
    const failOf = (key: keyof typeof GUARANTEES): Fail => this.failOf(GUARANTEES[key]);
    for (const subscription of subscriptionNames(scenario.devices)) {
      const rulings = new Rulings(conditions);
      const checks = [
        rulings.watcher,
        trueReceipts(followers, failOf("receipts")),
        oneRoster(scenario, subscription, conditions, failOf("roster")),
        noCollapse(scenario, subscription, conditions, failOf("pace")),
        assertionsShow(rulings, failOf("assertions")),
        removalsLast(rulings, isProject, failOf("assertions")),
      ];
      watchers.push(...checks.map((check) => ({ check, subscription })));
    }
    const checks = [
      trueDelivery(conditions, isProject, failOf("messages")),
      oneHolder(scenario, failOf("floor")),
      secrecy(scenario, failOf("secrecy")),
      flatHeap(conditions, failOf("wear")),
      restingFlash(scenario, conditions, failOf("wear")),
      oneOutput(scenario, failOf("outputs")),
      keptLimits(scenario, conditions, failOf("limits")),
      soundFirmware(failOf("firmware")),
      ...(isProject ? [soundPrograms(failOf("programs"))] : []),
    ];
    watchers.push(...checks.map((check) => ({ check })));
  }

  private watchOutcome(outcome: Outcome): void {
    const { devices, durationMs } = this.scenario;
    const check = OUTCOMES[outcome.check](
      { ...outcome, toMs: Math.min(outcome.toMs, durationMs) },
      this.failOf(outcome.text),
      this.scenario,
    );
    const first = devices.find(({ name }) => name === outcome.devices[0])?.subscriptions[0].name;
    const subscription = ROSTER_OUTCOMES.includes(outcome.check) ? (outcome.options.subscription ?? first) : undefined;
    this.watchers.push({ check, subscription, outcome });
  }

  private watchersOf(kind: keyof Check): Watcher[] {
    let found = this.byKind.get(kind);
    if (found) return found;
    found = this.watchers.filter(({ check }) => check[kind] ?? (kind !== "tick" && kind !== "overhear" && check.any));
    this.byKind.set(kind, found);
    return found;
  }

  private failOf(check: string): Fail {
    return (text, atMs = this.nowMs) => {
      if (this.violations.some((violation) => violation.check === check)) return;
      this.violations.push({ check, atMs, text });
      this.onViolation({ check, atMs, text });
    };
  }
}
