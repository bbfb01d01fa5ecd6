// A write replaces the whole store. What a board must not forget is read first and put into the new one: a voter that
// lost its fence could vote for a lower one, and a removed device that lost its removal would found a subscription.
import { randomBytes } from "node:crypto";
import { type Provision, PROVISION_KEY, UPDATE_RECORD } from "../../devs/provision.js";
import { KEYS_RECORD } from "../protocol/upkeep/wire.js";
import type { FleetDevice } from "../fleet/model.js";
import { Runtime, SERVICE } from "../toolchain/runtime.js";
import { readSettings } from "./store.js";

const RECORD_PREFIX = "~";
const SETTINGS_SET = 0x81;

/** The provision in a store, if it holds a whole one. */
export function provisionIn(store: Buffer): Provision | undefined {
  const settings = readSettings(store);
  try {
    let digits = "";
    for (let index = 0; ; index++) {
      const part: string = JSON.parse(String(settings.get(PROVISION_KEY + index)));
      digits += part.slice(1);
      if (part[0] === "z") return JSON.parse(Buffer.from(digits, "hex").toString());
    }
  } catch {
    return undefined;
  }
}

/** Whether a store was written for this device, in one of its present subscriptions. */
export function belongsTo(store: Buffer, device: FleetDevice): boolean {
  const old = provisionIn(store);
  const isShared = ({ name }: { name: string }): boolean => device.subscriptions.some((one) => one.name === name);
  return old?.name === device.name && old.subscriptions.some(isShared);
}

/** `store`, with the records of `old` added by the runtime's own code. */
export function withRecordsOf(old: Buffer, store: Buffer): Buffer {
  const runtime = new Runtime({ random: randomBytes }, store);
  for (const [key, value] of readSettings(old)) {
    // Keys and provisions that came over the network would override those that are being flashed.
    const isOverriding = [KEYS_RECORD, UPDATE_RECORD].some((record) => key.startsWith(RECORD_PREFIX + record));
    if (!key.startsWith(RECORD_PREFIX) || isOverriding) continue;
    runtime.command(SERVICE.settings, SETTINGS_SET, Buffer.concat([Buffer.from(`${key}\0`), value]));
  }
  runtime.runAt(runtime.nowMs);
  return Buffer.from(runtime.flash());
}

/** A device's name may hold slashes and dots. */
export function fileNameOf(name: string): string {
  return name.replace(/[^\p{L}\p{N}_-]/gu, (character) => Buffer.from(character).toString("hex").replace(/../g, "%$&"));
}
