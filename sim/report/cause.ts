import { runsProject } from "../scenario/scenario.js";
import { simulate } from "../simulate.js";
import type { Result } from "../simulation.js";

/**
 * Whether a project's run broke only because its boards take time to compute. That is the default for projects, so
 * their authors may not have thought of it. It runs the same again with instant boards.
 */
export async function isChipTimeTheCause(result: Result, signal?: AbortSignal): Promise<boolean> {
  const { scenario, engine, violations, endMs, tally } = result;
  const isOwnFault = tally.counts.panic !== undefined || tally.errors.lines().length > 0;
  if (violations.length === 0 || scenario.cpu === 0 || !runsProject(scenario) || isOwnFault) return false;
  const instant = await simulate(scenario, { engine, cpu: 0, durationMs: endMs, signal });
  return instant.violations.length === 0 && instant.endMs === endMs;
}
