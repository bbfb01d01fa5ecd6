import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { violationLines } from "../../sim/report/summary.js";
import { parseScenario } from "../../sim/scenario/parse.js";
import { simulate } from "../../sim/simulate.js";
import { packagePath } from "../../src/base/package-root.js";

/** The first run on the vm engine compiles the firmware. */
export const COMPILE_MS = 240_000;

/** The scenarios of faults that fleets meet in the field. The greenhouse is the example, and has its own tests. */
export const FIELD_SCENARIOS = readdirSync(packagePath("sim/scenarios"))
  .filter((name) => name.endsWith(".yaml") && !name.startsWith("greenhouse"))
  .map((name) => ({ name: name.replace(".yaml", ""), path: packagePath("sim/scenarios", name) }));

/** `document` is what a scenario file holds, as text or as an object. */
export function scenarioOf(document) {
  return parseScenario(typeof document === "string" ? document : stringify(document), "test.yaml");
}

export function assertPassed(result) {
  assert.deepEqual(violationLines(result), [], `seed ${result.scenario.seed} on ${result.engine}`);
  assert.deepEqual(
    result.outcomes.filter(({ status }) => status !== "held"),
    [],
  );
}

/** Runs a scenario that must pass, and gives its events of the named kinds. */
export async function eventsOf(document, engine, ...kinds) {
  const events = [];
  const onEvent = (event) => kinds.includes(event.event) && events.push(event);
  assertPassed(await simulate(scenarioOf(document), { engine, onEvent }));
  return events;
}

/** A folder that lasts for the enclosing `describe`. It gives a function that makes paths in it. */
export function temporaryFolder() {
  let folder;
  before(() => (folder = mkdtempSync(join(tmpdir(), "systole-sim-"))));
  after(() => rmSync(folder, { recursive: true, force: true }));
  return (...parts) => join(folder, ...parts);
}
