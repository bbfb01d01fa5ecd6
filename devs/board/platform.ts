import type { Bytes } from "../../src/protocol/base/bytes.js";
import type { Address, Platform } from "../../src/protocol/base/platform.js";
import "../bytes.js";
import { sleep } from "../clock.js";
import type { Link } from "../link.js";
import { reportError } from "./upkeep.js";
import { writeRecords } from "./records.js";
import { pollSoon } from "./run-loop.js";

/** The natives behind `@devicescript/crypto`, whose wrappers would triple the cost of a datagram. */
interface NativeBuffer {
  fillRandom(): void;
  encrypt(algorithm: string, key: Bytes, nonce: Bytes, tagBytes: number): Buffer;
}
interface NativeDigest {
  digest(key: Bytes, algorithm: string, parts: (Bytes | string)[]): Buffer;
}

const TAG_BYTES = 8;
const DECRYPT = 0x1000;
/** Datagrams that may wait for a save. Later ones are lost, and the protocol sends them again. */
const HELD_MAX = 8;
const HELD_BYTES_MAX = 2400;
const SAVE_RETRY_MS = 5000;

interface Held {
  to: Address;
  datagram: Bytes;
}

/** What is waiting for the flash. It exists only while a save is under way. */
interface Saving {
  records: Record<string, Buffer>;
  held: Held[];
  heldBytes: number;
}

let board: BoardPlatform;

function isBusy(): boolean {
  const link = board.link;
  return !!(link && link.isBusy && link.isBusy());
}

function isSaving(): boolean {
  return !!board.saving;
}

export class BoardPlatform implements Platform {
  link: Link | undefined = undefined;
  saving: Saving | undefined = undefined;
  // The protocol asks whether these two are there. As methods they would then need a prototype, which is on the heap.
  readonly isBusy = isBusy;
  readonly isSaving = isSaving;

  /** `records` are those of `readRecords`. The owner drops them when set-up is over. */
  constructor(public records: Record<string, Buffer | undefined> | undefined) {
    // eslint-disable-next-line @typescript-eslint/no-this-alias -- a board has one
    board = this;
  }

  alloc(length: number): Bytes {
    return Buffer.alloc(length);
  }

  encode(text: string): Bytes {
    return Buffer.from(text);
  }

  random(length: number): Bytes {
    const bytes = Buffer.alloc(length);
    (bytes as unknown as NativeBuffer).fillRandom();
    return bytes;
  }

  derive(key: Bytes, salt: Bytes, info: string): Bytes {
    const extracted = (Buffer as unknown as NativeDigest).digest(salt, "sha256", [key]);
    return (Buffer as unknown as NativeDigest).digest(extracted, "sha256", [info, hex`01`]);
  }

  seal(key: Bytes, nonce: Bytes, plain: Bytes): Bytes {
    return (plain as unknown as NativeBuffer).encrypt("aes-256-ccm", key, nonce, TAG_BYTES);
  }

  open(key: Bytes, nonce: Bytes, sealed: Bytes): Bytes | undefined {
    if (sealed.length <= TAG_BYTES) return undefined;
    let plain: Bytes | undefined;
    try {
      plain = (sealed as unknown as NativeBuffer).encrypt("aes-256-ccm", key, nonce, DECRYPT + TAG_BYTES);
    } catch {
      // A wrong tag throws.
    }
    return plain;
  }

  send(to: Address, datagram: Bytes): void {
    const saving = this.saving;
    if (!saving) {
      if (this.link) this.link.send(to, datagram as Buffer);
    } else if (saving.held.length < HELD_MAX && saving.heldBytes + datagram.length <= HELD_BYTES_MAX) {
      saving.held.push({ to, datagram });
      saving.heldBytes += datagram.length;
    }
  }

  load(key: string): Bytes | undefined {
    return this.records ? this.records[key] : undefined;
  }

  save(key: string, record: Bytes): void {
    if (!this.saving) {
      this.saving = { records: {}, held: [], heldBytes: 0 };
      saveAll.start(this, this.saving);
    }
    this.saving.records[key] = record.slice() as Buffer;
  }
}

/** A board that cannot store a promise must not make it, so it stays silent until its flash works. */
async function saveAll(platform: BoardPlatform, saving: Saving): Promise<void> {
  while (Object.keys(saving.records).length > 0) {
    const records = saving.records;
    saving.records = {};
    if (await writeRecords(records)) continue;
    saving.records = Object.assign(records, saving.records);
    reportError("cannot write to flash");
    await sleep(SAVE_RETRY_MS);
  }
  platform.saving = undefined;
  for (const held of saving.held) platform.send(held.to, held.datagram);
  pollSoon();
}
