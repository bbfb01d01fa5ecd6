import type { Bytes } from "./bytes.js";

/** Where a link delivers a datagram. The protocol only compares and stores it; IPv4 links use `ip * 65536 + port`. */
export type Address = number;

/** All that the protocol takes from its surroundings. Every call returns at once and none calls back into it. */
export interface Platform {
  /** Zeroed bytes. */
  alloc(length: number): Bytes;
  /** UTF-8. */
  encode(text: string): Bytes;
  /** Cryptographically random bytes. */
  random(length: number): Bytes;
  /** HKDF-SHA256, 32 bytes. */
  derive(key: Bytes, salt: Bytes, info: string): Bytes;
  /** AES-256-CCM with a 13-byte nonce: the ciphertext, then an 8-byte tag. */
  seal(key: Bytes, nonce: Bytes, plain: Bytes): Bytes;
  /** Undoes `seal`, or gives `undefined` if the tag is wrong. */
  open(key: Bytes, nonce: Bytes, sealed: Bytes): Bytes | undefined;
  /** The platform may keep `datagram`, and may lose it. */
  send(to: Address, datagram: Bytes): void;
  /** True while much waits on the heap to be sent. Replies, which may fill a datagram each, are then put off. */
  isBusy?(): boolean;
  /** Reads a record. It is called only while a device and its subscriptions are being set up. */
  load(key: string): Bytes | undefined;
  /**
   * Stores a record of up to 512 bytes under a key of up to 10 ASCII characters. After a power cut the record is
   * either the old one or the new one, and it is durable before any datagram sent after this call leaves.
   */
  save(key: string, record: Bytes): void;
  /** True while a saved record is not durable yet; the runner then polls when it is. Without it, `save` is durable at once. */
  isSaving?(): boolean;
}

export function isSaving(platform: Platform): boolean | undefined {
  return platform.isSaving && platform.isSaving();
}
