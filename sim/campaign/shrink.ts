import type { Violation } from "../checks/judge.js";
import { isFair, type Plan, type PlannedEvent } from "./plan.js";

/** Each costs a run. What is left after this many is still a true case, only a longer one. */
export const TRIES_MAX = 400;
/** Taking anything out shifts every random draw after it, so a failure that needs luck gets a few more seeds. */
const SPARE_SEEDS = 2;

export interface Failure {
  plan: Plan;
  violation: Violation;
}

/** Takes out of a failing plan all that the failure does not need. `failureOf` runs a plan. */
export async function shrink(
  first: Failure,
  failureOf: (plan: Plan) => Promise<Violation | undefined>,
): Promise<Failure> {
  let best = first;
  let tries = 0;

  async function attempt(plan: Plan, spareSeeds: number): Promise<boolean> {
    for (let spare = 0; spare <= spareSeeds && tries < TRIES_MAX && isFair(plan); spare++, tries++) {
      const reseeded = { ...plan, seed: plan.seed + spare };
      const violation = await failureOf(reseeded);
      if (!violation) continue;
      best = { plan: reseeded, violation };
      return true;
    }
    return false;
  }

  /** After a success the list is drawn up again, and goes on from the same place. */
  async function sweep(simplerPlans: (failure: Failure) => Plan[], spareSeeds: number): Promise<void> {
    for (let i = 0; i < simplerPlans(best).length && tries < TRIES_MAX;)
      if (!(await attempt(simplerPlans(best)[i], spareSeeds))) i++;
  }

  for (const spareSeeds of [0, 0, SPARE_SEEDS]) {
    await sweep(stoppedSooner, 0);
    for (let size = Math.ceil(best.plan.events.length / 4); size >= 1; size = Math.floor(size / 2))
      await sweep(({ plan }) => withFewerEvents(plan, size), size === 1 ? spareSeeds : 0);
    await sweep(({ plan }) => plan.devices.map(({ name }) => withoutDevice(plan, name)), spareSeeds);
    await sweep(({ plan }) => plainer(plan), 0);
  }
  await sweep(stoppedSooner, 0);
  return best;
}

function stoppedSooner({ plan, violation }: Failure): Plan[] {
  const stopAtMs = Math.ceil(violation.atMs / plan.intervalMs + 1) * plan.intervalMs;
  if (stopAtMs >= (plan.stopAtMs ?? Infinity)) return [];
  return [{ ...plan, stopAtMs, events: plan.events.filter(({ atMs }) => atMs <= stopAtMs) }];
}

function withFewerEvents(plan: Plan, size: number): Plan[] {
  return Array.from({ length: Math.ceil(plan.events.length / size) }, (_, i) => ({
    ...plan,
    events: plan.events.toSpliced(i * size, size),
  }));
}

/** Its neighbours are linked in a chain, so that the fleet stays connected. */
function withoutDevice(plan: Plan, name: string): Plan {
  const others = (names: string[]): string[] => names.filter((other) => other !== name);
  const neighbours = others(plan.links.filter((ends) => ends.includes(name)).flat());
  const kept = plan.links.filter((ends) => !ends.includes(name));
  const chain = neighbours.slice(1).map((far, i): [string, string] => [neighbours[i], far]);
  const strip = (event: PlannedEvent): PlannedEvent[] => {
    const side = Array.isArray(event.partition) ? others(event.partition[0]) : [];
    if (side.length > 0) return [{ ...event, partition: [side] }];
    return Object.values(event).flat(2).includes(name) ? [] : [event];
  };
  return {
    ...plan,
    devices: plan.devices.filter((device) => device.name !== name),
    links: [...kept, ...chain.filter(([a, b]) => !kept.some((ends) => ends.includes(a) && ends.includes(b)))],
    voters: others(plan.voters),
    expendable: others(plan.expendable),
    events: plan.events.flatMap(strip),
  };
}

function plainer(plan: Plan): Plan[] {
  const without = (key: "clock" | "interests" | "interval" | "role" | "pump"): Plan[] => {
    const devices = plan.devices.map(({ [key]: _dropped, ...rest }) => rest as Plan["devices"][number]);
    return plan.devices.some((device) => key in device) ? [{ ...plan, devices }] : [];
  };
  const needed = plan.expendable.filter((name) =>
    plan.events.some(({ remove, leave }) => remove === name || leave === name),
  );
  return [
    ...(plan.network ? [{ ...plan, network: undefined }] : []),
    ...(plan.cpu ? [{ ...plan, cpu: 0 }] : []),
    ...(plan.link ? [{ ...plan, link: undefined }] : []),
    ...(plan.tail > 0 ? [{ ...plan, tail: 0 }] : []),
    ...(needed.length < plan.expendable.length ? [{ ...plan, expendable: needed }] : []),
    ...without("clock"),
    ...without("interests"),
    ...without("interval"),
    ...without("role"),
    ...without("pump"),
    ...(plan.holders ? [{ ...plan, holders: undefined }] : []),
  ];
}
