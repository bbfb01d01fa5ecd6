// The frames of a board's connection to its gateway. A board has one, so its state is in the module, where it costs
// the fewest steps and bytes.
import * as ds from "@devicescript/core";
import { End, nonceOf } from "../../../src/protocol/tether/channel.js";
import { frameOf, joinBytes } from "../../../src/protocol/tether/frames.js";
import type { Primitives } from "../../../src/protocol/tether/wire.js";
import {
  ADMISSION_BYTES_MAX,
  ADMISSION_MS,
  BARE,
  CREDIT_DUE_BYTES,
  DEAD_BEATS,
  Kind,
  LENGTH_BYTES,
  PING_BEATS,
  RECORD_COST_BYTES,
  RECORD_HEADER_BYTES,
  SEALED_BYTES_MAX,
  writeAddress,
  ADDRESS_BYTES,
} from "../../../src/protocol/tether/wire.js";
import { idle, isOpen, takeSegment, wake, writeSocket } from "./socket.js";

/** The ESP32 holds back a small write until the last is acknowledged, so frames are gathered up to this size. */
const GATHER_BYTES = 512;
const DATAGRAM_AT = LENGTH_BYTES + RECORD_HEADER_BYTES + ADDRESS_BYTES;

/** The messages of errors here follow the gateway's name. */
export const CLOSED = "closed the connection";

let primitives: Primitives;
/** The session's key, once the board is admitted. */
let key: Buffer | undefined;
let beatMs = 0;
let sealed = 0;
let opened = 0;
/** The gateway has said that it takes bare datagrams. */
let mayBare = false;
let wasBare = false;
let owedBytes = 0;
let heardAtMs = 0;
let input: Buffer | undefined;
let inputAt = 0;
let output: Buffer | undefined;

/** Forgets the last connection. Until `admit`, datagrams are lost. */
export function resetStream(given: Primitives): void {
  primitives = given;
  key = input = output = undefined;
  sealed = opened = owedBytes = inputAt = 0;
  mayBare = false;
  beatMs = ADMISSION_MS / DEAD_BEATS;
  heardAtMs = ds.millis();
}

export function admit(sessionKey: Buffer, givenBeatMs: number): void {
  key = sessionKey;
  beatMs = givenBeatMs;
}

function flush(): void {
  if (output) writeSocket(output);
  output = undefined;
}

export function writeFrame(frame: Buffer): void {
  if (output && output.length + frame.length >= GATHER_BYTES) flush();
  output = output ? joinBytes(primitives, output, frame) : frame;
}

/** `frame` has room for a length and a record's header before the body. */
function writeRecord(kind: Kind, frame: Buffer): void {
  frame[LENGTH_BYTES] = kind;
  frame.setAt(LENGTH_BYTES + 1, "u16", owedBytes);
  owedBytes = 0;
  if (mayBare && kind === Kind.Datagram) frame.setAt(0, "u16", BARE + frame.length - LENGTH_BYTES);
  else {
    // Each copy takes the place of the last, as the heap has few large holes.
    frame = frame.slice(LENGTH_BYTES);
    frame = primitives.seal(key as Buffer, nonceOf(primitives, End.Board, ++sealed), frame);
    frame = frameOf(primitives, frame);
  }
  writeFrame(frame);
}

function writeEmpty(kind: Kind): void {
  writeRecord(kind, Buffer.alloc(LENGTH_BYTES + RECORD_HEADER_BYTES));
}

export function sendDatagram(to: number, datagram: Buffer): void {
  if (!key) return;
  const frame = Buffer.alloc(DATAGRAM_AT + datagram.length);
  writeAddress(frame, DATAGRAM_AT - ADDRESS_BYTES, to);
  frame.blitAt(DATAGRAM_AT, datagram, 0, datagram.length);
  writeRecord(Kind.Datagram, frame);
  wake();
}

/** Sends what waits, and gives the content of the next frame, however TCP split or joined it. It throws at the end. */
export async function readFrame(): Promise<Buffer> {
  let hasPinged = false;
  for (;;) {
    flush();
    if (input && input.length >= inputAt + LENGTH_BYTES) {
      const head = input.getAt(inputAt, "u16");
      const length = head & (BARE - 1);
      wasBare = head !== length;
      // A stream has no way back into step.
      if (length === 0 || length > (key ? SEALED_BYTES_MAX : ADMISSION_BYTES_MAX) || (wasBare && !mayBare))
        throw new Error("does not speak the tether protocol");
      if (input.length >= inputAt + LENGTH_BYTES + length) {
        const content = Buffer.alloc(length);
        content.blitAt(0, input, inputAt + LENGTH_BYTES, length);
        inputAt += LENGTH_BYTES + length;
        if (inputAt === input.length) input = undefined;
        heardAtMs = ds.millis();
        return content;
      }
    }
    const segment = takeSegment();
    if (segment) {
      input = input ? joinBytes(primitives, input.slice(inputAt), segment) : segment;
      inputAt = 0;
      continue;
    }
    if (!isOpen()) throw new Error(CLOSED);
    const waitMs = heardAtMs + beatMs * (key && !hasPinged ? PING_BEATS : DEAD_BEATS) - ds.millis();
    if (waitMs > 0) await idle(waitMs + 1);
    else if (!key || hasPinged) throw new Error("does not answer");
    else {
      hasPinged = true;
      writeEmpty(Kind.Ping);
    }
  }
}

/** The next record. Taking it earns the gateway credit, so handle it before taking another. */
export async function readRecord(): Promise<Buffer> {
  if (owedBytes >= CREDIT_DUE_BYTES) writeEmpty(Kind.Ack);
  let record: Buffer | undefined = await readFrame();
  if (!wasBare) record = primitives.open(key as Buffer, nonceOf(primitives, End.Gateway, ++opened), record);
  if (!record || (wasBare && record[0] !== Kind.Datagram)) throw new Error("sent a record that does not open");
  owedBytes += record.length + RECORD_COST_BYTES;
  if (record[0] === Kind.Ping) writeEmpty(Kind.Ack);
  if (record[0] === Kind.TakesBare) mayBare = true;
  return record;
}
