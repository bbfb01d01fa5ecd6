// The W5500's registers and UDP sockets. Names and addresses are the datasheet's. A block is given as it stands in a
// frame's control byte.
import { DATAGRAM_BYTES_MAX } from "../../../src/protocol/base/limits.js";
import { sleep } from "../../clock.js";
import type { Pins } from "./bus.js";
import { DATA_AT, exchange, openBus, pulseReset, read, wordAt, WRITE, writeWord } from "./bus.js";
import type { Addressing } from "./ipv4.js";
import { writeBig } from "./ipv4.js";

export const COMMON_BLOCK = 0;
export const enum Common {
  MR = 0x00,
  GAR = 0x01,
  SUBR = 0x05,
  SHAR = 0x09,
  SIPR = 0x0f,
  IR = 0x15,
  PHYCFGR = 0x2e,
  VERSIONR = 0x39,
}

export const enum Sn {
  MR = 0x00,
  /** Followed by IR, so one frame gives a command and clears events. */
  CR = 0x01,
  IR = 0x02,
  SR = 0x03,
  PORT = 0x04,
  /** The destination's MAC, then its IP and port. */
  DHAR = 0x06,
  /** Followed by TXBUF_SIZE. */
  RXBUF_SIZE = 0x1e,
  TX_WR = 0x24,
  RX_RSR = 0x26,
  RX_RD = 0x28,
}

const enum Command {
  Open = 0x01,
  Close = 0x10,
  Send = 0x20,
  SendMac = 0x21,
  Receive = 0x40,
}

export const SEND_OK = 0x10;
export const TIMEOUT = 0x08;
export const MAC_BYTES = 6;

/** The register blocks of the sockets, by their jobs. All from `FIRST_RESOLVER` on find MAC addresses. */
export const SOCKET_STRIDE = 0x20;
export const FLEET_SOCKET = 0x08;
export const DHCP_SOCKET = 0x28;
export const FIRST_RESOLVER = 0x48;
export const RESOLVERS = 6;
/** From a socket's registers to its buffers. */
const TX_BLOCK = 0x08;
const RX_BLOCK = 0x10;

const VERSION = 4;
const MR_RESET = 0x80;
const MODE_UDP = 0x02;
const SOCK_UDP = 0x22;
const ALL_EVENTS = 0xff;
/** The chip puts the sender's IP and port and the length before each datagram. */
const UDP_HEADER_BYTES = 8;
/** Giving room back takes three frames, so it waits until this much has been read. */
const FREE_BYTES = 1024;
/** The chip takes microseconds over a command or a frame, so this many looks a tick apart mean a fault. */
const LOOKS_MAX = 8;

/** The driver keeps a socket's pointers itself, to spare the frames that would read them. */
export class UdpSocket {
  /** The address that its registers hold, or 0. */
  destination = 0;
  /** Who sent the datagram that `receive` last gave. */
  sender = 0;
  /** How far it has read beyond `freedTo`, and how far it knows the chip to have written. */
  taken = 0;
  filled = 0;

  constructor(
    readonly block: number,
    public writeAt: number,
    public freedTo: number,
  ) {}
}

/** Brings the chip from any state to one with no address and no open socket. */
export async function startChip(pins: Pins): Promise<void> {
  openBus(pins);
  if (pins.rst && !(await isAnswering())) await pulseReset(pins.rst);
  await writeWord(COMMON_BLOCK, Common.MR, MR_RESET << 8);
  await sleep(1);
  if (!(await isAnswering())) throw new Error("does not answer. Check its wiring and power");
  // The 16 KB for receiving are shared out as 8, 2 and six times 1. Shrinking first keeps the sum within them.
  for (let i = 0; i < RESOLVERS; i++) await writeWord(FIRST_RESOLVER + i * SOCKET_STRIDE, Sn.RXBUF_SIZE, 0x0102);
  await writeWord(FLEET_SOCKET, Sn.RXBUF_SIZE, 0x0802);
}

async function isAnswering(): Promise<boolean> {
  return (await read(COMMON_BLOCK, Common.VERSIONR, 1))[DATA_AT] === VERSION;
}

/**
 * Writes the common registers from MR to RCR. Besides the addresses, they say: ask by ARP at every send that has no
 * MAC; forget a conflict; only the fleet's socket pulls the interrupt pin; and ARP makes three tries of 200 ms, in
 * which a neighbour on Wi-Fi wakes.
 */
export async function configure(mac: Buffer, addressing: Addressing, ip: number): Promise<void> {
  const frame = hex`000000 02 00000000 00000000 000000000000 00000000 0000 80 00 00 01 07d0 02`.slice();
  writeBig(frame, DATA_AT + Common.GAR, 4, addressing.router);
  writeBig(frame, DATA_AT + Common.SUBR, 4, addressing.mask);
  frame.blitAt(DATA_AT + Common.SHAR, mac, 0, MAC_BYTES);
  writeBig(frame, DATA_AT + Common.SIPR, 4, ip);
  await exchange(COMMON_BLOCK + WRITE, Common.MR, frame);
}

