// The runtime's update channel, as bytes. It follows wssk.c and wssk_health.c in DeviceScript's runtime.
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";

export const enum Command {
  Stream = 0x90,
  Ping = 0x91,
  BoardPing = 0x92,
  Hash = 0x93,
  Start = 0x94,
  Write = 0x95,
  Finish = 0x96,
  Frame = 0x99,
  Console = 0x9a,
  Report = 0x9b,
  Error = 0xff,
}

export type BoardMessage =
  | { kind: "answer"; command: Command; body: Buffer }
  | { kind: "console" | "report"; bytes: Buffer }
  | { kind: "ping" }
  /** What a program sends through the runtime's cloud service. */
  | { kind: "other" };

const MAGIC = 0xcee428ca;
const VERSION = 2;
const SEED_BYTES = 16;
const KEY_BYTES = 32;
const NONCE_BYTES = 13;
const TAG_BYTES = 4;
const HASH_BYTES = 32;
const PROOF = Buffer.alloc(32);
const ANSWERS = [Command.Ping, Command.Hash, Command.Start, Command.Write, Command.Finish, Command.Error];

const enum End {
  Board = 1,
  Gateway = 2,
}

/** An opened message, or `undefined` if no runtime would send it. It never throws. */
export function parseMessage(plain: Buffer): BoardMessage | undefined {
  const [command, body] = [plain[0], plain.subarray(1)];
  if (plain.length === 0 || (command === Command.Hash && body.length !== HASH_BYTES)) return undefined;
  if (ANSWERS.includes(command)) return { kind: "answer", command, body };
  if (command === Command.Report) return { kind: "report", bytes: body };
  if (command === Command.Console) return { kind: "console", bytes: body };
  return { kind: command === Command.BoardPing ? "ping" : "other" };
}

/** The board's half of the session's randomness, from the upgrade's protocol header. */
export function parseBoardNonce(protocol: string): Buffer | undefined {
  const digits = /^devs-key-([0-9a-f]{32})$/.exec(protocol)?.[1];
  return digits === undefined ? undefined : Buffer.from(digits, "hex");
}

export function makeHello(): Buffer {
  const hello = Buffer.concat([Buffer.alloc(8), randomBytes(SEED_BYTES)]);
  hello.writeUInt32LE(MAGIC, 0);
  hello.writeUInt32LE(VERSION, 4);
  return hello;
}

function nonceOf(end: End, count: number): Buffer {
  const nonce = Buffer.alloc(NONCE_BYTES);
  nonce[0] = end;
  nonce.writeUIntBE(count, NONCE_BYTES - 6, 6);
  return nonce;
}

/** The gateway's end of one session's encryption. */
export class Cipher {
  private readonly key: Buffer;
  private sealed = 0;
  private opened = 0;

  constructor(updateKey: Uint8Array, boardNonce: Buffer, hello: Buffer) {
    const info = Buffer.concat([boardNonce, hello.subarray(-SEED_BYTES)]);
    this.key = Buffer.from(hkdfSync("sha256", updateKey, "", info, KEY_BYTES));
  }

  /** If the board's first message shows that it has this key, it gives the gateway's answer. */
  admit(first: Buffer): Buffer | undefined {
    return this.open(first)?.equals(PROOF) ? this.seal(PROOF) : undefined;
  }

  seal(plain: Buffer): Buffer {
    const nonce = nonceOf(End.Gateway, this.sealed++);
    const cipher = createCipheriv("aes-256-ccm", this.key, nonce, { authTagLength: TAG_BYTES });
    return Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  }

  /** It never throws. */
  open(sealed: Buffer): Buffer | undefined {
    if (sealed.length <= TAG_BYTES) return undefined;
    const nonce = nonceOf(End.Board, this.opened++);
    const decipher = createDecipheriv("aes-256-ccm", this.key, nonce, { authTagLength: TAG_BYTES });
    try {
      decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(sealed.subarray(0, -TAG_BYTES)), decipher.final()]);
    } catch {
      return undefined;
    }
  }
}
