import { setImmediate } from "node:timers/promises";
import type { Violation } from "../checks/judge.js";
import type { EngineName } from "../engine.js";
import { parseScenario } from "../scenario/parse.js";
import { simulate } from "../simulate.js";
import { type Path, PathFinder } from "./paths.js";
import { type Plan, scenarioText } from "./plan.js";

/** How one run went. Plain data, so that a worker can send it. */
export interface Trial {
  seed: number;
  violations: Violation[];
  paths: Path[];
  simulatedMs: number;
}

export async function tryPlan(plan: Plan, engine: EngineName): Promise<Trial> {
  // A short run never yields by itself, and signals must get their turn.
  await setImmediate();
  const finder = new PathFinder(plan.intervalMs);
  const scenario = parseScenario(scenarioText(plan), `the run of seed ${plan.seed}`);
  const { violations, endMs } = await simulate(scenario, { engine, onEvent: (event) => finder.observe(event) });
  return { seed: plan.seed, violations, paths: [...finder.reached], simulatedMs: endMs };
}

/** What two runs share if they fail in the same way: the guarantee, or the part of recovery. */
export function kindOf({ check }: Violation): string {
  if (/^(steady|kept) /.test(check)) return "Recovery: one possessor and a full roster";
  if (check.startsWith("holds ")) return "Recovery: the floor is granted and kept";
  if (check.startsWith("pumps ")) return "Recovery: every pump has its turn";
  return check.startsWith("count ") ? "Recovery: a message is acknowledged" : check;
}
