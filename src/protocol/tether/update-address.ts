// Where a board's runtime dials for updates, and under which key. Board and gateway work both out alike.
import type { Bytes } from "../base/bytes.js";
import { hashOf } from "../base/bytes.js";
import type { Primitives } from "./wire.js";

/** A board's id follows it, in decimal. */
export const UPDATE_PATH = "/u";
/** With a longer host, the address does not fit the one packet that sets it. */
export const UPDATE_HOST_BYTES_MAX = 140;

/** The name of an error that a board prints, at no fault, to make its runtime send its console. */
export const CONSOLE_REPORT = "Restarted";

export function updateKey(primitives: Primitives, fleetKey: Bytes, name: Bytes): Bytes {
  return primitives.derive(fleetKey, name, "update key");
}

/** It holds the key. */
export function updateAddress(primitives: Primitives, fleetKey: Bytes, name: Bytes, gateway: string): string {
  const key = updateKey(primitives, fleetKey, name).toString("hex");
  return `ws://${key}@${gateway}${UPDATE_PATH}${hashOf(name, 0, name.length)}`;
}
