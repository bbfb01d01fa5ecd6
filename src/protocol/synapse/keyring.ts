import type { Bytes } from "../base/bytes.js";
import { NONCE_BYTES } from "../base/limits.js";
import type { Platform } from "../base/platform.js";
import { HANDSHAKE } from "./synapse.js";

const KEY_BYTES = 32;

/**
 * A fleet key, and the key derived from it that seals handshakes.
 * @packed
 */
export class FleetKey {
  readonly handshake: Bytes;
  /** Tells this key from another in memory. It is never sent or shown. */
  readonly id: number;

  constructor(
    platform: Platform,
    readonly secret: Bytes,
  ) {
    if (secret.length !== KEY_BYTES) throw new RangeError(`a fleet key has ${KEY_BYTES} bytes, not ${secret.length}`);
    this.handshake = platform.derive(secret, platform.encode("systole"), "handshake 1");
    this.id = this.handshake.getAt(0, "i32");
  }
}

/** The header doubles as the nonce, so the tag covers it. */
export function sealHandshake(platform: Platform, key: FleetKey, message: Bytes): Bytes {
  const nonce = platform.random(NONCE_BYTES);
  nonce[0] = HANDSHAKE;
  const sealed = platform.seal(key.handshake, nonce, message);
  const datagram = platform.alloc(NONCE_BYTES + sealed.length);
  datagram.blitAt(0, nonce, 0, NONCE_BYTES);
  datagram.blitAt(NONCE_BYTES, sealed, 0, sealed.length);
  return datagram;
}

export function openHandshake(platform: Platform, key: FleetKey, datagram: Bytes): Bytes | undefined {
  return platform.open(key.handshake, datagram.slice(0, NONCE_BYTES), datagram.slice(NONCE_BYTES));
}
