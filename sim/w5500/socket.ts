import { BROADCAST_MAC, type Packet } from "./lan.js";

// The socket register block, by the W5500 datasheet's names. The driver's own constants are not used, on purpose.
const MR = 0x00;
const CR = 0x01;
const IR = 0x02;
const SR = 0x03;
const PORT = 0x04;
const DHAR = 0x06;
const DIPR = 0x0c;
const DPORT = 0x10;
const RXBUF_SIZE = 0x1e;
const TXBUF_SIZE = 0x1f;
const TX_FSR = 0x20;
const TX_RD = 0x22;
const TX_WR = 0x24;
const RX_RSR = 0x26;
const RX_RD = 0x28;
const RX_WR = 0x2a;
const READ_ONLY = new Set([SR, ...[TX_FSR, TX_RD, RX_RSR, RX_WR].flatMap((address) => [address, address + 1])]);

const COMMANDS = { open: 0x01, close: 0x10, send: 0x20, sendMac: 0x21, recv: 0x40 };
const EVENTS = { recv: 0x04, timeout: 0x08, sendOk: 0x10 };
const MODE_UDP = 0x02;
const SOCK_CLOSED = 0x00;
const SOCK_UDP = 0x22;
/** The datasheet gives no time for accepting a command. */
const COMMAND_MS = 0.05;
const FIRST_POINTER = 0xff70;
const UDP_BYTES_MAX = 1472;

/** What a socket needs from the rest of the chip. */
export interface SocketHost {
  nowMs(): number;
  hasCable(): boolean;
  isBroadcast(ip: number): boolean;
  /** One ARP request for the next hop to `ip`. */
  arp(ip: number): string | undefined;
  /** RTR in milliseconds, and RCR. */
  retry(): { everyMs: number; count: number };
  transmit(packet: Omit<Packet, "fromIp">): void;
  fault(what: string): void;
}

/** One of the chip's eight sockets, in UDP mode. Where the datasheet is silent, it takes the less forgiving course. */
export class ChipSocket {
  readonly registers = Buffer.alloc(0x30);
  private readonly txMemory = Buffer.alloc(16 * 1024);
  private readonly rxMemory = Buffer.alloc(16 * 1024);
  private sending?: { mac?: string; sinceMs: number; requests: number };
  private commandAtMs = 0;
  /** RX_RD as of the last RECV command. */
  private rxFreedTo = 0;
  /** RX_RSR before the last arrival, until it is next read. */
  private sizeBefore?: number;

  constructor(private readonly chip: SocketHost) {
    this.registers.fill(0xff, DHAR, DHAR + 6);
    this.registers[RXBUF_SIZE] = this.registers[TXBUF_SIZE] = 2;
  }

  get txBytes(): number {
    return this.registers[TXBUF_SIZE] * 1024;
  }

  get rxBytes(): number {
    return this.registers[RXBUF_SIZE] * 1024;
  }

  /** Its interrupt mask is as after a reset, and lets every event through. */
  get hasEvents(): boolean {
    return this.registers[IR] !== 0;
  }

  listensOn(port: number): boolean {
    return this.registers[SR] === SOCK_UDP && this.word(PORT) === port;
  }

  readRegister(address: number): number {
    if (address === RX_RSR) return this.tornSizeHigh();
    if (address === RX_RSR + 1) return this.received() & 255;
    if (address >> 1 === TX_FSR >> 1) this.setWord(TX_FSR, this.txBytes - this.unsent());
    return this.registers[address] ?? 0;
  }

  writeRegister(address: number, value: number): void {
    if (address === CR) this.command(value);
    else if (address === IR) this.registers[IR] &= ~value;
    else if (READ_ONLY.has(address)) this.chip.fault(`write to read-only socket register ${address}`);
    else if (this.sending && address >= DHAR && address < DPORT + 2) this.chip.fault("new destination during a send");
    else this.registers[address] = value;
  }

  readBuffer(kind: "tx" | "rx", address: number): number {
    return kind === "tx" ? this.txMemory[address % this.txBytes] : this.rxMemory[address % this.rxBytes];
  }

  writeTx(address: number, value: number): void {
    this.txMemory[address % this.txBytes] = value;
  }

  /** Stores a datagram behind its 8-byte header, or loses it if the buffer has no room. */
  take({ fromIp, fromPort, payload }: Packet): void {
    if (payload.length > UDP_BYTES_MAX || this.received() + 8 + payload.length > this.rxBytes) return;
    const header = Buffer.alloc(8);
    header.writeUInt32BE(fromIp, 0);
    header.writeUInt16BE(fromPort, 4);
    header.writeUInt16BE(payload.length, 6);
    this.sizeBefore = this.received();
    const from = this.word(RX_WR);
    Buffer.concat([header, payload]).forEach((byte, i) => (this.rxMemory[(from + i) % this.rxBytes] = byte));
    this.setWord(RX_WR, from + 8 + payload.length);
    this.registers[IR] |= EVENTS.recv;
  }

