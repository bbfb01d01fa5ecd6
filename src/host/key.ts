import type { Platform } from "../protocol/base/platform.js";
import { fingerprintOf } from "../protocol/upkeep/keyring.js";
import { HostBytes } from "./bytes.js";
import { hostPrimitives } from "./cryptography.js";
import { InputError } from "../base/errors.js";

export const KEY_BYTES = 32;

/** Reads a fleet's key. `place` says where it came from; the message never shows the text, which may be nearly a key. */
export function parseKey(text: string, place: string): Uint8Array {
  const digits = text.trim();
  if (/^[0-9a-f]{64}$/i.test(digits)) return Buffer.from(digits, "hex");
  const cause =
    digits.length === 64 ? "it has other characters than 0-9 and a-f" : `it has ${digits.length} characters`;
  throw new InputError(`${place}: a key is 64 hex digits, but ${cause}. To make one, run: openssl rand -hex 32`);
}

/** `otherWay` says what else would give a key. */
export function keyFromEnvironment(otherWay: string): Uint8Array {
  const text = process.env.SYSTOLE_KEY;
  if (text) return parseKey(text, "SYSTOLE_KEY");
  throw new InputError(`There is no key. ${otherWay}, or set SYSTOLE_KEY to 64 hex digits: openssl rand -hex 32`);
}

/** Names a key without showing it. */
export function fingerprint(key: Uint8Array): string {
  return fingerprintOf(hostPrimitives as Platform, HostBytes.copyOf(key)).toString("hex");
}
