import { dirname, resolve } from "node:path";
import { YamlFile } from "../../src/yaml/file.js";
import { FileError, type Problem } from "../../src/yaml/problems.js";
import { formatDuration } from "../../src/base/duration.js";
import { findName } from "../../src/base/spelling.js";
import { resolveDevices } from "./devices.js";
import { linkSettings, resolveAction } from "./events.js";
import { type Cast, placeGateways } from "./hosts.js";
import { lookUp } from "./names.js";
import { commentedOutcomes, resolveOutcome } from "./outcomes.js";
import { machinesOf, type Outcome, type Scenario, type ScenarioDevice, type ScenarioEvent } from "./scenario.js";
import { type ScenarioDocument, scenarioSchema } from "./schema.js";
import { resolveLinks } from "./topology.js";

/** Gives the devices of a scenario that lists none. */
export type ProjectDevices = (file: YamlFile, document: ScenarioDocument) => Cast;

const DEFAULT_DATE_MS = Date.UTC(2027, 0, 1, 12);

const noProject: ProjectDevices = (file) => file.fail([], '"devices" is missing. Add it.');

/** Reads a scenario's text, or throws a `FileError` that names each line and cause. It touches no file. */
export function parseScenario(text: string, fileName = "scenario", projectDevices = noProject): Scenario {
  const file = new YamlFile(text, fileName);
  const document = file.decode(scenarioSchema);
  if (document.devices && document.project)
    file.fail(["project"], 'there are "devices" too. Keep one of the two keys.');
  const cast = document.devices === undefined ? projectDevices(file, document) : resolveDevices(file, document);
  const { devices } = cast;
  plugChips(file, document, devices);
  const gateways = placeGateways(cast);
  const links = linksOf(file, document, cast);
  const events = eventsOf(file, document, machinesOf({ devices, gateways }));
  file.check();
  return {
    title: fileName,
    seed: document.seed ?? 1,
    durationMs: document.duration,
    cpu: document.cpu ?? Number(document.devices === undefined),
    dateMs: document.date ?? DEFAULT_DATE_MS,
    devices,
    gateways,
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

function plugChips(file: YamlFile, { chips = [] }: ScenarioDocument, devices: ScenarioDevice[]): void {
  const names = devices.filter(({ project }) => project).map(({ name }) => name);
  chips.forEach(({ device, address, model }, index) => {
    const name = lookUp(device, names, "a board of a project", (cause) => file.fail(["chips", index, "device"], cause));
    const owner = devices.find((one) => one.name === name) as ScenarioDevice;
    if (owner.chips?.some((chip) => chip.address === address))
      file.report(["chips", index, "address"], "two chips of this device have that address. Change one.");
    owner.chips = [...(owner.chips ?? []), { address, model: resolve(dirname(file.name), model) }];
  });
}

/** A gateway that does not vote hears everyone, unless a list of pairs names it. */
function linksOf(file: YamlFile, { topology = "mesh" }: ScenarioDocument, cast: Cast): Scenario["links"] {
  const names = cast.devices.map(({ name }) => name);
  const floors = cast.devices.flatMap(({ subscriptions }) => subscriptions.flatMap(({ floors = [] }) => floors));
  const placed = [...floors.flatMap(({ voters }) => voters), ...(typeof topology === "string" ? [] : topology.flat())];
  const everywhere = names.filter((name) => cast.gateways.some((one) => one.name === name) && !findName(name, placed));
  const shaped = names.filter((name) => !everywhere.includes(name));
  const pairs = [
    ...resolveLinks(file, topology, shaped).map((ends) => ends.map((place) => shaped[place])),
    ...everywhere.flatMap((name, i) => [...shaped, ...everywhere.slice(0, i)].map((other) => [other, name])),
  ];
  return pairs.map(([a, b]) => [names.indexOf(a), names.indexOf(b)]);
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
