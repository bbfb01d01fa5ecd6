// What the firmware costs a VM, and how fast the simulator runs it.
import { execFileSync } from "node:child_process";
import { packagePath } from "../../src/base/package-root.js";
import type { Program } from "../engine.js";
import { parseScenario } from "../scenario/parse.js";
import { Simulation } from "../simulation.js";
import type { VmProgram } from "../vm/engine.js";
import { type Figure, median } from "./figure.js";
import { fullHouse } from "./full-house.js";
import { devicesWith, run } from "./run.js";

const STEADY_FROM_MS = 21_000;
/** It ends before the next heap sample, whose collections would be counted. */
const ROUNDS = 8;

interface Cost {
  ms: number;
  garbageBytes: number;
}

function meter(program: Program, cost: Cost): void {
  const { vm } = program as VmProgram;
  const step = program.step.bind(program);
  program.step = (): number => {
    const mark = vm.heap?.allocationMark() ?? 0;
    const startedAtMs = performance.now();
    const wakeAtMs = step();
    cost.ms += performance.now() - startedAtMs;
    cost.garbageBytes += vm.heap?.allocatedSince(mark) ?? 0;
    return wakeAtMs;
  };
}

/** Each device's cost for one pulse of a steady mesh. */
async function costsOf(size: number): Promise<Cost[]> {
  const scenario = parseScenario(JSON.stringify({ duration: "1m", devices: devicesWith(size, 4) }));
  const simulation = await Simulation.start(scenario, { engine: "vm" });
  await simulation.advance(STEADY_FROM_MS, Infinity);
  const costs = simulation.world.boards.map((board) => {
    const cost = { ms: 0, garbageBytes: 0 };
    board.call((program) => meter(program, cost));
    return cost;
  });
  await simulation.advance(STEADY_FROM_MS + ROUNDS * 1000, Infinity);
  simulation.close();
  return costs.map(({ ms, garbageBytes }) => ({ ms: ms / ROUNDS, garbageBytes: garbageBytes / ROUNDS }));
}

export async function measureCost(): Promise<Figure[]> {
  const columns = ["Members", "VM ms, median", "VM ms, busiest", "Garbage (KB), median", "Garbage (KB), busiest"];
  const rows: Figure["rows"] = [];
  for (const size of [8, 32, 64]) {
    const costs = await costsOf(size);
    const times = costs.map(({ ms }) => ms);
    const garbage = costs.map(({ garbageBytes }) => garbageBytes / 1024);
    rows.push([size, median(times), Math.max(...times), median(garbage), Math.max(...garbage)]);
  }
  return [{ title: "One pulse at one board of a mesh, 4 readings a member", columns, rows }];
}

async function heapRow(label: string, document: { duration: string }): Promise<Figure["rows"][number]> {
  const samples: { t: number; bytes: number }[] = [];
  let lastWriteMs = 0;
  const { endMs } = await run(document, "vm", (event) => {
    if (event.event === "heap") samples.push(event);
    if (event.event === "flash") lastWriteMs = event.t;
  });
  const most = (isLate: boolean): number =>
    samples.filter(({ t }) => t > endMs / 2 === isLate).reduce((largest, { bytes }) => Math.max(largest, bytes), 0);
  return [label, document.duration, most(false), most(true), lastWriteMs / 1000];
}

export async function measureHeap(): Promise<Figure[]> {
  const fleets = [
    ["64 members of 4 readings", { duration: "1030s", topology: "grid", devices: devicesWith(64, 4) }],
    ["4 members", { duration: "1d", devices: 4 }],
    ["64 members, every table of one subscription full", fullHouse(1)],
    ["The same in two subscriptions", fullHouse(2)],
  ] as const;
  const rows: Figure["rows"] = [];
  for (const [label, document] of fleets) rows.push(await heapRow(label, document));
  const columns = ["Fleet", "Simulated", "Most bytes, first half", "Second half", "Last flash write (s)"];
  return [{ title: "Live heap after a collection", columns, rows }];
}

/** Each run has a process of its own, so that its peak memory is its own. */
export function measureSpeed(): Figure[] {
  const runAlone = (seconds: number): number[] => {
    const words = ["--import", "tsx", packagePath("sim/bench/speed-run.ts"), String(seconds)];
    return JSON.parse(execFileSync(process.execPath, words, { cwd: packagePath(), encoding: "utf8" }));
  };
  // This one fills the compiler's cache.
  runAlone(1);
  const rows = [120, 1200].map((seconds) => {
    const [wallSeconds, megabytes] = runAlone(seconds);
    return [seconds, wallSeconds, seconds / wallSeconds, megabytes];
  });
  return [
    {
      title: "Simulating 32 VMs in a mesh",
      columns: ["Simulated (s)", "Took (s)", "Times real time", "Peak memory (MB)"],
      rows,
    },
  ];
}
