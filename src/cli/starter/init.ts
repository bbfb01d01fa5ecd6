import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { InputError, messageOf } from "../../base/errors.js";
import { KEY_BYTES } from "../../host/key.js";
import { printable } from "../../base/words.js";
import { findFleetFile, FLEET_FILE } from "../../fleet/fleet.js";
import { PLACEHOLDER_GATEWAY } from "../../fleet/model.js";
import { fleetJsonSchema } from "../../fleet/schema/fleet.js";
import { SECRETS_FILE } from "../../fleet/secrets.js";
import { faultOfName } from "../../yaml/values.js";
import { writeEditorTypes } from "./editor-types.js";
import { exampleFiles } from "./examples.js";
import * as templates from "./templates.js";

export interface InitReport {
  made: string[];
  /** They were there already, and are unchanged. */
  kept: string[];
}

const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** Makes a project, or adds what one lacks, as after a clone. It replaces no file of the user's. */
export async function initProject(
  folder: string,
  askWifi: () => Promise<templates.Wifi>,
  example?: string,
): Promise<InitReport> {
  try {
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw new InputError(printable(`${folder} cannot be a project's folder: ${messageOf(error)}. Choose another.`));
  }
  const report: InitReport = { made: [], kept: [] };
  const has = (name: string): boolean => lstatSync(join(folder, name), { throwIfNoEntry: false }) !== undefined;
  const add = (name: string, text: string, mode?: number): void => {
    if (has(name)) return void report.kept.push(name);
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { flag: "wx", mode });
    report.made.push(name);
  };

  const fleetFile = findFleetFile(folder);
  if (fleetFile && example)
    throw new InputError(
      printable(`${folder} has a project already, so the example was not made. Choose another folder.`),
    );
  const wifi = has(SECRETS_FILE) ? { ssid: "", password: "" } : await askWifi();
  const gateway = ownAddress() ?? PLACEHOLDER_GATEWAY;
  if (fleetFile) {
    report.kept.push(basename(fleetFile));
  } else if (example) {
    for (const [path, text] of exampleFiles(example, gateway)) add(path, text);
  } else {
    add(FLEET_FILE, templates.fleetText(fleetNameOf(folder), gateway));
    add(templates.PROGRAM_FILE, templates.PROGRAM_TEXT);
  }
  // Before the key exists, so that it is never there unignored.
  ignore(join(folder, ".gitignore"));
  add(SECRETS_FILE, templates.secretsText(randomBytes(KEY_BYTES), wifi), 0o600);
  add(templates.SCHEMA_FILE, json(fleetJsonSchema()));
  add("package.json", json(templates.PACKAGE_JSON));
  add("tsconfig.json", json(templates.TSCONFIG));
  add("devsconfig.json", json({}));
  writeEditorTypes(folder);
  return report;
}

function fleetNameOf(folder: string): string {
  const name = basename(resolve(folder)).trim().normalize("NFC");
  return faultOfName(name) ? "greenhouse" : name;
}

/** The machine that makes the project is the likeliest first gateway. */
function ownAddress(): string | undefined {
  const real = Object.entries(networkInterfaces()).filter(
    ([name]) => !/^(docker|br-|veth|virbr|vmnet|vEthernet|u?tun)/.test(name),
  );
  const addresses = real.flatMap(([, list]) => list ?? []).map(({ address }) => address);
  return addresses.find((address) => /^(192\.168|10|172\.(1[6-9]|2\d|3[01]))\./.test(address));
}

function ignore(path: string): void {
  const text = existsSync(path) ? readFileSync(path, "utf8") : "";
  const lines = text.split(/\r?\n/);
  const missing = templates.IGNORED.filter((pattern) => !lines.includes(pattern));
  if (missing.length > 0) appendFileSync(path, `${lines.at(-1) === "" ? "" : "\n"}${missing.join("\n")}\n`);
}
