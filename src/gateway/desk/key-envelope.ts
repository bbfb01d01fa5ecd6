// A new key goes from the desk to the gateway sealed under the old one, because HTTP may be plain text.
import { asUint8Array, HostBytes } from "../../host/bytes.js";
import { hostPrimitives } from "../../host/cryptography.js";
import type { Bytes } from "../../protocol/base/bytes.js";

const NONCE_BYTES = 13;

function sealingKey(key: Uint8Array): Bytes {
  return hostPrimitives.derive(HostBytes.copyOf(key), hostPrimitives.encode("systole"), "key envelope 1");
}

/** Hex digits: the nonce, then the sealed key. */
export function sealKey(newKey: Uint8Array, under: Uint8Array): string {
  const nonce = hostPrimitives.random(NONCE_BYTES);
  return (
    nonce.toString("hex") + hostPrimitives.seal(sealingKey(under), nonce, HostBytes.copyOf(newKey)).toString("hex")
  );
}

export function openKey(envelope: string, under: Uint8Array): Uint8Array | undefined {
  const bytes = HostBytes.copyOf(Buffer.from(envelope, "hex"));
  const key = hostPrimitives.open(sealingKey(under), bytes.slice(0, NONCE_BYTES), bytes.slice(NONCE_BYTES));
  return key && asUint8Array(key);
}
