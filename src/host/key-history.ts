import type { Bytes } from "../protocol/base/bytes.js";
import { At, KEYRING_VERSION } from "../protocol/upkeep/keyring.js";
import { FINGERPRINT_BYTES, KEY_BYTES, KEYS_RECORD } from "../protocol/upkeep/wire.js";
import { asUint8Array, HostBytes } from "./bytes.js";
import { fingerprint } from "./key.js";
import type { Storage } from "./storage.js";

const FORMER_KEYS_RECORD = "former-keys";
const RECORD_VERSION = 1;
const FORMER_KEYS_MAX = 64;

/**
 * A host's storage as the protocol sees it. The protocol takes any key but the first for a newly flashed one, which
 * replaces what is stored. A host's key comes from a file that is copied by hand and may be several changes behind, so
 * a host remembers the fingerprints of its former keys: those that it has retired, and the one that it is changing from.
 */
export class KeyHistory {
  private readonly given: string;

  constructor(
    private readonly storage: Storage,
    givenKey: Uint8Array,
  ) {
    this.given = fingerprint(givenKey);
  }

  isRetired(key: Uint8Array): boolean {
    const wanted = fingerprint(key);
    return this.former().includes(wanted) && !this.held().includes(wanted);
  }

  load(name: string): Bytes | undefined {
    const record = this.storage.load(name);
    // The protocol keeps a keyring that descends from the given key, and this one does.
    if (name === KEYS_RECORD && isKeyring(record) && this.former().includes(this.given))
      record.blitAt(At.Provisioned, bytesOf([this.given]), 0, FINGERPRINT_BYTES);
    return record;
  }

  save(name: string, record: Bytes): void {
    if (name !== KEYS_RECORD) return this.storage.save(name, record);
    const former = formerAfter(this.former(), this.held(), keysIn(record)).slice(-FORMER_KEYS_MAX);
    this.storage.saveTogether({ [name]: record, [FORMER_KEYS_RECORD]: bytesOf(former, [RECORD_VERSION]) });
  }

  private held(): string[] {
    return keysIn(this.storage.load(KEYS_RECORD));
  }

  /** The oldest is first. */
  private former(): string[] {
    const record = this.storage.load(FORMER_KEYS_RECORD);
    if (record?.[0] !== RECORD_VERSION) return [];
    const digits = record.slice(1).toString("hex");
    return digits.match(new RegExp(`.{${2 * FINGERPRINT_BYTES}}`, "g")) ?? [];
  }
}

function formerAfter(former: string[], before: string[], after: string[]): string[] {
  const isSwitch = before.length === 2 && after.length === 2;
  if (isSwitch) return former;
  const rest = former.filter((key) => !before.includes(key) && !after.includes(key));
  const isStage = after.length === 2;
  if (isStage) return [...rest, after[0]];
  // Keys that an unknown one displaces are not retired: it may have come from the wrong file.
  return before.includes(after[0]) ? [...rest, ...before.filter((key) => key !== after[0])] : rest;
}

function isKeyring(record: Bytes | undefined): record is Bytes {
  return record?.length === At.End && record[At.Version] === KEYRING_VERSION;
}

/** As fingerprints, the primary one first. */
function keysIn(keyring: Bytes | undefined): string[] {
  if (!isKeyring(keyring)) return [];
  const places = keyring[At.HasOther] ? [At.Primary, At.Other] : [At.Primary];
  return places.map((at) => fingerprint(asUint8Array(keyring.slice(at, at + KEY_BYTES))));
}

function bytesOf(fingerprints: string[], head: number[] = []): Bytes {
  return HostBytes.copyOf(Buffer.from([...head, ...Buffer.from(fingerprints.join(""), "hex")]));
}
