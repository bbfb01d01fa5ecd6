import { hostPrimitives } from "../../src/host/cryptography.js";
import { type Bytes, sameBytes } from "../../src/protocol/base/bytes.js";
import type { Platform } from "../../src/protocol/base/platform.js";

/** More than are in flight at once on a quick network. A power of two. */
const SEALS_KEPT = 1024;

function isSame(a: Bytes, b: Bytes): boolean {
  return a.length === b.length && sameBytes(a, 0, b, 0, a.length);
}

/** By the last two bytes of the tag. */
function placeOf(sealed: Bytes): number {
  return ((sealed[sealed.length - 1] << 8) | sealed[sealed.length - 2]) & (SEALS_KEPT - 1);
}

/**
 * The host's cipher for a whole simulated fleet. Setting one up is a run's largest cost, and nearly every datagram is
 * opened just as it was sealed a moment before, so that answer is remembered. Anything else is really decrypted.
 */
export function sharedCipher(): Pick<Platform, "seal" | "open"> {
  const seals: ({ key: Bytes; nonce: Bytes; plain: Bytes; sealed: Bytes } | undefined)[] = Array(SEALS_KEPT);
  return {
    seal(key, nonce, plain) {
      const sealed = hostPrimitives.seal(key, nonce, plain);
      seals[placeOf(sealed)] = { key: key.slice(), nonce: nonce.slice(), plain: plain.slice(), sealed: sealed.slice() };
      return sealed;
    },
    open(key, nonce, sealed) {
      const known = seals[placeOf(sealed)];
      const isKnown = known && isSame(known.sealed, sealed) && isSame(known.key, key) && isSame(known.nonce, nonce);
      return isKnown && known.plain.length > 0 ? known.plain.slice() : hostPrimitives.open(key, nonce, sealed);
    },
  };
}
