import type { Bytes } from "../base/bytes.js";
import { DATAGRAM_BYTES_MAX } from "../base/limits.js";
import type { Platform } from "../base/platform.js";

/** The part of a `Platform` that a tether needs. */
export type Primitives = Pick<Platform, "alloc" | "encode" | "random" | "derive" | "seal" | "open">;

export const TETHER_VERSION = 1;

/** A gateway's TCP port for tethers, and the UDP port of gateways and wired boards, unless the fleet file names others. */
export const DEFAULT_PORT = 7401;

/** The first byte of a frame during admission. */
export const enum Step {
  Hello = 1,
  Challenge,
  Proof,
  Welcome,
  Refused,
}

/** Why a gateway turned a board away. */
export const enum Refusal {
  Version = 1,
  WrongKey,
  DuplicateName,
  Full,
}

/** The first byte of a record, which is what a frame holds, sealed, after admission. */
export const enum Kind {
  Datagram = 1,
  Neighbours,
  Ping,
  /** Carries only its header: it answers a ping, or returns credit. */
  Ack,
  /** From a gateway that takes bare datagrams. A board that does not know this kind skips it. */
  TakesBare,
}

export const LENGTH_BYTES = 2;
/** Added to the length of a frame whose record is not sealed. Only a datagram's may be: that is sealed end to end. */
export const BARE = 0x8000;
export const TAG_BYTES = 8;
export const ADDRESS_BYTES = 6;
/** A record's kind, then the 16-bit credit that it returns. */
export const RECORD_HEADER_BYTES = 3;

/** No frame is longer before admission, so this is all that a stranger can make the other end keep. */
export const ADMISSION_BYTES_MAX = 80;
export const SEALED_BYTES_MAX = RECORD_HEADER_BYTES + ADDRESS_BYTES + DATAGRAM_BYTES_MAX + TAG_BYTES;

/** As many as a board has synapses. */
export const NEIGHBOURS_TOLD_MAX = 8;

/** What a record costs a board's heap beyond its bytes: a buffer, a queue entry and the runtime's event. */
export const RECORD_COST_BYTES = 128;
/** The cost of the records that a gateway may have on their way to one board. Two full datagrams fit. */
export const WINDOW_BYTES = 3072;
/** A board that owes this much credit returns it at once. Below that, the window still has room for any record. */
export const CREDIT_DUE_BYTES = 1536;

/** Liveness is counted in beats: the fleet's interval, kept within these bounds. */
export const BEAT_MS_MIN = 500;
export const BEAT_MS_MAX = 10000;
/** More than one beat, so a steady pulse needs no ping. */
export const PING_BEATS = 1.5;
/** Leaves a failover and a handshake room within 10 intervals. */
export const DEAD_BEATS = 4;

/** How long either end waits for admission, once connected. */
export const ADMISSION_MS = 4000;

export function readAddress(bytes: Bytes, offset: number): number {
  return bytes.getAt(offset, "u32") * 65536 + bytes.getAt(offset + 4, "u16");
}

export function writeAddress(bytes: Bytes, offset: number, address: number): void {
  const ip = Math.floor(address / 65536);
  bytes.setAt(offset, "u32", ip);
  bytes.setAt(offset + 4, "u16", address - ip * 65536);
}
