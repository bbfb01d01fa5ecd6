// How busy each board of a project is once its fleet has settled.
import { projectScenario } from "./scenario/load.js";
import { longestIntervalMs } from "./scenario/scenario.js";
import { simulate } from "./simulate.js";
import type { TraceEvent } from "../src/trace/events.js";

export interface Shares {
  /** From 0 to 1, by board. */
  shares: Map<string, number>;
  /** What went wrong in the run, which makes the shares doubtful. */
  faults: string[];
}

/** Links come up and the roster forms in this time, and a little more for each device. */
const SETTLE = { ms: 15_000, intervals: 5, msADevice: 500 };
const MEASURED_INTERVALS = 10;

export async function measureShares(project: string, onBuild?: (title: string) => void): Promise<Shares> {
  const scenario = projectScenario(project);
  const intervalMs = Math.max(1000, longestIntervalMs(scenario.devices));
  const settledMs = SETTLE.ms + SETTLE.intervals * intervalMs + SETTLE.msADevice * scenario.devices.length;
  const loads = new Map<string, number[]>();
  const onEvent = (event: TraceEvent): void => {
    if (event.event === "load" && event.t > settledMs)
      loads.set(event.device, [...(loads.get(event.device) ?? []), event.share]);
  };
  const durationMs = settledMs + MEASURED_INTERVALS * intervalMs;
  const { violations } = await simulate(scenario, { engine: "vm", durationMs, onBuild, onEvent });
  const mean = (all: number[]): number => Number((all.reduce((sum, one) => sum + one) / all.length).toFixed(4));
  return {
    shares: new Map([...loads].map(([device, all]) => [device, mean(all)])),
    faults: violations.map(({ text }) => text),
  };
}