/** Gives a command and clears `events`. It then waits until the chip has taken it, and has raised the events `awaited`. */
async function command(block: number, code: Command, events: number, awaited: number): Promise<void> {
  await writeWord(block, Sn.CR, (code << 8) | events);
  for (let look = 0; look < LOOKS_MAX; look++) {
    const state = await read(block, Sn.CR, 2);
    if (state[DATA_AT] === 0 && (state[DATA_AT + 1] & awaited) === awaited) return;
    if (look > 1) await sleep(1);
  }
  throw new Error("takes no commands");
}

/** Also the way to empty a socket: after an ARP timeout, the unsent bytes would lead the next datagram. */
export async function openUdp(block: number, port: number): Promise<UdpSocket> {
  await command(block, Command.Close, ALL_EVENTS, 0);
  await writeWord(block, Sn.MR, MODE_UDP << 8);
  await writeWord(block, Sn.PORT, port);
  await command(block, Command.Open, 0, 0);
  const state = await read(block, Sn.MR, Sn.RX_RD + 2);
  if (state[DATA_AT + Sn.SR] !== SOCK_UDP) throw new Error("opens no socket");
  return new UdpSocket(block, wordAt(state, DATA_AT + Sn.TX_WR), wordAt(state, DATA_AT + Sn.RX_RD));
}

/** Sets where the socket sends to. The MAC is the six bytes from `macAt` in `macs`. */
export async function aim(socket: UdpSocket, ip: number, port: number, macs: Buffer, macAt: number): Promise<void> {
  const frame = Buffer.alloc(DATA_AT + MAC_BYTES + 6);
  frame.blitAt(DATA_AT, macs, macAt, MAC_BYTES);
  frame[DATA_AT + 6] = ip >> 24;
  frame[DATA_AT + 7] = ip >> 16;
  frame[DATA_AT + 8] = ip >> 8;
  frame[DATA_AT + 9] = ip & 255;
  frame[DATA_AT + 10] = port >> 8;
  frame[DATA_AT + 11] = port;
  await exchange(socket.block + WRITE, Sn.DHAR, frame);
}

/** Sends a datagram and waits until it has left. With `asks`, the chip first finds the MAC by ARP, and nothing waits. */
export async function transmit(socket: UdpSocket, pieces: Buffer[], asks: boolean): Promise<void> {
  const block = socket.block;
  for (const piece of pieces) {
    const frame = Buffer.alloc(DATA_AT + piece.length);
    frame.blitAt(DATA_AT, piece, 0, piece.length);
    await exchange(block + TX_BLOCK + WRITE, socket.writeAt, frame);
    socket.writeAt = (socket.writeAt + piece.length) & 0xffff;
  }
  await writeWord(block, Sn.TX_WR, socket.writeAt);
  // The last send's event is cleared a byte's time after this one starts, and the shortest takes seven times as long.
  await command(block, asks ? Command.Send : Command.SendMac, SEND_OK, asks ? 0 : SEND_OK);
}

/** Lets the interrupt pin go. What arrives from now on pulls it again. */
export async function clearEvents(socket: UdpSocket): Promise<void> {
  await writeWord(socket.block, Sn.CR, ALL_EVENTS);
}

/**
 * Looks at how much has arrived. The size can grow between its two bytes, and then reads too small. `receive` finds
 * that out, and the arrival pulls the interrupt pin, so one reading is enough.
 */
export async function look(socket: UdpSocket): Promise<void> {
  socket.filled = wordAt(await read(socket.block, Sn.RX_RSR, 2), DATA_AT);
}

/** The next datagram of those that `look` saw, if there is a whole one. One that is too long comes back empty. */
export async function receive(socket: UdpSocket): Promise<Buffer | undefined> {
  const block = socket.block;
  const size = socket.filled - socket.taken;
  if (size < UDP_HEADER_BYTES) return undefined;
  // Bytes are far cheaper than frames, so this reads on past the header for as long as a datagram can be.
  const count = Math.min(size, UDP_HEADER_BYTES + DATAGRAM_BYTES_MAX);
  const frame = await read(block + RX_BLOCK, socket.freedTo + socket.taken, count);
  const length = wordAt(frame, DATA_AT + 6);
  if (UDP_HEADER_BYTES + length > size) {
    await look(socket);
    if (socket.filled - socket.taken === size) throw new Error("gave a damaged datagram");
    return await receive(socket);
  }
  socket.sender = (wordAt(frame, DATA_AT) * 65536 + wordAt(frame, DATA_AT + 2)) * 65536 + wordAt(frame, DATA_AT + 4);
  socket.taken += UDP_HEADER_BYTES + length;
  if (socket.taken >= FREE_BYTES) {
    socket.freedTo = (socket.freedTo + socket.taken) & 0xffff;
    socket.filled -= socket.taken;
    socket.taken = 0;
    await writeWord(block, Sn.RX_RD, socket.freedTo);
    await command(block, Command.Receive, 0, 0);
  }
  const datagram = Buffer.alloc(length > DATAGRAM_BYTES_MAX ? 0 : length);
  datagram.blitAt(0, frame, DATA_AT + UDP_HEADER_BYTES, length);
  return datagram;
}
