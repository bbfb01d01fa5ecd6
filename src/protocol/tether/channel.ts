import type { Bytes } from "../base/bytes.js";
import { frameOf } from "./frames.js";
import type { Kind, Primitives } from "./wire.js";
import { ADDRESS_BYTES, RECORD_HEADER_BYTES, TAG_BYTES, writeAddress } from "./wire.js";

/** Who sealed a frame. It is part of the nonce, so nothing can be reflected to its sender. */
export const enum End {
  Board,
  Gateway,
}

/**
 * One end of an admitted connection. Frames are numbered by their place in the stream, so one that is forged,
 * repeated, dropped or moved fails to open. Number 0 of each direction belongs to admission.
 */
export interface Channel {
  readonly end: End;
  readonly key: Bytes;
  sealed: number;
  opened: number;
}

export function newChannel(end: End, key: Bytes): Channel {
  return { end, key, sealed: 0, opened: 0 };
}

export function nonceOf(primitives: Primitives, sender: End, count: number): Bytes {
  const nonce = primitives.alloc(13);
  const high = Math.floor(count / 4294967296);
  nonce[0] = sender;
  nonce.setAt(1, "u32", count - high * 4294967296);
  nonce.setAt(5, "u32", high);
  return nonce;
}

/** A record with room for a body, and with no credit yet. */
export function newRecord(primitives: Primitives, kind: Kind, bodyBytes: number): Bytes {
  const record = primitives.alloc(RECORD_HEADER_BYTES + bodyBytes);
  record[0] = kind;
  return record;
}

/** `address` is the destination on the way to the gateway, and the source on the way to the board. */
export function addressedRecord(primitives: Primitives, kind: Kind, address: number, datagram: Bytes): Bytes {
  const record = newRecord(primitives, kind, ADDRESS_BYTES + datagram.length);
  writeAddress(record, RECORD_HEADER_BYTES, address);
  record.blitAt(RECORD_HEADER_BYTES + ADDRESS_BYTES, datagram, 0, datagram.length);
  return record;
}

/** The next frame of this end's stream. */
export function sealRecord(primitives: Primitives, channel: Channel, record: Bytes): Bytes {
  channel.sealed++;
  return frameOf(primitives, primitives.seal(channel.key, nonceOf(primitives, channel.end, channel.sealed), record));
}

/** The record in the other end's next frame. After `undefined`, the connection must be closed. */
export function openRecord(primitives: Primitives, channel: Channel, content: Bytes): Bytes | undefined {
  if (content.length < RECORD_HEADER_BYTES + TAG_BYTES) return undefined;
  channel.opened++;
  const sender = channel.end === End.Board ? End.Gateway : End.Board;
  return primitives.open(channel.key, nonceOf(primitives, sender, channel.opened), content);
}
