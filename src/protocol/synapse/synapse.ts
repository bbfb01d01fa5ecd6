import type { Bytes } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import { Drop } from "../base/drops.js";
import type { Address } from "../base/platform.js";

export const WIRE_VERSION = 1;
/** A datagram's first byte: the version, then its kind. */
export const SEALED = 0x10;
export const HANDSHAKE = 0x11;
export const NONCE_BYTES = 13;
export const TAG_BYTES = 8;

const COUNTER_AT = 4;
const HEADER_BYTES = 8;
export const SEALED_BYTES_MIN = HEADER_BYTES + 1 + TAG_BYTES;

const WINDOW = 32;
/** Datagrams over which the loss is averaged. */
const LOSS_SPAN = 64;

/** What a device says of itself in each handshake. A device of the first release says neither. */
export const enum Trait {
  ReadsNotes = 32,
  Follower = 64,
}

/** What closing a synapse would cost. */
export const enum Need {
  Spare,
  /** A late round, while the tree mends. */
  Replaceable,
  /** It might cut a member off. */
  Vital,
}

/**
 * An authenticated session with one neighbour: its key, counters and replay window.
 * @packed
 */
export class Synapse {
  /** 0 while the slot is free. */
  peerId = 0;
  peerBoot = 0;
  /** The boot that this session displaced. If that one comes back, two devices share a name. */
  rivalBoot = 0;
  contested = false;
  address: Address = 0;
  /** Tells which fleet key the session key came from. */
  keyId = 0;
  /** The first four bytes of each of the session's datagrams. */
  header = 0;
  /** The peer's. */
  traits = 0;
  /** 1 at the side that sent the confirm. It keeps the two directions' nonces apart. */
  side = 0;
  sent = 0;
  /** The highest counter received; 0 until the peer has proved that it has the session. */
  highest = 0;
  window = 0;
  openedAtMs = 0;
  /** Since when an answer has been owed, or `Infinity`. */
  askedAtMs = Infinity;
  rttMs = 0;
  /** The share of the peer's datagrams that went missing lately. */
  loss = 0;
  /** How often each datagram is sent. The receiver drops the copies before it decrypts them. */
  copies = 1;

  constructor(
    readonly index: number,
    readonly key: Bytes,
  ) {}
}

function nonceOf(context: Context, datagram: Bytes, side: number): Bytes {
  const nonce = context.platform.alloc(NONCE_BYTES);
  nonce.blitAt(0, datagram, 0, HEADER_BYTES);
  nonce[HEADER_BYTES] = side;
  return nonce;
}

export function sendFrame(context: Context, synapse: Synapse, frame: Bytes): void {
  if (synapse.peerId === 0) return;
  const platform = context.platform;
  const datagram = platform.alloc(HEADER_BYTES + frame.length + TAG_BYTES);
  synapse.sent++;
  datagram.setAt(0, "i32", synapse.header);
  datagram.setAt(COUNTER_AT, "i32", synapse.sent);
  const nonce = nonceOf(context, datagram, synapse.side);
  // No variable holds the sealed copy, so that a board can collect it while its link makes copies of its own.
  datagram.blitAt(HEADER_BYTES, platform.seal(synapse.key, nonce, frame), 0, datagram.length - HEADER_BYTES);
  for (let left = synapse.copies; left > 0; left--) platform.send(synapse.address, datagram);
}

/** Sends a frame that a live peer answers, so that lasting silence closes the synapse. */
export function askFrame(context: Context, synapse: Synapse, frame: Bytes): void {
  if (context.nowMs < synapse.askedAtMs) synapse.askedAtMs = context.nowMs;
  sendFrame(context, synapse, frame);
}

/** The frame in a datagram of this session. A refusal is counted, and changes nothing. */
export function openFrame(context: Context, synapse: Synapse, from: Address, datagram: Bytes): Bytes | undefined {
  const counter = datagram.getAt(COUNTER_AT, "i32");
  const behind = synapse.highest - counter;
  if (counter <= 0 || behind >= WINDOW || (behind >= 0 && ((synapse.window >>> behind) & 1) === 1)) {
    // Both ends of a bad link send copies.
    if (synapse.copies === 1 || behind >= WINDOW) context.drop(Drop.Replay, synapse.peerId, from);
    return undefined;
  }
  const nonce = nonceOf(context, datagram, 1 - synapse.side);
  const frame = context.platform.open(synapse.key, nonce, datagram.slice(HEADER_BYTES));
  if (!frame) {
    context.drop(Drop.BadTag, 0, from);
    return undefined;
  }
  if (behind >= 0) synapse.window |= 1 << behind;
  else {
    const ahead = -behind;
    synapse.window = ahead < WINDOW ? (synapse.window << ahead) | 1 : 1;
    synapse.highest = counter;
    synapse.address = from;
    // Copies hide the loss that called for them, so it is then forgotten slowly.
    if (ahead === 1) synapse.loss *= 1 - 1 / (synapse.copies === 1 ? LOSS_SPAN : 8 * LOSS_SPAN);
    else synapse.loss += ((ahead - 1) / ahead - synapse.loss) * Math.min(1, ahead / LOSS_SPAN);
  }
  synapse.askedAtMs = Infinity;
  return frame;
}

/** Rises fast and falls slowly, so that jitter causes few needless retries. */
export function sampleRoundTrip(synapse: Synapse, sampleMs: number): void {
  synapse.rttMs += (sampleMs - synapse.rttMs) / (sampleMs > synapse.rttMs ? 2 : 4);
}

/** One lost datagram shows for about 30 more. */
export function isLossy(synapse: Synapse): boolean {
  return synapse.loss > 0.01;
}

/** The pause before retry number `tries`: the round trip at first, growing to `longestMs`. */
export function retryGapMs(roundTripMs: number, tries: number, longestMs: number): number {
  const firstMs = roundTripMs * 1.25 + 3;
  return Math.ceil(Math.min(firstMs * Math.pow(1.25, tries), Math.max(firstMs, longestMs)));
}
