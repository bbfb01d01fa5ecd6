import { dirname, isAbsolute, join } from "node:path";
import { findFleetFile, loadFleet } from "../../src/fleet/fleet.js";
import type { YamlFile } from "../../src/yaml/file.js";
import { FileError } from "../../src/yaml/problems.js";
import { readText } from "../../src/yaml/text-file.js";
import { InputError } from "../../src/base/errors.js";
import type { Cast } from "./hosts.js";
import { parseScenario } from "./parse.js";
import { castOfFleet, withInterval } from "./project.js";
import { longestIntervalMs, type Scenario } from "./scenario.js";
import type { ScenarioDocument } from "./schema.js";

export { parseScenario };

/** Long enough for the checks that wait for a steady network. */
const PROJECT_INTERVALS = 60;

/** Reads a scenario file, and the project that it runs if it lists no devices. Throws `InputError`. */
export function loadScenario(path: string): Scenario {
  return parseScenario(readText(path), path, projectDevices);
}

/** The project in a folder, with no faults. */
export function projectScenario(folder: string): Scenario {
  const fleet = loadFleet(folder, { checkSources: true });
  const cast = castOfFleet(fleet);
  const durationMs = PROJECT_INTERVALS * Math.max(1000, longestIntervalMs(cast.devices));
  return parseScenario(`duration: ${durationMs}ms`, fleet.name, () => cast);
}

function projectDevices(file: YamlFile, document: ScenarioDocument): Cast {
  const { project, interval } = document;
  if (project === undefined && !findFleetFile("."))
    file.fail([], '"devices" is missing, and there is no fleet.yaml in this folder. Add it, or go to your project.');
  for (const key of ["floor", "floors", "subscriptions", "link"] as const)
    if (document[key]) file.fail([key], `a project's "${key}" comes from its fleet file. Remove this key.`);
  const path = project === undefined || isAbsolute(project) ? project : join(dirname(file.name), project);
  try {
    const fleet = loadFleet(path, { checkSources: true });
    return castOfFleet(interval === undefined ? fleet : withInterval(fleet, interval));
  } catch (error) {
    if (error instanceof InputError && !(error instanceof FileError)) file.fail(["project"], error.message);
    throw error;
  }
}
