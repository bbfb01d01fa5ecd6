// DHCP's wire format (RFC 2131 and 2132). No I/O and no DeviceScript, so the same source is also tested on Node.
import type { Bytes } from "../../../src/protocol/base/bytes.js";
import { sameBytes } from "../../../src/protocol/base/bytes.js";
import { readBig, writeBig } from "./ipv4.js";

export const SERVER_PORT = 67;
export const CLIENT_PORT = 68;
/** Some relays drop a request that is shorter than BOOTP's. */
export const REQUEST_BYTES = 300;

export const enum MessageType {
  Discover = 1,
  Offer = 2,
  Request = 3,
  Ack = 5,
  Nak = 6,
}

const enum Field {
  Op = 0,
  HardwareType = 1,
  HardwareLength = 2,
  Xid = 4,
  Flags = 10,
  ClientIp = 12,
  YourIp = 16,
  ClientMac = 28,
  ServerName = 44,
  File = 108,
  Cookie = 236,
  Options = 240,
}

const enum Option {
  Pad = 0,
  Mask = 1,
  Router = 3,
  RequestedIp = 50,
  LeaseTime = 51,
  Overload = 52,
  Type = 53,
  Server = 54,
  Parameters = 55,
  RenewalTime = 58,
  RebindingTime = 59,
  End = 255,
}

const COOKIE = 0x63825363;
const OP_REQUEST = 1;
const OP_REPLY = 2;
const FLAG_BROADCAST = 0x8000;

/** An address that does not apply is 0. */
export interface Request {
  type: MessageType;
  xid: number;
  clientIp: number;
  requestedIp: number;
  server: number;
}

/** What the server left out is 0. */
export interface Reply {
  type: number;
  ip: number;
  server: number;
  mask: number;
  router: number;
  leaseS: number;
  renewalS: number;
  rebindingS: number;
}

function writeOption(message: Bytes, at: number, option: Option, length: number, value: number): number {
  if (value === 0) return at;
  message[at] = option;
  message[at + 1] = length;
  writeBig(message, at + 2, length, value);
  return at + 2 + length;
}

/** Fills `REQUEST_BYTES` of zeros. */
export function writeRequest(message: Bytes, mac: Bytes, request: Request): void {
  message[Field.Op] = OP_REQUEST;
  message[Field.HardwareType] = 1;
  message[Field.HardwareLength] = mac.length;
  writeBig(message, Field.Xid, 4, request.xid);
  // The chip takes no unicast for an address that it does not have yet.
  if (request.clientIp === 0) writeBig(message, Field.Flags, 2, FLAG_BROADCAST);
  writeBig(message, Field.ClientIp, 4, request.clientIp);
  message.blitAt(Field.ClientMac, mac, 0, mac.length);
  writeBig(message, Field.Cookie, 4, COOKIE);
  let at = writeOption(message, Field.Options, Option.Type, 1, request.type);
  at = writeOption(message, at, Option.RequestedIp, 4, request.requestedIp);
  at = writeOption(message, at, Option.Server, 4, request.server);
  const wanted = (Option.Mask << 24) | (Option.Router << 16) | (Option.RenewalTime << 8) | Option.RebindingTime;
  message[writeOption(message, at, Option.Parameters, 4, wanted)] = Option.End;
}

/**
 * Takes the options in one part of the message into `reply`, in a single pass, which keeps the longest message within
 * the VM's allowance of steps. It gives the overload option's bits, and reads nothing from `to` on.
 */
function readOptions(message: Bytes, from: number, to: number, reply: Reply): number {
  let overload = 0;
  for (let at = from; at + 1 < to && message[at] !== Option.End; at++) {
    const option = message[at];
    if (option === Option.Pad) continue;
    const length = message[at + 1];
    if (at + 2 + length > to) break;
    if (option === Option.Type && length === 1) reply.type = message[at + 2];
    else if (option === Option.Overload && length === 1) overload = message[at + 2];
    else if (length >= 4) setOption(reply, option, readBig(message, at + 2, 4));
    at += 1 + length;
  }
  return overload;
}

function setOption(reply: Reply, option: Option, value: number): void {
  if (option === Option.Server) reply.server = value;
  else if (option === Option.Mask) reply.mask = value;
  else if (option === Option.Router) reply.router = value;
  else if (option === Option.LeaseTime) reply.leaseS = value;
  else if (option === Option.RenewalTime) reply.renewalS = value;
  else if (option === Option.RebindingTime) reply.rebindingS = value;
}

/** Gives `undefined` unless this is a reply to that MAC in that exchange. */
export function readReply(message: Bytes, mac: Bytes, xid: number): Reply | undefined {
  if (message.length <= Field.Options || message[Field.Op] !== OP_REPLY) return undefined;
  if (readBig(message, Field.Xid, 4) !== xid || readBig(message, Field.Cookie, 4) !== COOKIE) return undefined;
  if (!sameBytes(message, Field.ClientMac, mac, 0, mac.length)) return undefined;
  const ip = readBig(message, Field.YourIp, 4);
  const reply: Reply = { type: 0, ip, server: 0, mask: 0, router: 0, leaseS: 0, renewalS: 0, rebindingS: 0 };
  const overload = readOptions(message, Field.Options, message.length, reply);
  if (overload & 1) readOptions(message, Field.File, Field.Cookie, reply);
  if (overload & 2) readOptions(message, Field.ServerName, Field.File, reply);
  return reply;
}
