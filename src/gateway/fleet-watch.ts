import { unwatchFile, watchFile } from "node:fs";
import { loadFleet } from "../fleet/fleet.js";
import type { Fleet } from "../fleet/model.js";
import { messageOf } from "../base/errors.js";
import type { Census } from "./census/census.js";
import type { Log } from "./log.js";

const CHECK_MS = 1000;

/** What a gateway takes from the fleet file only when it starts. */
function fixedPart({ name, timezone, gateway, gateways, subscriptions }: Fleet): string {
  return JSON.stringify([name, timezone, gateway, gateways, subscriptions]);
}

/** Follows the fleet file's devices, so that a new board needs no restart. It gives a function that stops following. */
export function watchFleet(census: Census, log: Log): () => void {
  const started = census.fleet;
  function reload(): void {
    try {
      const fleet = loadFleet(started.file);
      census.follow({ ...started, devices: fleet.devices, hosts: fleet.hosts });
      const rest = fixedPart(fleet) === fixedPart(started) ? "" : ". Its other changes need a restart";
      log(`${started.file} changed: ${fleet.devices.length} devices${rest}`);
    } catch (error) {
      log(`${messageOf(error).split("\n")[0]} The gateway keeps the devices that it had`);
    }
  }
  // Polling also sees a file that an editor replaces.
  watchFile(started.file, { interval: CHECK_MS, persistent: false }, reload);
  return () => unwatchFile(started.file, reload);
}
