import type { Address, Platform } from "../../src/protocol/base/platform.js";
import type { LinkHost } from "../link.js";
import { reportWarning } from "./upkeep.js";
import { enter, receive } from "./run-loop.js";

function keys(): Buffer[] {
  const secrets: Buffer[] = [];
  for (const key of enter().synapses.keys) secrets.push(key.secret as Buffer);
  return secrets;
}

function addNeighbour(address: Address): void {
  enter().addNeighbour(address);
}

function removeNeighbour(address: Address): void {
  enter().removeNeighbour(address);
}

function linkChanged(): void {
  enter().linkChanged();
}

export function linkHost(name: string, platform: Platform): LinkHost {
  // The compiler cannot resolve an imported name in shorthand.
  return {
    name,
    platform,
    keys,
    addNeighbour,
    removeNeighbour,
    linkChanged,
    receive: receive,
    reportError: reportWarning,
  };
}
