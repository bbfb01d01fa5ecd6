import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import type { Platform } from "../protocol/base/platform.js";
import { asUint8Array, HostBytes } from "./bytes.js";

const TAG_BYTES = 8;

/** The part of a `Platform` that needs neither a link nor storage. */
export const hostPrimitives: Omit<Platform, "send" | "load" | "save"> = {
  alloc: HostBytes.alloc,
  encode: (text) => HostBytes.copyOf(Buffer.from(text, "utf8")),
  random: (length) => HostBytes.copyOf(randomBytes(length)),
  derive: (key, salt, info) =>
    HostBytes.copyOf(new Uint8Array(hkdfSync("sha256", asUint8Array(key), asUint8Array(salt), info, 32))),

  seal(key, nonce, plain) {
    const cipher = createCipheriv("aes-256-ccm", asUint8Array(key), asUint8Array(nonce), { authTagLength: TAG_BYTES });
    const sealed = HostBytes.alloc(plain.length + TAG_BYTES);
    sealed.set(cipher.update(asUint8Array(plain)));
    cipher.final();
    sealed.set(cipher.getAuthTag(), plain.length);
    return sealed;
  },

  open(key, nonce, sealed) {
    const length = sealed.length - TAG_BYTES;
    if (length <= 0) return undefined;
    const decipher = createDecipheriv("aes-256-ccm", asUint8Array(key), asUint8Array(nonce), {
      authTagLength: TAG_BYTES,
    });
    decipher.setAuthTag(asUint8Array(sealed.slice(length)));
    try {
      const plain = decipher.update(asUint8Array(sealed.slice(0, length)));
      decipher.final();
      return HostBytes.copyOf(plain);
    } catch {
      return undefined;
    }
  },
};
