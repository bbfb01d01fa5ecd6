// Floors of several holders, and pumps with limits under restarts. They are laid over a plan, and change none of its draws.
import { formatDuration } from "../../src/base/duration.js";
import { Random } from "../random.js";
import { RESTART_MS } from "../world/board.js";
import type { Plan, PlannedDevice, PlannedEvent } from "./plan.js";

const HOLDERS_CHANCE = 0.15;
const LIMITS_CHANCE = 0.2;
/** A reset, a program that dies with its relay as it was, and a power cut of any length. */
const RESTARTS = ["reboot", "halt", "crash"] as const;
const RESTARTS_MAX = 60;
const PERIOD_INTERVALS_MIN = 0.1;
const PERIOD_RANGE = 300;

export function withOutputs(plan: Plan, hasHolders: boolean): Plan {
  const random = new Random(plan.seed, "outputs");
  const isShared = random.chance(HOLDERS_CHANCE) || hasHolders;
  const shared = isShared ? withHolders(random, plan) : plan;
  const { events, ...rest } = random.chance(LIMITS_CHANCE) ? withLimits(random, shared) : shared;
  return { ...rest, events: events.filter(({ atMs }) => atMs < plan.calmAtMs).sort((a, b) => a.atMs - b.atMs) };
}

/** More pumps are wanted than there are places, so a place too many would show. */
function withHolders(random: Random, plan: Plan): Plan {
  const { intervalMs, calmAtMs } = plan;
  const isRanked = random.chance(0.5);
  const rules = (): PlannedDevice["pump"] => ({
    priority: random.pick([0, 0, 1, 5]),
    ...(random.chance(0.3) && { minOn: formatDuration(random.between(1, 3 * intervalMs)) }),
  });
  const devices = plan.devices.map((one) => (isRanked ? { ...one, pump: rules() } : one));
  const wishes = [...devices, ...devices].map(({ name }) => ({
    atMs: random.between(0, calmAtMs - intervalMs),
    want: name,
    for: formatDuration(random.between(1, 15 * intervalMs)),
  }));
  return { ...plan, holders: random.between(2, 4), devices, events: [...plan.events, ...wishes] };
}

/** One pump is wanted throughout, by a board that restarts again and again at a steady period. */
function withLimits(random: Random, plan: Plan): Plan {
  const { intervalMs, calmAtMs } = plan;
  const { name } = random.pick(plan.devices);
  // Winning the floor again takes longer than a short rest, and so would hide one that a restart had cut.
  const isTied = plan.holders !== undefined || random.chance(0.25);
  const span = (): string => formatDuration(random.between(100, (isTied ? 20 : 10) * intervalMs));
  const limits = {
    ...(!isTied && { floor: false as const }),
    maxOn: span(),
    ...(random.chance(0.5) && { rest: span() }),
  };
  const devices = plan.devices.map((one) =>
    one.name === name ? { ...one, pump: { priority: one.pump?.priority, ...limits } } : one,
  );
  // From within a board's start-up to longer than any run and its rest, with each scale as likely as any other.
  const periodMs = Math.round(PERIOD_INTERVALS_MIN * intervalMs * PERIOD_RANGE ** random.fraction());
  const verbs = random.sample(RESTARTS, random.between(1, RESTARTS.length));
  const wish = (atMs: number): PlannedEvent => ({ atMs, want: name, for: formatDuration(calmAtMs) });
  const events = [wish(0)];
  const firstAtMs = random.between(0, 20 * intervalMs);
  for (let atMs = firstAtMs; atMs < Math.min(calmAtMs, firstAtMs + RESTARTS_MAX * periodMs); atMs += periodMs) {
    const verb = random.pick(verbs);
    const downMs = { reboot: 0, halt: RESTART_MS, crash: random.between(1, periodMs) }[verb];
    events.push(
      { atMs, [verb]: name },
      ...(verb === "crash" ? [{ atMs: atMs + downMs, start: name }] : []),
      wish(atMs + downMs + 1),
    );
  }
  return { ...plan, devices, events: [...plan.events, ...events] };
}
