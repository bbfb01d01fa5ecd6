// Jacdac frames, as far as it takes to talk to a runtime in step with its clock. jacdac-ts runs on real timers.

export interface Packet {
  device: bigint;
  service: number;
  command: number;
  /** A command goes to `device`; a report comes from it. */
  isCommand: boolean;
  /** A command to every service of a class, which then stands in `device`. */
  isBroadcast?: boolean;
  data: Buffer;
}

export const GET = 0x1000;
export const SET = 0x2000;

const HEADER_BYTES = 12;
const FLAG_COMMAND = 1;
const FLAG_BROADCAST = 4;
const BROADCAST_SERVICE = 0x3d;

/** CRC-16-CCITT. */
function crcOf(bytes: Uint8Array): number {
  let crc = 0xffff;
  for (const byte of bytes) {
    let mix = (crc >> 8) ^ byte;
    mix ^= mix >> 4;
    crc = ((crc << 8) ^ (mix << 12) ^ (mix << 5) ^ mix) & 0xffff;
  }
  return crc;
}

const padded = (size: number): number => (size + 3) & ~3;

export function encodeFrame({ device, service, command, isCommand, isBroadcast, data }: Packet): Buffer {
  const frame = Buffer.alloc(HEADER_BYTES + 4 + padded(data.length));
  frame[2] = frame.length - HEADER_BYTES;
  frame[3] = (isCommand ? FLAG_COMMAND : 0) | (isBroadcast ? FLAG_BROADCAST : 0);
  frame.writeBigUInt64LE(device, 4);
  frame[12] = data.length;
  frame[13] = service;
  frame.writeUInt16LE(command, 14);
  frame.set(data, 16);
  frame.writeUInt16LE(crcOf(frame.subarray(2)), 0);
  return frame;
}

export function broadcast(serviceClass: number, command: number, data: Buffer): Packet {
  const device = BigInt(serviceClass);
  return { device, service: BROADCAST_SERVICE, command, isCommand: true, isBroadcast: true, data };
}

export function decodeFrame(frame: Buffer): Packet[] {
  const packets: Packet[] = [];
  for (let at = HEADER_BYTES; at + 4 <= frame.length; at += 4 + padded(frame[at])) {
    packets.push({
      device: frame.readBigUInt64LE(4),
      service: frame[at + 1],
      command: frame.readUInt16LE(at + 2),
      isCommand: (frame[3] & FLAG_COMMAND) !== 0,
      isBroadcast: (frame[3] & FLAG_BROADCAST) !== 0,
      data: frame.subarray(at + 4, at + 4 + frame[at]),
    });
  }
  return packets;
}

export const isAnnouncement = (packet: Packet): boolean =>
  !packet.isCommand && packet.service === 0 && packet.command === 0;
