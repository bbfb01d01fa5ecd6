import { YamlFile } from "../../src/yaml/file.js";
import { FileError, type Problem } from "../../src/yaml/problems.js";
import { formatDuration } from "../../src/base/duration.js";
import { resolveDevices } from "./devices.js";
import { linkSettings, resolveAction } from "./events.js";
import { commentedOutcomes, resolveOutcome } from "./outcomes.js";
import type { Outcome, Scenario, ScenarioDevice, ScenarioEvent } from "./scenario.js";
import { type ScenarioDocument, scenarioSchema } from "./schema.js";
import { resolveLinks } from "./topology.js";

/** Gives the devices of a scenario that lists none. */
export type ProjectDevices = (file: YamlFile, document: ScenarioDocument) => ScenarioDevice[];

const noProject: ProjectDevices = (file) => file.fail([], '"devices" is missing. Add it.');

/** Reads a scenario's text, or throws a `FileError` that names each line and cause. It touches no file. */
export function parseScenario(text: string, fileName = "scenario", projectDevices = noProject): Scenario {
  const file = new YamlFile(text, fileName);
  const document = file.decode(scenarioSchema);
  if (document.devices && document.project)
    file.fail(["project"], 'there are "devices" too. Keep one of the two keys.');
  const devices = document.devices === undefined ? projectDevices(file, document) : resolveDevices(file, document);
  const names = devices.map(({ name }) => name);
  const links = resolveLinks(file, document.topology ?? "mesh", names);
  const events = eventsOf(file, document, devices);
  file.check();
  return {
    title: fileName,
    seed: document.seed ?? 1,
    durationMs: document.duration,
    cpu: document.cpu ?? 0,
    devices,
    links: links.filter((ends) => !ends.some((place) => devices[place].isUnlinked)),
    network: linkSettings(document.network),
    events,
    outcomes: outcomesOf(file, document, devices),
  };
}

/** What is wrong with a scenario's text, for an editor. The names in one that runs a project are not checked. */
export function scenarioProblems(text: string, fileName: string): Problem[] {
  try {
    if (new YamlFile(text, fileName).decode(scenarioSchema).devices !== undefined) parseScenario(text, fileName);
    return [];
  } catch (error) {
    if (error instanceof FileError) return error.problems;
    throw error;
  }
}

function eventsOf(file: YamlFile, document: ScenarioDocument, devices: ScenarioDevice[]): ScenarioEvent[] {
  const events = (document.events ?? []).flatMap((entry, index) => {
    const action = resolveAction(entry, devices, (key, cause) => file.report(["events", index, key ?? "at"], cause));
    return action ? [{ atMs: entry.at, action }] : [];
  });
  return events.sort((a, b) => a.atMs - b.atMs);
}

function outcomesOf(file: YamlFile, document: ScenarioDocument, devices: ScenarioDevice[]): Outcome[] {
  const stated = [
    ...commentedOutcomes(file.text).map(({ line, text }) => ({ line, entry: text })),
    ...(document.expect ?? []).map((entry, index) => ({ line: file.placeOf(["expect", index]).line, entry })),
  ];
  return stated.map(({ line, entry }) => {
    const refuse = (message: string): never => {
      throw new FileError([{ file: file.name, line, column: 1, message }]);
    };
    const outcome = resolveOutcome(entry, devices, refuse);
    if (outcome.fromMs >= document.duration)
      refuse(`this outcome starts when the run is over, at ${formatDuration(document.duration)}. Raise "duration".`);
    return outcome;
  });
}
