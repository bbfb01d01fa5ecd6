import { join } from "node:path";
import type { Fleet } from "../fleet/model.js";
import { findName } from "../base/spelling.js";
import { stateFolder } from "../fleet/state-folder.js";
import { InputError, messageOf, OperationError } from "../base/errors.js";
import type { HostDeviceOptions } from "../host/host-device.js";
import { printable, quote } from "../base/words.js";

export type Membership = Required<Pick<HostDeviceOptions, "subscriptions" | "stateFile">>;

/** How a host of this name takes part in a fleet: in every subscription, by default with its state in the project. */
export function fleetMembership(fleet: Fleet, name: string, stateFile?: string): Membership {
  const boards = fleet.devices.map((device) => device.name);
  if (findName(name, boards) !== undefined)
    throw new InputError(`${quote(name)} is a board in ${printable(fleet.file)}. Give this host another --name`);
  return { subscriptions: fleet.subscriptions, stateFile: stateFile ?? stateFileIn(fleet.folder, name) };
}

function stateFileIn(project: string, name: string): string {
  const fileName = `${encodeURIComponent(name).replaceAll("*", "%2A")}.json`;
  try {
    return join(stateFolder(project, "state"), fileName);
  } catch (error) {
    throw new OperationError(
      printable(`${project}: state cannot be written there (${messageOf(error)}). Choose another place with --state`),
    );
  }
}
