// A DHCP client's states and timers (RFC 2131). The caller brings the time and moves the messages.
import type { Bytes } from "../../../src/protocol/base/bytes.js";
import type { Reply, Request } from "./dhcp-message.js";
import { MessageType, readReply } from "./dhcp-message.js";
import type { Addressing } from "./ipv4.js";
import { isUnicast } from "./ipv4.js";

export const enum Phase {
  Selecting,
  Requesting,
  /** Asks whether its address is still good here, after the cable was out. */
  Confirming,
  Bound,
  Renewing,
  Rebinding,
}

/** Half the RFC's waits, and a lower ceiling: after a power cut, a router starts later than its boards. */
const RETRY_MS_MIN = 2000;
const RETRY_MS_MAX = 16000;
const RENEW_RETRY_MS_MIN = 60000;
/** Unanswered requests after which it looks for any server. */
const REQUESTS_MAX = 3;
/** A shorter lease would only keep the board busy. */
const LEASE_S_MIN = 10;
/** The caller looks only a few times a second, and must not use an address beyond its lease. */
const EARLY_MS = 500;
const DEFAULT_MASK = 4294967040;

export interface Dhcp extends Addressing {
  phase: Phase;
  xid: number;
  /** Messages sent in this phase. */
  tries: number;
  server: number;
  offeredIp: number;
  /** When the first request of this phase left, which is when its lease starts. */
  askedAtMs: number;
  /** When `nextRequest` has something to do. */
  dueAtMs: number;
  rebindAtMs: number;
  endsAtMs: number;
}

export function newDhcp(): Dhcp {
  const phase = Phase.Selecting;
  return {
    ip: 0,
    mask: 0,
    router: 0,
    phase,
    xid: 0,
    tries: 0,
    server: 0,
    offeredIp: 0,
    askedAtMs: 0,
    dueAtMs: 0,
    rebindAtMs: 0,
    endsAtMs: 0,
  };
}

function become(dhcp: Dhcp, phase: Phase, dueAtMs: number): void {
  dhcp.phase = phase;
  dhcp.tries = 0;
  dhcp.dueAtMs = dueAtMs;
}

function giveUp(dhcp: Dhcp, dueAtMs: number): void {
  dhcp.ip = 0;
  dhcp.mask = 0;
  dhcp.router = 0;
  become(dhcp, Phase.Selecting, dueAtMs);
}

/** The cable may now lead to another network. The board keeps its address until it is told otherwise. */
export function reconnected(dhcp: Dhcp, nowMs: number): void {
  become(dhcp, dhcp.ip === 0 ? Phase.Selecting : Phase.Confirming, nowMs);
}

/** The request to send at `dueAtMs`: to `server` while renewing, otherwise to all. `random` has 32 unsigned bits. */
export function nextRequest(dhcp: Dhcp, nowMs: number, random: number): Request {
  advance(dhcp, nowMs);
  const phase = dhcp.phase;
  if (dhcp.tries === 0) {
    dhcp.askedAtMs = nowMs;
    // A request keeps the number of the offer that it answers.
    if (phase !== Phase.Requesting) dhcp.xid = random;
  }
  dhcp.dueAtMs = Math.min(retryAtMs(dhcp, nowMs, random), dhcp.ip === 0 ? Infinity : dhcp.endsAtMs);
  dhcp.tries++;
  const isExtending = phase === Phase.Renewing || phase === Phase.Rebinding;
  return {
    type: phase === Phase.Selecting ? MessageType.Discover : MessageType.Request,
    xid: dhcp.xid,
    clientIp: isExtending ? dhcp.ip : 0,
    requestedIp: isExtending ? 0 : phase === Phase.Requesting ? dhcp.offeredIp : dhcp.ip,
    server: phase === Phase.Requesting ? dhcp.server : 0,
  };
}

function advance(dhcp: Dhcp, nowMs: number): void {
  if (dhcp.ip !== 0 && nowMs >= dhcp.endsAtMs) giveUp(dhcp, nowMs);
  if (dhcp.phase === Phase.Bound) become(dhcp, Phase.Renewing, nowMs);
  if (dhcp.phase === Phase.Renewing && nowMs >= dhcp.rebindAtMs) become(dhcp, Phase.Rebinding, nowMs);
  const isAsking = dhcp.phase === Phase.Requesting || dhcp.phase === Phase.Confirming;
  if (isAsking && dhcp.tries >= REQUESTS_MAX) become(dhcp, Phase.Selecting, nowMs);
}

function retryAtMs(dhcp: Dhcp, nowMs: number, random: number): number {
  if (dhcp.phase !== Phase.Renewing && dhcp.phase !== Phase.Rebinding)
    return nowMs + Math.min(RETRY_MS_MAX, RETRY_MS_MIN << Math.min(dhcp.tries, 4)) + (random & 1023) - 512;
  const untilMs = dhcp.phase === Phase.Renewing ? dhcp.rebindAtMs : dhcp.endsAtMs;
  return Math.min(untilMs, nowMs + Math.max(RENEW_RETRY_MS_MIN, (untilMs - nowMs) / 2));
}

/** Takes in anything that came to the client's port. */
export function takeReply(dhcp: Dhcp, mac: Bytes, message: Bytes, nowMs: number): void {
  const reply = dhcp.tries > 0 ? readReply(message, mac, dhcp.xid) : undefined;
  if (!reply) return;
  if (dhcp.phase === Phase.Selecting) {
    if (reply.type !== MessageType.Offer || !isUnicast(reply.ip) || !isUnicast(reply.server)) return;
    dhcp.offeredIp = reply.ip;
    dhcp.server = reply.server;
    become(dhcp, Phase.Requesting, nowMs);
  } else if (dhcp.phase !== Phase.Requesting || reply.server === dhcp.server) {
    // The wait keeps a server that offers and then refuses from holding the board in a tight loop.
    if (reply.type === MessageType.Nak) giveUp(dhcp, nowMs + (dhcp.phase === Phase.Requesting ? RETRY_MS_MIN : 0));
    if (reply.type === MessageType.Ack && isUnicast(reply.ip) && reply.leaseS >= LEASE_S_MIN) bind(dhcp, reply);
  }
}

function bind(dhcp: Dhcp, reply: Reply): void {
  const leaseS = reply.leaseS;
  const rebindingS = isWithin(reply.rebindingS, leaseS) ? reply.rebindingS : leaseS * 0.875;
  const renewalS = isWithin(reply.renewalS, rebindingS) ? reply.renewalS : Math.min(leaseS / 2, rebindingS);
  dhcp.ip = reply.ip;
  dhcp.mask = reply.mask || DEFAULT_MASK;
  dhcp.router = reply.router;
  if (isUnicast(reply.server)) dhcp.server = reply.server;
  dhcp.rebindAtMs = dhcp.askedAtMs + rebindingS * 1000;
  dhcp.endsAtMs = dhcp.askedAtMs + leaseS * 1000 - EARLY_MS;
  become(dhcp, Phase.Bound, dhcp.askedAtMs + renewalS * 1000);
}

function isWithin(timerS: number, limitS: number): boolean {
  return timerS >= LEASE_S_MIN / 2 && timerS < limitS;
}
