// Puts a build on a board. From the erasing of the old program to the last step there is no program, so none ever
// sees half a provision, or the provision of another build. It can be cut anywhere, and run again from the start.
import { setTimeout as sleep } from "node:timers/promises";
import { type Provision, UPDATE_CHECK_BYTES, UPDATE_RECORD } from "../../../devs/provision.js";
import { HEAD_BYTES, PART_BYTES, partKey, RECORD_VERSION } from "../../../devs/record-layout.js";
import { HostBytes } from "../../host/bytes.js";
import { hashOf } from "../../protocol/base/bytes.js";
import { SET } from "../../toolchain/jacdac.js";
import { Command } from "./channel/messages.js";
import type { Session } from "./channel/session.js";

const MANAGER = { service: 0x1134ea2b, running: SET | 0x80 };
const RELAY = { service: 0x183fe656, active: SET | 0x01 };
const SETTINGS = { service: 0x1107dc4a, set: 0x81 };

const CHUNK_BYTES = 256;
/** Writes that may be unanswered. The ESP32 queues 50 answers at most. */
const WINDOW = 8;
const POLL_MS = 10;

export interface Installation {
  provision: Provision;
  bytecode: Buffer;
  /** How long the board must have no program, as a voter whose lease is shortened must. */
  pauseMs: number;
  /** It comes before the first step that cannot be taken back. */
  onErase(): void;
  onProgress(share: number): void;
}

/** Nothing confirms a setting, so the record carries a check, without which the program refuses to start. */
export function updateSettings(provision: Provision): [key: string, value: Buffer][] {
  const text = Buffer.from(JSON.stringify({ ...provision, key: undefined, link: undefined }));
  const record = Buffer.concat([Buffer.alloc(UPDATE_CHECK_BYTES), text]);
  record.writeInt32LE(hashOf(HostBytes.copyOf(text), 0, text.length));
  const head = Buffer.concat([Buffer.alloc(HEAD_BYTES), record.subarray(0, PART_BYTES)]);
  head[0] = RECORD_VERSION;
  head.writeUInt16LE(record.length, 2);
  const settings: [string, Buffer][] = [];
  for (let at = PART_BYTES; at < record.length; at += PART_BYTES)
    settings.push([partKey(UPDATE_RECORD, 0, at), record.subarray(at, at + PART_BYTES)]);
  return [...settings, [`~${UPDATE_RECORD}`, head]];
}

async function writeProvision(session: Session, provision: Provision): Promise<void> {
  for (const [key, value] of updateSettings(provision)) {
    session.tell(SETTINGS.service, SETTINGS.set, Buffer.concat([Buffer.from(`${key}\0`), value]));
    // The runtime drops commands that come faster than its turns.
    await session.ask(Command.Ping);
    await sleep(POLL_MS);
  }
}

async function writeProgram(session: Session, { bytecode, onProgress }: Installation): Promise<void> {
  let at = 0;
  const writeOn = async (): Promise<void> => {
    while (at < bytecode.length) {
      await session.ask(Command.Write, bytecode.subarray(at, (at += CHUNK_BYTES)));
      onProgress(Math.min(1, at / bytecode.length));
    }
  };
  await Promise.all(Array.from({ length: WINDOW }, writeOn));
}

/** Relays keep their state when a program stops. */
function switchRelaysOff(session: Session): void {
  session.tell(RELAY.service, RELAY.active, Buffer.of(0));
}

/** Throws `ChannelLost` if it is cut. The board has then its old program, or none, or the new one. */
export async function install(session: Session, installation: Installation): Promise<void> {
  const size = Buffer.alloc(4);
  size.writeUInt32LE(installation.bytecode.length);
  // Relays go off while the program can still be had back: the runtime would start it again within 8 s.
  session.tell(MANAGER.service, MANAGER.running, Buffer.of(0));
  switchRelaysOff(session);
  session.streamConsole(false);
  try {
    await session.ask(Command.Ping);
    installation.onErase();
    session.image = undefined;
    await session.ask(Command.Start, size);
    const endMs = performance.now() + installation.pauseMs;
    switchRelaysOff(session);
    await writeProvision(session, installation.provision);
    await writeProgram(session, installation);
    while (session.isOpen && performance.now() < endMs) await sleep(POLL_MS);
  } finally {
    session.streamConsole(true);
  }
  await session.ask(Command.Finish);
}
