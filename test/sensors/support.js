import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { loadScenario } from "../../sim/scenario/load.js";
import { simulate } from "../../sim/simulate.js";
import { folderWith } from "../fleet/project.js";
import { assertPassed } from "../sim/support.js";

/** A project, as a function that runs a scenario which must pass, and gives its events of a kind. */
export function project(fleet, files) {
  const folder = folderWith({ "fleet.yaml": stringify({ version: 1, fleet: "test", ...fleet }), ...files });
  return async (scenario) => {
    writeFileSync(join(folder, "scenario.yaml"), stringify({ project: ".", ...scenario }));
    const events = [];
    const result = await simulate(loadScenario(join(folder, "scenario.yaml")), { onEvent: (one) => events.push(one) });
    assertPassed(result);
    return Object.assign((kind) => events.filter(({ event }) => event === kind), { result });
  };
}
