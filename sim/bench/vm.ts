// How much heap the firmware takes, and how fast the simulator runs it.
import { execFileSync } from "node:child_process";
import { packagePath } from "../../src/base/package-root.js";
import type { Figure } from "./figure.js";
import { fullHouse } from "./full-house.js";
import { devicesWith, run } from "./run.js";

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
  const followers = devicesWith(63, 4).map((device) => ({ ...device, role: "follower" }));
  const fleets = [
    ["64 members of 4 readings", { duration: "200s", topology: "grid", devices: devicesWith(64, 4) }],
    ["63 tethered followers of 4 readings", { duration: "100s", link: "tether", devices: followers }],
    ["4 members", { duration: "2h", devices: 4 }],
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
