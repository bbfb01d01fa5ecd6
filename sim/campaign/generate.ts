import { formatDuration } from "../../src/base/duration.js";
import { boardCapacity } from "../../src/protocol/base/limits.js";
import { Random } from "../random.js";
import { linksOfShape } from "../scenario/topology.js";
import { AMBUSH_INTERVALS, AMBUSHES } from "./ambushes.js";
import { Dice, FAULTS, TYPES, WORK } from "./moves.js";
import { withOutputs } from "./outputs.js";
import { isFair, type Plan, type PlannedDevice, type PlannedEvent } from "./plan.js";

/** Two clocks then differ by under the 1% that the floor assumes. */
const DRIFT_MAX = 0.0049;
/** Just before 2^31 and 2^32 ms. */
const UPTIMES = ["2147460s", "4294940s", "400d"];
const BAD_WIFI = { loss: 0.1, delay: "30ms", jitter: "270ms" };
const CPUS = [0, 0, 0, 0, 1, 1, 1.5, 3];
const FOLLOWERS_CHANCE = 0.4;
/** One peer has synapses for this many, and for its neighbours. */
const FOLLOWERS_MAX = 5;

/** The run that a seed stands for. With `hasHolders`, its floor has 2 to 4 holders whatever the seed. */
export function planOf(seed: number, hasHolders = false): Plan {
  const random = new Random(seed, "campaign");
  // Small fleets are cheap, and their majorities are the easiest to break.
  const count = random.chance(0.04) ? random.between(10, 20) : random.pick([3, 3, 4, 4, 5, 5, 6, 7, 8, 9]);
  const intervalMs = random.pick([1000, 1000, 1000, 1000, 500, 2000]);
  const devices = Array.from({ length: count }, (_, i) => deviceOf(random, `d${i + 1}`));
  const names = devices.map(({ name }) => name);
  const plan: Plan = {
    seed,
    intervalMs,
    devices,
    links: linksOf(random, count).map(([a, b]) => [names[a], names[b]]),
    voters: random.chance(0.5) ? names : random.sample(names, random.pick([1, 3, 3, 4, 5])),
    network: random.chance(0.3) ? { loss: random.pick([0.02, 0.1, 0.2]), jitter: "10ms", duplicate: 0.05 } : undefined,
    events: [],
    expendable: [],
    calmAtMs: random.between(30, 50) * intervalMs,
    addsBack: random.chance(0.5),
    tail: random.chance(0.05) ? 90 : 0,
  };
  if (random.chance(0.1)) random.pick(devices).interval = formatDuration(intervalMs / 2);
  for (const name of random.sample(names, random.pick([0, 1, 1, 2])))
    if (isFair({ ...plan, expendable: [...plan.expendable, name] })) plan.expendable.push(name);
  const hardware = hardwareOf(new Random(seed, "hardware"), plan);
  return withOutputs({ ...plan, ...hardware, events: eventsOf(random, plan) }, hasHolders);
}

/** Half of the runs have chips that take time, some of them far more than any real one. */
function hardwareOf(random: Random, plan: Plan): Partial<Plan> {
  const cpu = random.pick(CPUS);
  const link = random.chance(0.15) ? "w5500" : undefined;
  const network = plan.network ?? (random.chance(0.15) ? BAD_WIFI : undefined);
  let { devices } = plan;
  const wanted = random.chance(FOLLOWERS_CHANCE) ? random.between(1, Math.min(FOLLOWERS_MAX, devices.length - 1)) : 0;
  for (const chosen of random.sample(devices, wanted)) {
    const mixed = devices.map((device) => (device === chosen ? { ...device, role: "follower" as const } : device));
    if (isFair({ ...plan, devices: mixed })) devices = mixed;
  }
  return { cpu, link, network, devices };
}

function deviceOf(random: Random, name: string): PlannedDevice {
  const drift = random.pick([
    0,
    DRIFT_MAX,
    -DRIFT_MAX,
    Math.round((2 * random.fraction() - 1) * DRIFT_MAX * 1e5) / 1e5,
  ]);
  const uptime = random.chance(0.1) ? { uptime: random.pick(UPTIMES) } : {};
  return {
    name,
    ...(drift !== 0 && { clock: { drift, ...uptime } }),
    ...(random.chance(0.5) && { interests: random.sample(TYPES, random.between(1, 2)) }),
  };
}

function linksOf(random: Random, count: number): [number, number][] {
  const { synapses } = boardCapacity();
  const shape = random.pick(["line", "ring", "grid", "star", "mesh", "mesh", "random", "random"] as const);
  if (shape !== "random" && (shape !== "star" || count <= synapses + 1)) return linksOfShape(shape, count);
  // A tree in which nobody has more neighbours than synapses, and a few links across it.
  const parents = Array.from({ length: count }, (_, i) => random.between(Math.max(0, i - synapses + 1), i - 1));
  return linksOfShape("mesh", count).filter(([a, b]) => parents[b] === a || random.chance(1 / count));
}

/** Each run uses only a few kinds of fault and of work, so that these pile up where an even mix would not. */
function eventsOf(random: Random, plan: Plan): PlannedEvent[] {
  const { calmAtMs, intervalMs } = plan;
  const faults = random.sample(Object.values(FAULTS), random.between(1, 5));
  const work = [WORK.floor, ...random.sample(Object.values(WORK), random.between(1, 4))];
  const workTimes = Array.from({ length: random.between(4, 10) }, () => random.between(0, calmAtMs - intervalMs));
  // Half of the faults strike while some piece of work is under way.
  const faultTimes = Array.from({ length: random.between(2, 9) }, () =>
    random.chance(0.5)
      ? Math.max(
          0,
          random.pick(workTimes) +
            random.pick([-intervalMs, -1, random.between(1, 12), random.between(1, intervalMs - 2)]),
        )
      : random.between(0, calmAtMs - intervalMs),
  );
  // Voters sit out their first lease, so an ambush comes late.
  const ambushAtMs = calmAtMs - AMBUSH_INTERVALS * intervalMs - random.between(0, intervalMs);
  return [
    ...(random.chance(0.4) ? random.pick(Object.values(AMBUSHES))(new Dice(random, plan, ambushAtMs)) : []),
    ...workTimes.flatMap((atMs) => random.pick(work)(new Dice(random, plan, atMs))),
    ...faultTimes.flatMap((atMs) => random.pick(faults)(new Dice(random, plan, atMs))),
  ].sort((a, b) => a.atMs - b.atMs);
}
