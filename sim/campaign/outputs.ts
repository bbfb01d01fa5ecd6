// Floors of several holders, and pumps with limits under restarts. They are laid over a plan, and change none of its draws.
import { formatDuration } from "../../src/base/duration.js";
import { Random } from "../random.js";
import { RESTART_MS } from "../world/board.js";
import type { Plan, PlannedEvent } from "./plan.js";

const HOLDERS_CHANCE = 0.15;
const LIMITS_CHANCE = 0.2;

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
  const devices = plan.devices.map((one) =>
    isRanked ? { ...one, pump: { priority: random.pick([0, 0, 1, 5]) } } : one,
  );
  const wishes = [...devices, ...devices].map(({ name }) => ({
    atMs: random.between(0, calmAtMs - intervalMs),
    want: name,
    for: formatDuration(random.between(1, 15 * intervalMs)),
  }));
  return { ...plan, holders: random.between(2, 4), devices, events: [...plan.events, ...wishes] };
}

/** One pump is wanted throughout, by a board that restarts again and again, in every way, at a steady period. */
function withLimits(random: Random, plan: Plan): Plan {
  const { intervalMs, calmAtMs } = plan;
  const span = (most: number): string => formatDuration(random.between(100, most * intervalMs));
  const { name } = random.pick(plan.devices);
  const limits = { maxOn: span(8), ...(random.chance(0.5) && { rest: span(8) }) };
  const devices = plan.devices.map((one) => (one.name === name ? { ...one, pump: { ...one.pump, ...limits } } : one));
  const periodMs = random.between(intervalMs / 5, 20 * intervalMs);
  const wish = (atMs: number): PlannedEvent => ({ atMs, want: name, for: formatDuration(calmAtMs) });
  const events = [wish(0)];
  for (let atMs = random.between(0, 20 * intervalMs); atMs < calmAtMs; atMs += periodMs) {
    const [verb, downMs] = random.pick([
      ["reboot", 0],
      ["halt", RESTART_MS],
      ["crash", random.between(1, periodMs)],
    ] as const);
    events.push(
      { atMs, [verb]: name },
      ...(verb === "crash" ? [{ atMs: atMs + downMs, start: name }] : []),
      wish(atMs + downMs + 1),
    );
  }
  return { ...plan, devices, events: [...plan.events, ...events] };
}
