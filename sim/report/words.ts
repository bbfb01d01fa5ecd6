import { formatDuration } from "../../src/base/duration.js";

/** A moment of a run, as `--at` takes it. */
export function moment(ms: number): string {
  return Number.isInteger(ms / 1000) && ms > 0 ? formatDuration(ms) : `${Math.ceil(ms) / 1000}s`;
}

/** Shortens runs of numbered names as outcomes write them: `d1..d4, d7`. */
export function nameList(names: string[]): string {
  const sorted = [...names].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const runs: string[][] = [];
  for (const name of sorted) {
    const run = runs.at(-1);
    if (run?.at(-1)?.replace(/(?<!\d)\d+$/, (digits) => String(Number(digits) + 1)) === name) run.push(name);
    else runs.push([name]);
  }
  return runs.flatMap((run) => (run.length > 2 ? [`${run[0]}..${run.at(-1)}`] : run)).join(", ");
}
