import { formatDuration } from "../../src/base/duration.js";
import type { Random } from "../random.js";
import type { Plan, PlannedEvent } from "./plan.js";

export const TYPES = ["vent", "vent.north", "vent.south", "alarm"];

/** Draws the parts of one move, which starts at `atMs` and is over when the faults end. */
export class Dice {
  readonly names: string[];

  constructor(
    readonly random: Random,
    readonly plan: Plan,
    readonly atMs: number,
  ) {
    this.names = plan.devices.map(({ name }) => name);
  }

  device(): string {
    return this.random.pick(this.names);
  }

  /** Faults hurt most where they hit whoever is in charge. */
  victim(): string {
    return this.random.pick(["possessor", "holder", this.device(), this.device()]);
  }

  /** Up to this many intervals, with short times as likely as long ones. */
  spanMs(intervals: number): number {
    const drawnMs = this.plan.intervalMs * intervals * this.random.fraction() ** this.random.pick([1, 1, 4]);
    return Math.max(1, Math.min(Math.round(drawnMs), this.plan.calmAtMs - this.atMs - 1));
  }

  span(intervals: number): string {
    return formatDuration(this.spanMs(intervals));
  }

  now(verb: object): PlannedEvent {
    return { atMs: this.atMs, ...verb };
  }

  within(intervals: number, verb: object): PlannedEvent {
    return { atMs: this.atMs + this.spanMs(intervals), ...verb };
  }
}

export type Move = (dice: Dice) => PlannedEvent[];

function badNetwork(dice: Dice, network: object): PlannedEvent[] {
  const where = dice.random.chance(0.35) ? { device: dice.victim() } : {};
  return [dice.now({ network, ...where }), dice.within(25, { network: {} })];
}

function severed(dice: Dice, verb: object): PlannedEvent[] {
  return [dice.now(verb), dice.within(25, { heal: true })];
}

function cut(dice: Dice, oneway: boolean): PlannedEvent[] {
  const ends = dice.random.chance(0.5) ? dice.random.pick(dice.plan.links) : [dice.victim(), "all"];
  return severed(dice, { cut: dice.random.sample(ends, 2), ...(oneway && { oneway }) });
}

function send(dice: Dice, from: string, index: number): PlannedEvent {
  const { random } = dice;
  const reliability = random.pick(["unreliable", "at-least-one", "at-least-one", "all", 2]);
  const to = random.chance(0.3) && reliability !== 2 ? { to: dice.device() } : {};
  return dice.now({ send: from, type: random.pick(TYPES), body: `note-${dice.atMs}-${index}`, reliability, ...to });
}

export const FAULTS: Record<string, Move> = {
  loss: (dice) => badNetwork(dice, { loss: dice.random.pick([0.1, 0.3, 0.5, 0.8, 1]) }),
  duplication: (dice) => badNetwork(dice, { duplicate: dice.random.pick([0.2, 1]), jitter: dice.span(1) }),
  delay: (dice) => badNetwork(dice, { delay: dice.span(1), jitter: dice.span(3), loss: dice.random.pick([0, 0.2]) }),
  // Links that lose nothing, and take a good part of an interval.
  slowLinks(dice) {
    const share = (most: number): string =>
      formatDuration(Math.round(most * dice.plan.intervalMs * dice.random.fraction()));
    return badNetwork(dice, { delay: share(0.4), jitter: share(0.4) });
  },
  split(dice) {
    const some = dice.random.sample(dice.names, dice.random.between(1, dice.names.length - 1));
    return severed(dice, { partition: [dice.random.chance(0.4) ? [dice.victim()] : some] });
  },
  cut: (dice) => cut(dice, false),
  oneway: (dice) => cut(dice, true),
  freeze: (dice) => [dice.now({ freeze: dice.victim(), for: dice.span(18) })],
  crash: (dice) => [
    dice.now({ crash: dice.random.chance(0.1) ? "all" : dice.victim() }),
    dice.within(20, { start: "all" }),
  ],
  reboot: (dice) =>
    dice.random.sample(dice.names, dice.random.pick([1, 1, 2, 5])).map((name) => dice.within(1, { reboot: name })),
  erase: (dice) => [dice.now({ reboot: dice.victim(), erase: true })],
  halt: (dice) => [dice.now({ halt: dice.victim() })],
  // Always the same device: two that both move know no address of each other.
  readdress: (dice) => [dice.now({ readdress: dice.names[0] })],
  replay: (dice) => [dice.now({ replay: dice.span(10) })],
};

export const WORK: Record<string, Move> = {
  assertions(dice) {
    const { random, plan } = dice;
    if (plan.expendable.length === 0) return [];
    const name = random.pick(plan.expendable);
    const away = random.chance(0.8) ? { remove: name, by: dice.device() } : { leave: name };
    return [
      ...(random.chance(0.2) ? [dice.now({ cede: name })] : []),
      dice.within(3, away),
      ...(random.chance(0.5) ? [dice.within(20, { add: name, by: dice.device() })] : []),
    ];
  },
  cede: (dice) => [dice.now({ cede: dice.device() })],
  state: (dice) => [
    dice.now({ state: `state-${dice.atMs}` }),
    dice.now({ sensor: dice.device(), set: { temperature: dice.random.pick([-4.5, NaN, "fail"]) } }),
  ],
  messages(dice) {
    const from = dice.device();
    const sends = Array.from({ length: dice.random.pick([1, 1, 2, 6]) }, (_, index) => send(dice, from, index));
    const drop = dice.random.chance(0.3) ? { drop: true } : {};
    return [...sends, dice.within(2, { interest: dice.device(), type: dice.random.pick(TYPES), ...drop })];
  },
  floor(dice) {
    const name = dice.device();
    const request = dice.now({ request: name, ...(dice.random.chance(0.25) && { keep: true }) });
    const rival = dice.within(12, { request: dice.device() });
    return [request, rival, ...(dice.random.chance(0.3) ? [dice.within(15, { release: name })] : [])];
  },
  pumps: (dice) => [
    dice.now({ want: dice.device(), for: dice.span(4) }),
    dice.within(4, { want: dice.device(), for: dice.span(4) }),
  ],
};
