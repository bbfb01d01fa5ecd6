import { OperationError } from "../../src/base/errors.js";
import type { EngineName } from "../engine.js";
import { violationLines } from "../report/summary.js";
import { parseScenario } from "../scenario/parse.js";
import type { Scenario } from "../scenario/scenario.js";
import { simulate } from "../simulate.js";
import type { Result } from "../simulation.js";
import type { TraceEvent } from "../../src/trace/events.js";

type Listener = (event: TraceEvent) => void;

/** Runs what a scenario file would hold. */
export function run(document: object, engine: EngineName, onEvent?: Listener): Promise<Result> {
  return runScenario(parseScenario(JSON.stringify(document)), engine, onEvent);
}

/** A figure from a run that broke a guarantee is worth nothing, so that throws. */
export async function runScenario(scenario: Scenario, engine: EngineName, onEvent?: Listener): Promise<Result> {
  const result = await simulate(scenario, { engine, onEvent });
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
