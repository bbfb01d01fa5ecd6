// The fleet in which a follower's heap is measured: the bed of size.ts, at work among 64 members.
import { OperationError } from "../../src/base/errors.js";
import { packagePath } from "../../src/base/package-root.js";
import { parseFleet } from "../../src/fleet/fleet.js";
import { MEMBERS_MAX } from "../../src/protocol/base/limits.js";
import type { TraceEvent } from "../../src/trace/events.js";
import { parseScenario } from "../scenario/parse.js";
import { castOfFleet } from "../scenario/project.js";
import type { Scenario } from "../scenario/scenario.js";
import { simulate } from "../simulate.js";
import { type HeapRun, noteHeap } from "./heap-run.js";
import { runScenario } from "./run.js";
import { bedEntry } from "./size.js";

export interface Beds {
  /** They vote on their floor. All are dry, so one pump runs and the others wait. */
  beds: number;
  duration: string;
  /** False gives the beds just what `systole flash` builds. */
  hasProbe: boolean;
}

const LEVEL = {
  driver: "analog",
  pin: 1,
  calibrate: [
    [0, 0],
    [1, 100],
  ],
};
const FOUR_READINGS = {
  board: "esp32c3_supermini",
  role: "follower",
  sensors: { air: { driver: "sht30" }, soil: { driver: "analog", pin: 0 }, level: LEVEL },
};

const isBed = (device: string | null): boolean => device?.startsWith("bed-") ?? false;
const numbered = (word: string, count: number): string[] => Array.from({ length: count }, (_, i) => `${word}-${i + 1}`);

/** The tank and the gateway are members too. */
function scenarioOf({ beds, duration, hasProbe }: Beds): Scenario {
  const bed = bedEntry({ link: "Wi-Fi", role: "follower", hasFloor: true });
  const voters = numbered("bed", beds);
  const names = [...voters, "tank", ...numbered("pot", MEMBERS_MAX - beds - 2)];
  const devices = Object.fromEntries(names.map((name) => [name, isBed(name) ? bed : FOUR_READINGS]));
  const fleet = { version: 1, fleet: "bench", gateways: ["127.0.0.1"], floors: { water: { voters } }, devices };
  const cast = castOfFleet(parseFleet(JSON.stringify(fleet), packagePath("fleet.yaml")));
  for (const device of cast.devices) device.hasNoProbe = !hasProbe && isBed(device.name);
  const events = [
    { at: "0s", sensor: "tank", set: { level: 80 } },
    ...voters.map((sensor) => ({ at: "0s", sensor, set: { soil: 0.2 } })),
  ];
  return parseScenario(JSON.stringify({ duration, events }), "the beds' fleet", () => cast);
}

/** The beds' heaps. It throws unless the run ends with one pump on, and with a view of all 64. */
export async function bedsHeap(beds: Beds): Promise<HeapRun> {
  const watched: HeapRun = { samples: [], lastWriteMs: 0, endMs: 0 };
  const pumps = new Map<string | null, boolean>();
  let heard = 0;
  const onEvent = (event: TraceEvent): void => {
    if (isBed(event.device)) noteHeap(watched, event);
    if (event.event === "output") pumps.set(event.device, event.on);
    if (event.event === "view" && event.device === "tank") heard = event.heard.length;
  };
  const scenario = scenarioOf(beds);
  const { endMs } = await (beds.hasProbe ? runScenario(scenario, "vm", onEvent) : simulate(scenario, { onEvent }));
  const running = [...pumps.values()].filter(Boolean).length;
  if (heard !== MEMBERS_MAX || running !== 1)
    throw new OperationError(`The beds' fleet ended with ${heard} members heard and ${running} pumps on.`);
  return { ...watched, endMs };
}
