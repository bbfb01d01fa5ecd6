import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../base/errors.js";
import { printable } from "../base/words.js";
import type { Fleet, FleetDevice } from "./model.js";
import { resolveFleet } from "./resolve/fleet.js";
import { fleetSchema } from "./schema/fleet.js";
import { findName, notAmong } from "../base/spelling.js";
import { YamlFile } from "../yaml/file.js";
import { readText } from "../yaml/text-file.js";

export type * from "./model.js";

export const FLEET_FILE = "fleet.yaml";

export interface FleetOptions {
  /** Also require that each program and sensor source exists. Building needs them; a gateway does not. */
  checkSources?: boolean;
}

/** Reads a fleet file, or the one in a folder. Throws `InputError`; for the file's content, a `FileError`. */
export function loadFleet(path = ".", options?: FleetOptions): Fleet {
  const file = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? findFleetFile(path) : path;
  if (file === undefined) {
    const where = path === "." ? "this folder" : printable(path);
    throw new InputError(`There is no ${FLEET_FILE} in ${where}. Go to your project, or make one: systole init FOLDER`);
  }
  return parseFleet(readText(file), file, options);
}

/** Checks a text as if it were saved at `file`. Throws a `FileError` that lists each problem with its place. */
export function parseFleet(text: string, file: string, { checkSources = false }: FleetOptions = {}): Fleet {
  const yaml = new YamlFile(text, file);
  return resolveFleet(yaml, yaml.decode(fleetSchema), checkSources);
}

export function findFleetFile(folder: string): string | undefined {
  if (existsSync(join(folder, FLEET_FILE))) return join(folder, FLEET_FILE);
  const name = readdirSync(folder).find((entry) => /^fleet\.ya?ml$/i.test(entry));
  return name && join(folder, name);
}

export function findDevice(fleet: Fleet, wanted: string): FleetDevice {
  const names = fleet.devices.map(({ name }) => name);
  const name = findName(wanted, names);
  if (name !== undefined) return fleet.devices[names.indexOf(name)];
  throw new InputError(notAmong(wanted, names, `a device in ${printable(fleet.file)}`));
}
