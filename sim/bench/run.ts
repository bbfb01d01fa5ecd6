import { OperationError } from "../../src/base/errors.js";
import type { EngineName } from "../engine.js";
import { violationLines } from "../report/summary.js";
import { parseScenario } from "../scenario/parse.js";
import { simulate } from "../simulate.js";
import type { Result } from "../simulation.js";
import type { TraceEvent } from "../../src/trace/events.js";

/** Runs what a scenario file would hold. A figure from a run that broke a guarantee is worth nothing, so that throws. */
export async function run(
  document: object,
  engine: EngineName,
  onEvent?: (event: TraceEvent) => void,
): Promise<Result> {
  const result = await simulate(parseScenario(JSON.stringify(document)), { engine, onEvent });
  if (result.violations.length > 0) throw new OperationError(violationLines(result).join("\n"));
  return result;
}

/** Devices d1 to dN, each with this many sensors. */
export function devicesWith(count: number, sensors: number): object[] {
  const values = Object.fromEntries(
    ["temperature", "humidity", "soil", "light"].slice(0, sensors).map((name) => [name, 20]),
  );
  return Array.from({ length: count }, (_, index) => ({ name: `d${index + 1}`, sensors: values }));
}
