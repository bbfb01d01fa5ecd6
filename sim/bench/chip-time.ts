// What the firmware costs a chip.
import { parseScenario } from "../scenario/parse.js";
import type { Scenario } from "../scenario/scenario.js";
import { Simulation } from "../simulation.js";
import type { VmProgram } from "../vm/engine.js";
import { priceOf, type Work } from "../vm/meter.js";
import type { Figure } from "./figure.js";
import { BUILDS, fleetScenario, WIRED } from "./fleets.js";
import { devicesWith, runScenario } from "./run.js";

const STEADY_FROM_MS = 40_000;
const MEASURED_MS = 20_000;
const SIZES = [8, 16, 32, 64];

/** Each board's work in a second of a steady fleet, the idlest first. */
async function workOf(scenario: Scenario): Promise<Work[]> {
  const simulation = await Simulation.start(scenario, { engine: "vm" });
  await simulation.advance(STEADY_FROM_MS, Infinity);
  const meters = simulation.world.boards.flatMap(({ program }) => (program as VmProgram).vm?.meter ?? []);
  const before = meters.map((meter) => ({ ...meter.read() }));
  await simulation.advance(STEADY_FROM_MS + MEASURED_MS, Infinity);
  const rates = meters.map((meter, i) => {
    const counts = Object.entries(meter.read()) as [keyof Work, number][];
    return Object.fromEntries(counts.map(([kind, count]) => [kind, ((count - before[i][kind]) * 1000) / MEASURED_MS]));
  }) as Work[];
  simulation.close();
  return rates.sort((a, b) => priceOf(a) - priceOf(b));
}

function listed(size: number, link?: string, role?: string): Scenario {
  const devices = devicesWith(link === "tether" ? size - 1 : size, 4).map((device) => ({ ...device, role }));
  return parseScenario(JSON.stringify({ duration: "1m", devices, link }));
}

/** No time is charged here, so that every fleet pulses once a second. */
export async function measureCost(): Promise<Figure[]> {
  const rows: Figure["rows"] = [];
  const add = (label: string, size: number, work: Work): void =>
    void rows.push([label, size, priceOf(work), work.steps, work.aesBlocks, work.collections]);
  for (const [name, link] of [
    ["the simulator's link", undefined],
    ["a W5500", "w5500"],
  ])
    for (const size of [8, 32, 64]) {
      const works = await workOf(listed(size, link));
      add(`A member, on ${name}`, size, works[size / 2]);
      add(`The busiest, on ${name}`, size, works[size - 1]);
    }
  for (const size of [8, 32, 64])
    add("A tethered follower", size, (await workOf(listed(size, "tether", "follower")))[size / 2]);
  const columns = ["Board", "Members", "ms of a C3", "Steps", "AES blocks", "Collections"];
  return [{ title: "One steady pulse, with 4 readings a member", columns, rows }];
}

/** The share of an ESP32-S3 that its W5500 takes while no datagram comes or goes. */
export async function idleShare(): Promise<number> {
  const shareOf = async (more: object): Promise<number> => {
    const scenario = fleetScenario({ ...WIRED, kind: { ...WIRED.kind, ...more } }, 1, "10s", { duration: "2m" });
    return (await runScenario(scenario, "vm")).tally.paceMeter.pace()?.share ?? NaN;
  };
  return (await shareOf({})) - (await shareOf({ link: "none" }));
}

/** What the summary of `systole sim` says of each fleet, at an interval that all of them keep. */
export async function measureIntervals(): Promise<Figure[]> {
  const rows: Figure["rows"] = [];
  for (const build of BUILDS) {
    const row: Figure["rows"][number] = [build.label];
    for (const size of SIZES) {
      const { tally } = await runScenario(
        fleetScenario(build, size, size > 32 ? "2s" : "1s", { duration: "100s" }),
        "vm",
      );
      row.push(tally.paceMeter.pace()?.shortestIntervalMs ?? "none");
    }
    rows.push(row);
  }
  return [
    { title: "The shortest interval, in ms, by members", columns: ["Boards", ...SIZES.map(String)], rows },
    { title: "An idle W5500", columns: ["Share of an ESP32-S3 (%)"], rows: [[100 * (await idleShare())]] },
  ];
}
