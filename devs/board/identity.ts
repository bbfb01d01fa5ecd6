import * as ds from "@devicescript/core";
import { randomBuffer } from "@devicescript/crypto";
import { hashOf } from "../../src/protocol/base/bytes.js";
import type { Provision } from "../provision.js";
import { PROVISION_KEY, PROVISION_VERSION, UPDATE_CHECK_BYTES, UPDATE_RECORD } from "../provision.js";
import { readFlash } from "./flash.js";
import { readRecord } from "./records.js";

const LAST_PART = 0x7a;
const REFLASH = "Run: systole flash DEVICE";

/** A board that was never given a fleet pulses alone, under a key that nobody else has. */
function loneProvision(): Provision {
  console.warn(`This board has no fleet settings, so it stays alone. ${REFLASH}`);
  return {
    version: PROVISION_VERSION,
    name: `board-${ds.deviceIdentifier("self").slice(0, 4)}`,
    key: randomBuffer(32).toString("hex"),
    subscriptions: [{ name: "default", intervalMs: 1000 }],
  };
}

/** An update changes all but the key and the link, so no secret travels with it, and stored keys stay in force. */
async function updated(flashed: Provision): Promise<Provision> {
  const record = await readRecord(UPDATE_RECORD);
  if (!record) return flashed;
  const text = record.slice(UPDATE_CHECK_BYTES);
  if (record.getAt(0, "i32") !== hashOf(text, 0, text.length)) throw new Error();
  const provision: Provision = JSON.parse(text.toString());
  provision.key = flashed.key;
  provision.link = flashed.link;
  return provision;
}

/** Undoes `provisionSettings`. */
export async function readProvision(): Promise<Provision> {
  let part = await readFlash(`${PROVISION_KEY}0`);
  if (part.length === 0) return loneProvision();
  let digits = "";
  let provision: Provision;
  try {
    for (let count = 1; ; count++) {
      // Quotes and the mark surround the digits.
      digits += part.slice(2, part.length - 1).toString();
      if (part.length === 0 || part[1] === LAST_PART) break;
      part = await readFlash(PROVISION_KEY + count);
    }
    provision = await updated(JSON.parse(Buffer.from(digits, "hex").toString()));
  } catch {
    throw new Error(`This board's fleet settings are damaged. ${REFLASH}`);
  }
  if (provision.version !== PROVISION_VERSION)
    throw new Error(
      `This board's fleet settings have version ${provision.version}, not ${PROVISION_VERSION}. ${REFLASH}`,
    );
  return provision;
}
