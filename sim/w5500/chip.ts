import { BROADCAST_IP, type Packet, type Station, type Wire } from "./lan.js";
import { ChipSocket, type SocketHost } from "./socket.js";

// The common register block, by the W5500 datasheet's names.
const MR = 0x00;
const GAR = 0x01;
const SUBR = 0x05;
const SHAR = 0x09;
const SIPR = 0x0f;
const IR = 0x15;
const SIMR = 0x18;
const RTR = 0x19;
const RCR = 0x1b;
const PHYCFGR = 0x2e;
const VERSIONR = 0x39;

/** In a socket's block. */
const BUFFER_SIZES = 0x1e;

const MR_RST = 0x80;
const IR_CONFLICT = 0x80;
const PHY_DEFAULT = 0xb8;
/** Linked, at 100 Mbit/s and full duplex. */
const PHY_LINKED = 0x07;
const MEMORY_BYTES = 16 * 1024;

/**
 * A W5500 as its SPI host sees it: variable-length frames, the common registers, eight UDP sockets and their interrupt
 * pin. It has no TCP, raw modes, multicast or PPPoE.
 */
export class W5500 implements Station {
  /** What the driver did that the datasheet forbids or that is not modelled. */
  readonly faults: string[] = [];
  hasCable = true;
  /** Without power, or with no chip at all, MISO reads as zeros. Call `reset` when it comes back. */
  hasPower = true;
  private readonly common = Buffer.alloc(0x40);
  private sockets: ChipSocket[] = [];

  constructor(
    private readonly lan: Wire,
    private readonly nowMs: () => number,
  ) {
    this.reset();
    lan.plug(this);
  }

  /** As by its reset pin, or a brown-out. */
  reset(): void {
    this.common.fill(0);
    this.common.writeUInt16BE(2000, RTR);
    this.common[RCR] = 8;
    this.common[VERSIONR] = 4;
    this.sockets = Array.from({ length: 8 }, () => new ChipSocket(this.socketHost()));
  }

  /** One SPI frame: a 16-bit address, a control byte and data. It gives what the chip shifted out. */
  exchange(frame: Uint8Array): Buffer {
    const answer = Buffer.alloc(frame.length);
    if (!this.hasPower) return answer;
    if (frame.length < 3 || (frame[2] & 3) !== 0) this.faults.push("not a variable-length frame");
    const block = frame[2] >> 3;
    const isWrite = (frame[2] & 4) !== 0;
    this.advance();
    for (let i = 3; i < frame.length; i++) {
      const address = (frame[0] * 256 + frame[1] + i - 3) & 0xffff;
      if (isWrite) this.write(block, address, frame[i]);
      else answer[i] = this.read(block, address);
    }
    if (isWrite) this.checkMemory(frame[1]);
    return answer;
  }

  /** Whether it holds its interrupt pin low. */
  isInterrupting(): boolean {
    const { common, sockets } = this;
    return this.hasPower && sockets.some((socket, i) => common[SIMR] & (1 << i) && socket.hasEvents);
  }

  ip(): number {
    return this.common.readUInt32BE(SIPR);
  }

  mac(): string {
    return this.common.toString("hex", SHAR, SHAR + 6);
  }

  answers(ip: number): boolean {
    return this.isOnline() && ip !== 0 && ip === this.ip();
  }

  take(packet: Packet): void {
    if (!this.isOnline() || !(this.answers(packet.toIp) || this.isBroadcast(packet.toIp))) return;
    this.sockets.find((socket) => socket.listensOn(packet.toPort))?.take(packet);
  }

  /** As when it sees an ARP request that comes from its own address. */
  seeConflict(): void {
    this.common[IR] |= IR_CONFLICT;
  }

  private isOnline(): boolean {
    return this.hasPower && this.hasCable;
  }

  private isBroadcast(ip: number): boolean {
    return ip === BROADCAST_IP || ip === (this.ip() | ~this.common.readUInt32BE(SUBR)) >>> 0;
  }

  private advance(): void {
    for (const socket of this.sockets) socket.advance();
  }

  private read(block: number, address: number): number {
    if (block === 0 && address === PHYCFGR) return PHY_DEFAULT | (this.hasCable ? PHY_LINKED : 0);
    if (block === 0) return this.common[address] ?? 0;
    const socket = this.sockets[block >> 2];
    if ((block & 3) === 1) return socket.readRegister(address);
    if ((block & 3) === 0) this.faults.push(`read of reserved block ${block}`);
    return socket.readBuffer((block & 3) === 2 ? "tx" : "rx", address);
  }

  private write(block: number, address: number, value: number): void {
    if (block === 0) return this.writeCommon(address, value);
    const socket = this.sockets[block >> 2];
    if ((block & 3) === 2) return socket.writeTx(address, value);
    if ((block & 3) !== 1) return void this.faults.push(`write to block ${block}`);
    socket.writeRegister(address, value);
  }

  private checkMemory(address: number): void {
    if (address >> 1 !== BUFFER_SIZES >> 1) return;
    const total = (size: "rxBytes" | "txBytes"): number => this.sockets.reduce((sum, each) => sum + each[size], 0);
    if (Math.max(total("rxBytes"), total("txBytes")) > MEMORY_BYTES) this.faults.push("buffers over 16 KB");
  }

  private writeCommon(address: number, value: number): void {
    if (address === MR && value & MR_RST) this.reset();
    else if (address === IR) this.common[IR] &= ~value;
    else if (address >= PHYCFGR) this.faults.push(`write to common register ${address}`);
    else this.common[address] = value;
  }

  private socketHost(): SocketHost {
    const isOnSubnet = (ip: number): boolean => ((ip ^ this.ip()) & this.common.readUInt32BE(SUBR)) === 0;
    return {
      nowMs: this.nowMs,
      hasCable: () => this.hasCable,
      isBroadcast: (ip) => this.isBroadcast(ip),
      arp: (ip) =>
        this.hasCable ? this.lan.arp(this, isOnSubnet(ip) ? ip : this.common.readUInt32BE(GAR)) : undefined,
      retry: () => ({ everyMs: this.common.readUInt16BE(RTR) / 10, count: this.common[RCR] }),
      transmit: (packet) => this.lan.send(this, { ...packet, fromIp: this.ip() }),
      fault: (what) => this.faults.push(what),
    };
  }
}
