// Faults that strike together at the floor's weakest moments. Independent draws would take millions of runs to line up.
import { formatDuration } from "../../src/base/duration.js";
import type { Dice, Move } from "./moves.js";
import type { PlannedEvent } from "./plan.js";

/** Intervals that an ambush needs, from its first event until its last. */
export const AMBUSH_INTERVALS = 22;

/** Gives events at so many intervals into the ambush, plus up to `spread` more. Its first 4 let a holder settle. */
function timer({ atMs, plan, random }: Dice): (intervals: number, spread: number, verb: object) => PlannedEvent {
  return (intervals, spread, verb) => ({
    atMs: atMs + Math.round((intervals + spread * random.fraction()) * plan.intervalMs),
    ...verb,
  });
}

export const AMBUSHES: Record<string, Move> = {
  /** The holder is cut off with its lease, and the voters forget their promises. */
  forgetfulVoters(dice) {
    const at = timer(dice);
    const [holder, ...others] = dice.random.sample(dice.names, dice.names.length);
    const erase = dice.random.chance(0.2) ? { erase: true } : {};
    return [
      at(0, 0, { request: holder }),
      at(4, 0, { partition: [[holder]] }),
      ...others.map((name) => at(4, 0.3, { reboot: name, ...erase })),
      at(4.5, 0, { request: others[0] }),
      at(14, 7, { heal: true }),
    ];
  },

  /** A program dies with its pump on, perhaps late in a lease that it could not renew. */
  stuckRelay(dice) {
    const at = timer(dice);
    const [holder, rival] = dice.random.sample(dice.names, 2);
    const long = formatDuration(AMBUSH_INTERVALS * dice.plan.intervalMs);
    return [
      at(0, 0, { want: holder, for: long }),
      at(3, 1, { want: rival, for: long }),
      ...(dice.random.chance(0.7) ? [at(4, 0, { partition: [[holder]] })] : []),
      at(6, 4, { halt: holder }),
      at(16, 5, { heal: true }),
    ];
  },

  /** A hand-over is struck a few milliseconds in, so that its grant or its acknowledgement goes astray. */
  brokenHandOver(dice) {
    const { random } = dice;
    const at = timer(dice);
    const [holder, rival, third] = random.sample(dice.names, 3);
    const victim = random.pick([holder, rival]);
    const blow = random.pick([
      { cut: random.sample([victim, "all"], 2), oneway: true },
      { network: { delay: dice.span(8), jitter: dice.span(4), duplicate: 0.5 }, device: victim },
      { freeze: victim, for: dice.span(12) },
      { reboot: victim },
    ]);
    const request = at(4, 1, { request: rival });
    return [
      at(0, 0, { request: holder }),
      request,
      { atMs: request.atMs + random.between(0, 12), ...blow },
      at(5, 6, { request: random.pick([holder, third]) }),
      at(8, 13, { heal: true }),
      at(8, 13, { network: {} }),
    ];
  },
};
