// What `sim` and `campaign` share.
import { InvalidArgumentError, Option } from "commander";
import type { EngineName } from "../../../sim/engine.js";
import { CPU_MAX, DURATION_MS_MAX } from "../../../sim/scenario/schema.js";
import { formatDuration, parseDuration } from "../../base/duration.js";
import { untilSignal } from "../../host/run.js";

export function engineOption(fallback: EngineName): Option {
  return new Option("--engine <name>", "vm runs the compiled firmware; node runs the protocol's source, faster")
    .choices(["vm", "node"])
    .default(fallback);
}

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = /^-?\d+$/.test(text.trim()) ? Number(text) : NaN;
    if (value >= least && value <= most) return value;
    const range = most < Number.MAX_SAFE_INTEGER ? ` from ${least} to ${most}` : least >= 0 ? `, ${least} or more` : "";
    throw new InvalidArgumentError(`Give a whole number${range}.`);
  };
}

export function cpuArgument(text: string): number {
  const value = /^(?:\d+(?:\.\d*)?|\.\d+)$/.test(text.trim()) ? Number(text) : NaN;
  if (value <= CPU_MAX) return value;
  throw new InvalidArgumentError(`Give a number from 0 to ${CPU_MAX}, such as 1 or 1.5.`);
}

export function timeArgument(text: string): number {
  const ms = parseDuration(text) ?? 0;
  if (ms >= 1 && ms <= DURATION_MS_MAX) return ms;
  throw new InvalidArgumentError(`Give a time from 1ms to ${formatDuration(DURATION_MS_MAX)}, such as 90s, 5m or 1h.`);
}

/** Fires at the first Ctrl-C, so that a run can end with its report. A second one ends the process as usual. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  void untilSignal().then(() => controller.abort());
  return controller.signal;
}