  /** Carries a command and a send forward to the present. */
  advance(): void {
    if (this.registers[CR] !== 0 && this.chip.nowMs() >= this.commandAtMs + COMMAND_MS) this.registers[CR] = 0;
    const send = this.sending;
    if (!send) return;
    const { everyMs, count } = this.chip.retry();
    const periods = (this.chip.nowMs() - send.sinceMs) / everyMs;
    // An answer takes time: none is there in the instant of the first request.
    for (; !send.mac && send.requests < periods && send.requests <= count; send.requests++)
      send.mac = this.chip.arp(this.registers.readUInt32BE(DIPR));
    if (send.mac && this.chip.hasCable()) this.finishSend(send.mac);
    else if (!send.mac && periods >= count + 1) {
      // TX_RD stays, so the unsent bytes lead the next datagram.
      this.sending = undefined;
      this.registers[IR] |= EVENTS.timeout;
    }
  }

  private command(code: number): void {
    // 0 is no command, and lets a frame pass over this register.
    if (code === 0) return;
    if (this.registers[CR] !== 0) this.chip.fault("a command before the last was accepted");
    this.registers[CR] = code;
    this.commandAtMs = this.chip.nowMs();
    if (code === COMMANDS.open) this.open();
    else if (code === COMMANDS.close) this.close();
    else if (code === COMMANDS.send || code === COMMANDS.sendMac) this.send(code === COMMANDS.sendMac);
    else if (code === COMMANDS.recv) this.free();
    else this.chip.fault(`command ${code} is not modelled`);
  }

  private open(): void {
    if ((this.registers[MR] & 0x0f) !== MODE_UDP) return this.close();
    this.registers[SR] = SOCK_UDP;
    // The datasheet does not say where the pointers start.
    for (const pointer of [TX_RD, TX_WR, RX_RD, RX_WR]) this.setWord(pointer, FIRST_POINTER);
    this.rxFreedTo = FIRST_POINTER;
    this.sending = this.sizeBefore = undefined;
  }

  private close(): void {
    this.registers[SR] = SOCK_CLOSED;
    this.sending = undefined;
  }

  private send(hasMac: boolean): void {
    if (this.registers[SR] !== SOCK_UDP) return;
    if (this.sending) return this.chip.fault("a send during a send");
    if (this.unsent() > Math.min(this.txBytes, UDP_BYTES_MAX))
      return this.chip.fault(`a send of ${this.unsent()} bytes`);
    const broadcast = this.chip.isBroadcast(this.registers.readUInt32BE(DIPR)) ? BROADCAST_MAC : undefined;
    const mac = hasMac ? this.registers.toString("hex", DHAR, DHAR + 6) : broadcast;
    this.sending = { mac, sinceMs: this.chip.nowMs(), requests: 0 };
  }

  private finishSend(toMac: string): void {
    const from = this.word(TX_RD);
    const payload = Buffer.alloc(this.unsent()).map((_, i) => this.readBuffer("tx", from + i)) as Buffer;
    this.sending = undefined;
    this.setWord(TX_RD, this.word(TX_WR));
    this.registers.write(toMac, DHAR, "hex");
    this.registers[IR] |= EVENTS.sendOk;
    const toIp = this.registers.readUInt32BE(DIPR);
    this.chip.transmit({ toMac, fromPort: this.word(PORT), toIp, toPort: this.word(DPORT), payload });
  }

  private free(): void {
    if (this.registers[SR] !== SOCK_UDP) return;
    if (((this.word(RX_RD) - this.rxFreedTo) & 0xffff) > this.received()) this.chip.fault("RX_RD is past RX_WR");
    this.rxFreedTo = this.word(RX_RD);
    this.sizeBefore = undefined;
  }

  /** As if every datagram arrived between the two bytes of a reading, which the datasheet warns can happen. */
  private tornSizeHigh(): number {
    const size = this.sizeBefore ?? this.received();
    this.sizeBefore = undefined;
    // Its event then comes at that moment too.
    if (size >> 8 !== this.received() >> 8) this.registers[IR] |= EVENTS.recv;
    return size >> 8;
  }

  private received(): number {
    return (this.word(RX_WR) - this.rxFreedTo) & 0xffff;
  }

  private unsent(): number {
    return (this.word(TX_WR) - this.word(TX_RD)) & 0xffff;
  }

  private word(address: number): number {
    return this.registers.readUInt16BE(address);
  }

  private setWord(address: number, value: number): void {
    this.registers.writeUInt16BE(value & 0xffff, address);
  }
}
