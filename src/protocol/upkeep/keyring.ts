// A device's keys, as the record that it stores. Each step is saved before it takes effect or is answered.
import type { Bytes } from "../base/bytes.js";
import { sameBytes } from "../base/bytes.js";
import { randomId } from "../base/context.js";
import type { KeptDevice } from "./kept.js";
import type { Cursor } from "../base/cursor.js";
import { isSpoilt, putByte, putBytes, putNumber, takeBytes, takeNumber } from "../base/cursor.js";
import type { Platform } from "../base/platform.js";
import { FINGERPRINT_BYTES, KEY_BYTES, KEYS_RECORD, Operation, Result } from "./wire.js";

export const KEYRING_VERSION = 1;

export const enum At {
  Version = 0,
  /** The fingerprint of the provisioned key that this record descends from. */
  Provisioned = 1,
  /** Random, and new at each step: it names one state of the keys, even across an erased flash. */
  Revision = 9,
  HasOther = 13,
  Primary = 14,
  Other = 46,
  End = 78,
}

/** Tells keys apart without giving anything of them away. */
export function fingerprintOf(platform: Platform, key: Bytes): Bytes {
  return platform.derive(key, platform.encode("systole"), "key fingerprint").slice(0, FINGERPRINT_BYTES);
}

function keyAt(keyring: Bytes, at: number): Bytes {
  return keyring.slice(at, at + KEY_BYTES);
}

function putInForce(device: KeptDevice, keyring: Bytes): void {
  device.setKeys(keyAt(keyring, At.Primary), keyring[At.HasOther] ? keyAt(keyring, At.Other) : undefined);
}

/** Puts the stored keys in force, unless the device was flashed with another key since they were stored. */
export function loadKeyring(device: KeptDevice, provisioned: Bytes): Bytes {
  const platform = device.context.platform;
  const keyring = platform.alloc(At.End);
  keyring[At.Version] = KEYRING_VERSION;
  keyring.blitAt(At.Provisioned, fingerprintOf(platform, provisioned), 0, FINGERPRINT_BYTES);
  keyring.setAt(At.Revision, "i32", device.context.boot);
  keyring.blitAt(At.Primary, provisioned, 0, KEY_BYTES);
  const stored = platform.load(KEYS_RECORD);
  if (stored && stored.length === At.End && sameBytes(stored, 0, keyring, 0, At.Revision)) {
    putInForce(device, stored);
    return stored;
  }
  // Left in flash, the old record would come back to life if its provisioned key were ever flashed again.
  if (stored) platform.save(KEYS_RECORD, keyring);
  return keyring;
}

/** Carries out Stage, Switch or Retire, on the very state that the asker has seen. */
export function changeKeys(device: KeptDevice, keyring: Bytes, step: Operation, request: Cursor): Result {
  const platform = request.platform;
  const isStage = step === Operation.Stage;
  const revision = takeNumber(request);
  const staged = takeBytes(request, isStage ? KEY_BYTES : 0);
  if (isSpoilt(request)) return Result.Unsupported;
  if (revision !== keyring.getAt(At.Revision, "i32")) return Result.Stale;
  // A second key is never replaced, because some device may depend on it.
  if (isStage === (keyring[At.HasOther] !== 0)) return Result.OutOfTurn;

  const next = keyring.slice();
  next.fillAt(At.Other, KEY_BYTES, 0);
  next[At.HasOther] = step === Operation.Retire ? 0 : 1;
  if (isStage) next.blitAt(At.Other, staged, 0, KEY_BYTES);
  else if (step === Operation.Switch) {
    next.blitAt(At.Primary, keyring, At.Other, KEY_BYTES);
    next.blitAt(At.Other, keyring, At.Primary, KEY_BYTES);
  }
  next.setAt(At.Revision, "i32", randomId(platform));
  platform.save(KEYS_RECORD, next);
  keyring.blitAt(0, next, 0, At.End);
  putInForce(device, keyring);
  return Result.Done;
}

export function putKeys(answer: Cursor, device: KeptDevice, keyring: Bytes): void {
  putNumber(answer, keyring.getAt(At.Revision, "i32"));
  putByte(answer, device.synapses.allUnderPrimaryKey() ? 1 : 0);
  putByte(answer, keyring[At.HasOther]);
  putBytes(answer, fingerprintOf(answer.platform, keyAt(keyring, At.Primary)));
  putBytes(answer, fingerprintOf(answer.platform, keyAt(keyring, At.Other)));
}
