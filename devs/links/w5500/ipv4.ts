import type { Bytes } from "../../../src/protocol/base/bytes.js";

export const BROADCAST_IP = 4294967295;

/** A board's place on its LAN. With `ip` 0 it has none. */
export interface Addressing {
  ip: number;
  mask: number;
  router: number;
}

/** An unsigned number in network order, as the chip and DHCP have them. */
export function readBig(bytes: Bytes, offset: number, length: number): number {
  let value = 0;
  for (let i = 0; i < length; i++) value = value * 256 + bytes[offset + i];
  return value;
}

/** Writes the low `length` bytes, up to 4, so a pointer wraps as the chip's do. */
export function writeBig(bytes: Bytes, offset: number, length: number, value: number): void {
  for (let i = 0; i < length; i++) bytes[offset + i] = (value >>> (8 * (length - 1 - i))) & 255;
}

export function parseIp(dotted: string): number {
  let ip = 0;
  for (const part of dotted.split(".")) ip = ip * 256 + parseInt(part);
  return ip;
}

export function formatIp(ip: number): string {
  return `${ip >>> 24}.${(ip >>> 16) & 255}.${(ip >>> 8) & 255}.${ip & 255}`;
}

/** False for 0.0.0.0/8, multicast and all above it. */
export function isUnicast(ip: number): boolean {
  return ip >>> 24 > 0 && ip >>> 24 < 224;
}
