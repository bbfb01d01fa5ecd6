import type { Bytes } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import { Drop } from "../base/drops.js";
import type { Address } from "../base/platform.js";

export const WIRE_VERSION = 1;
/** A datagram's first byte: the version, then its kind. */
export const SEALED = 0x10;
export const HANDSHAKE = 0x11;
export const TAG_BYTES = 8;

const COUNTER_AT = 4;
const HEADER_BYTES = 8;
export const SEALED_BYTES_MIN = HEADER_BYTES + 1 + TAG_BYTES;

const WINDOW = 32;
/** Datagrams over which the loss is averaged. */
const LOSS_SPAN = 64;
/** At 20% loss, under 1% are then missed. The receiver drops the copies before it decrypts them. */
const BAD_LINK_COPIES = 3;
/** A round with a loss adds this to a link's score, and each interval without one takes 1 off. */
const LOSS_SCORE = 10;
const LOSS_SCORE_MAX = 24;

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
  /** Above 0 while the link is watched. Unlike `loss`, it falls with time, however little the link is used. */
  lossScore = 0;
  /** The link is lossy, and there is no time for retries, so each datagram is sent several times. */
  isBad = false;
  /** Of this round: 2 after a gap, and 1 after an odd number of spare copies. Those come in pairs, unless one is lost. */
  lossSigns = 0;

  constructor(
    readonly index: number,
    readonly key: Bytes,
  ) {}
}

export function sendFrame(context: Context, synapse: Synapse, frame: Bytes): void {
  if (synapse.peerId === 0) return;
  const { platform, nonce } = context;
  const sealedBytes = frame.length + TAG_BYTES;
  const datagram = platform.alloc(HEADER_BYTES + sealedBytes);
  const counter = synapse.sent + 1;
  synapse.sent = counter;
  nonce.setAt(0, "i32", synapse.header);
  nonce.setAt(COUNTER_AT, "i32", counter);
  nonce[HEADER_BYTES] = synapse.side;
  datagram.blitAt(0, nonce, 0, HEADER_BYTES);
  // No variable holds the sealed copy, so that a board can collect it while its link makes copies of its own.
  datagram.blitAt(HEADER_BYTES, platform.seal(synapse.key, nonce, frame), 0, sealedBytes);
  platform.send(synapse.address, datagram);
  if (synapse.isBad) for (let i = 1; i < BAD_LINK_COPIES; i++) platform.send(synapse.address, datagram);
}

/** Sends a frame that a live peer answers, so that lasting silence closes the synapse. */
export function askFrame(context: Context, synapse: Synapse, frame: Bytes): void {
  if (context.nowMs < synapse.askedAtMs) synapse.askedAtMs = context.nowMs;
  sendFrame(context, synapse, frame);
}

/** The frame in a datagram of this session. A refusal is counted, unless it may be a spare copy. */
export function openFrame(context: Context, synapse: Synapse, from: Address, datagram: Bytes): Bytes | undefined {
  const counter = datagram.getAt(COUNTER_AT, "i32");
  const behind = synapse.highest - counter;
  if (counter <= 0 || behind >= WINDOW || (behind >= 0 && ((synapse.window >>> behind) & 1) === 1)) {
    // The peer may find the link bad, and send copies.
    if (synapse.lossScore === 0 || behind >= WINDOW) context.drop(Drop.Replay, synapse.peerId, from);
    else synapse.lossSigns ^= 1;
    return undefined;
  }
  const nonce = context.nonce;
  nonce.blitAt(0, datagram, 0, HEADER_BYTES);
  nonce[HEADER_BYTES] = 1 - synapse.side;
  // On a board, `slice` takes twice the steps.
  const sealed = context.platform.alloc(datagram.length - HEADER_BYTES);
  sealed.blitAt(0, datagram, HEADER_BYTES, datagram.length - HEADER_BYTES);
  const frame = context.platform.open(synapse.key, nonce, sealed);
  if (!frame) {
    context.drop(Drop.BadTag, 0, from);
    return undefined;
  }
  if (behind >= 0) synapse.window |= 1 << behind;
  else {
    synapse.highest = counter;
    synapse.address = from;
    if (behind === -1) {
      synapse.window = (synapse.window << 1) | 1;
      if (synapse.loss > 0) synapse.loss *= 1 - 1 / LOSS_SPAN;
    } else {
      synapse.lossSigns = 2;
      if (synapse.lossScore < 1) synapse.lossScore = 1;
      synapse.window = behind > -WINDOW ? (synapse.window << -behind) | 1 : 1;
      synapse.loss += ((behind + 1) / behind - synapse.loss) * Math.min(1, -behind / LOSS_SPAN);
    }
  }
  synapse.askedAtMs = Infinity;
  return frame;
}

/** Rises fast and falls slowly, so that jitter causes few needless retries. */
export function sampleRoundTrip(synapse: Synapse, sampleMs: number): void {
  const excessMs = sampleMs - synapse.rttMs;
  synapse.rttMs += excessMs / (excessMs > 0 ? 2 : 4);
}

/**
 * Says once a round, after so many `intervals`, whether a watched link is bad: it is slower than `slowMs`, and its
 * losses last. One burst is more likely a full buffer, unless the device `hadBadLink` already.
 */
export function judgeLink(synapse: Synapse, slowMs: number, intervals: number, hadBadLink: boolean): boolean {
  const { lossSigns } = synapse;
  if (lossSigns === 1) synapse.loss += 1 / (2 * LOSS_SPAN);
  const score = Math.max(synapse.lossScore - intervals, 0) + (lossSigns > 0 ? LOSS_SCORE : 0);
  synapse.lossScore = Math.min(score, LOSS_SCORE_MAX);
  synapse.lossSigns = 0;
  // The first of several copies comes sooner than one would.
  synapse.isBad = hadBadLink
    ? score > 0 && synapse.rttMs >= slowMs / BAD_LINK_COPIES
    : score > LOSS_SCORE && synapse.rttMs >= slowMs;
  return synapse.isBad;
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
