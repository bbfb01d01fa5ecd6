// How much heap the firmware takes, and how fast the simulator runs it.
import { execFileSync } from "node:child_process";
import { packagePath } from "../../src/base/package-root.js";
import { bedsHeap } from "./bed-fleet.js";
import type { Figure } from "./figure.js";
import { fullHouse } from "./full-house.js";
import { heapOf, type HeapRun } from "./heap-run.js";
import { devicesWith } from "./run.js";

function heapRow(label: string, { samples, lastWriteMs, endMs }: HeapRun): Figure["rows"][number] {
  const most = (isLate: boolean): number =>
    samples.filter(({ t }) => t > endMs / 2 === isLate).reduce((largest, { bytes }) => Math.max(largest, bytes), 0);
  return [label, endMs / 1000, most(false), most(true), lastWriteMs / 1000];
}

export async function measureHeap(): Promise<Figure[]> {
  const followers = devicesWith(63, 4).map((device) => ({ ...device, role: "follower" }));
  const fleets = [
    ["64 members of 4 readings", { duration: "200s", topology: "grid", devices: devicesWith(64, 4) }],
    ["63 tethered followers of 4 readings", { duration: "100s", link: "tether", devices: followers }],
    ["4 members", { duration: "2h", devices: 4 }],
    ["64 members, every table of one subscription full", fullHouse(1)],
    ["The same in two subscriptions", fullHouse(2)],
  ] as const;
  const rows: Figure["rows"] = [];
  for (const [label, document] of fleets) rows.push(heapRow(label, await heapOf(document)));
  for (const [label, beds] of [
    ["A bed among 64, its pump running", 1],
    ["Three beds among 64, two waiting for the floor", 3],
  ] as const) {
    rows.push(heapRow(label, await bedsHeap({ beds, duration: "100s", hasProbe: true })));
    rows.push(heapRow("The same without the probe", await bedsHeap({ beds, duration: "100s", hasProbe: false })));
  }
  const columns = ["Fleet", "Simulated (s)", "Most bytes, first half", "Second half", "Last flash write (s)"];
  return [{ title: "Live heap after a collection", columns, rows }];
}

/** Each run has a process of its own, so that its peak memory is its own. */
export function measureSpeed(): Figure[] {
  const runAlone = (fleet: string, seconds: number): number[] => {
    const words = ["--import", "tsx", packagePath("sim/bench/speed-run.ts"), fleet, String(seconds)];
    return JSON.parse(execFileSync(process.execPath, words, { cwd: packagePath(), encoding: "utf8" }));
  };
  const fleets = { greenhouse: "The greenhouse", wired: "16 wired boards", mesh: "32 instant boards in a mesh" };
  const rows = Object.entries(fleets).flatMap(([fleet, label]) => {
    // This one fills the compiler's cache.
    runAlone(fleet, 1);
    return [120, 600].map((seconds) => {
      const [tookSeconds, megabytes] = runAlone(fleet, seconds);
      return [label, seconds, tookSeconds, seconds / tookSeconds, megabytes];
    });
  });
  const columns = ["Fleet", "Simulated (s)", "Processor time (s)", "Times real time", "Peak memory (MB)"];
  return [{ title: "The simulator's speed", columns, rows }];
}
