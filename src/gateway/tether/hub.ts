import { randomInt } from "node:crypto";
import { toAddress } from "../../base/address.js";
import { asUint8Array, HostBytes } from "../../host/bytes.js";
import type { Bytes } from "../../protocol/base/bytes.js";
import { DATAGRAM_BYTES_MAX } from "../../protocol/base/limits.js";
import type { Address } from "../../protocol/base/platform.js";
import { beatOf } from "../../protocol/tether/admission.js";
import { Connection } from "./connection.js";
import { type Applicant, Lobby, type Visitor } from "./lobby.js";
import { neighboursOf } from "./neighbours.js";
import type { TetheredBoard, TetherOptions } from "./options.js";
import { Seat } from "./seat.js";
import type { Stream, StreamListener, Transport } from "./transport.js";

/** Two full subscriptions. Each board takes two of the process's descriptors. */
export const BOARDS_MAX = 128;
/** How often the hub wants `poll`. */
export const POLL_MS = 100;
/** How long a board has to answer a ping before a newcomer with its name is taken for its reboot. */
const RIVAL_WAIT_MS = 1500;
/** An address stays part of the fleet this long after the member's synapse to it ends, as synapses come and go. */
const OUTSIDER_MS = 60_000;
/** Addresses in 0.0.0.0/8 are never a real peer's. Each run of a gateway takes one of them for all that is local. */
const LOCAL_IPS = 2 ** 24;

/** The tether server without its sockets: it seats boards, and routes their datagrams within the fleet. */
export class TetherHub {
  /** The gateway's own member, as its boards see it. It is port 0, and the boards have the other ports. */
  private readonly memberAddress: Address;
  private readonly seats = new Map<Address, Seat>();
  private readonly lastSeenMs = new Map<Address, number>();
  /** When the ping went out that will settle each contested name. */
  private readonly contestedAtMs = new WeakMap<Visitor, number>();
  private readonly lobby: Lobby;
  private keys: HostBytes[];
  private lastAddress: Address;

  constructor(
    private readonly options: TetherOptions,
    private readonly transport: Transport,
  ) {
    this.lastAddress = this.memberAddress = (options.localIp ?? randomInt(1, LOCAL_IPS)) * 65536;
    this.keys = options.keys.map(HostBytes.copyOf);
    this.lobby = new Lobby({
      keys: () => this.keys,
      proved: (visitor, applicant) => this.consider(visitor, applicant),
      refused: (refusal) => options.onRefused?.(refusal),
    });
  }

  accept(stream: Stream): StreamListener {
    const connection = new Connection(stream);
    this.lobby.enter(connection, this.transport.nowMs());
    return connection;
  }

  /** Takes a datagram from the gateway's member. False means that `to` is not local, so it is for the member's socket. */
  send(to: Address, datagram: Uint8Array): boolean {
    if (!isLocal(to)) return false;
    const seat = this.seats.get(to);
    if (seat) this.relay(undefined, seat, datagram, () => this.deliver(to, this.memberAddress, datagram));
    return true;
  }

  /** Ends the connections that were admitted under any other key. Their boards come back at once if they can. */
  setKeys(keys: Uint8Array[]): void {
    this.keys = keys.map(HostBytes.copyOf);
    const isStale = (board?: Applicant): boolean =>
      board !== undefined && !this.keys.some((key) => Buffer.compare(key, asUint8Array(board.fleetKey)) === 0);
    for (const { session } of this.seats.values()) if (isStale(session?.board)) session?.end();
    for (const visitor of this.lobby.visitors) if (isStale(visitor.applicant)) this.lobby.refuse(visitor, "wrong-key");
  }

  boards(): TetheredBoard[] {
    return [...this.seats.values()].map((seat) => seat.describe());
  }

  poll(): void {
    const nowMs = this.transport.nowMs();
    const seatCount = this.seats.size;
    for (const seat of this.seats.values()) if (this.options.isShunned?.(seat.name)) seat.session?.end();
    for (const seat of this.seats.values()) if (!seat.poll(nowMs)) this.vacate(seat);
    for (const visitor of this.lobby.visitors) if (visitor.applicant) this.consider(visitor, visitor.applicant);
    this.lobby.poll(nowMs);
    if (this.learnOutsiders(nowMs) || this.seats.size !== seatCount) this.tellNeighbours();
  }

  close(): void {
    for (const visitor of this.lobby.visitors) visitor.connection.close();
    this.lobby.visitors.clear();
    for (const seat of this.seats.values()) this.vacate(seat);
  }

  /** Seats a board, refuses it, or leaves it waiting while another board with its name is asked whether it lives. */
  private consider(visitor: Visitor, board: Applicant): void {
    const nowMs = this.transport.nowMs();
    const seat = [...this.seats.values()].find(({ name }) => name === board.name);
    const rival = seat?.session;
    if (rival && rival.board.boot !== board.boot) {
      const askedAtMs = this.contestedAtMs.get(visitor) ?? nowMs;
      this.contestedAtMs.set(visitor, askedAtMs);
      if (rival.heardAtMs > askedAtMs)
        return this.lobby.refuse(visitor, "duplicate-name", rival.board.connection.stream.remoteIp);
      if (nowMs - askedAtMs < RIVAL_WAIT_MS) return rival.ping(nowMs);
    }
    if (!seat && !this.makeRoom()) return this.lobby.refuse(visitor, "full");
    this.lobby.release(visitor);
    (seat ?? this.newSeat(board.name)).connect(board);
    this.tellNeighbours();
  }

  private makeRoom(): boolean {
    if (this.seats.size < BOARDS_MAX) return true;
    const empty = [...this.seats.values()].find((seat) => !seat.session);
    if (empty) this.vacate(empty);
    return empty !== undefined;
  }

  private newSeat(name: string): Seat {
    do this.lastAddress = this.memberAddress + ((this.lastAddress - this.memberAddress) % 65535) + 1;
    while (this.seats.has(this.lastAddress));
    const port = this.transport.openPort((from, datagram) => {
      if (this.lastSeenMs.has(from)) this.deliver(seat.address, from, datagram);
      else seat.blocked++;
    }, name);
    const seat: Seat = new Seat(name, this.lastAddress, port, beatOf(this.options.intervalMs), {
      nowMs: () => this.transport.nowMs(),
      datagram: (from, to, datagram) => this.forward(from, to, datagram),
      changed: () => this.options.onBoard?.(seat.describe()),
    });
    this.seats.set(seat.address, seat);
    return seat;
  }

  private vacate(seat: Seat): void {
    seat.session?.end();
    seat.port.close();
    this.seats.delete(seat.address);
  }

  private deliver(to: Address, from: Address, datagram: Uint8Array): void {
    if (datagram.length === 0 || datagram.length > DATAGRAM_BYTES_MAX) return;
    this.seats.get(to)?.deliver(from, HostBytes.copyOf(datagram));
  }

  private forward(from: Seat, to: Address, datagram: Bytes): void {
    const bytes = asUint8Array(datagram);
    const seat = this.seats.get(to);
    if (to === this.memberAddress || this.isMembersSocket(from, to))
      this.relay(from, undefined, bytes, () => this.options.toMember?.(from.address, bytes));
    else if (seat) this.relay(from, seat, bytes, () => this.deliver(to, from.address, bytes));
    else if (this.lastSeenMs.has(to)) from.port.send(to, bytes);
    else if (!isLocal(to)) from.blocked++;
  }

  private relay(from: Seat | undefined, to: Seat | undefined, datagram: Uint8Array, pass: () => void): void {
    if (this.transport.relay) this.transport.relay(from?.name, to?.name, datagram, pass);
    else pass();
  }

  /** A board that failed over to this gateway may know its member by the address that the other gateway saw. */
  private isMembersSocket(seat: Seat, address: Address): boolean {
    const { memberPort } = this.options;
    if (address % 65536 !== memberPort || !seat.session) return false;
    return address === toAddress(seat.session.board.connection.stream.localIp, memberPort);
  }

  /** True if the fleet beyond this gateway changed. */
  private learnOutsiders(nowMs: number): boolean {
    let hasChanged = false;
    for (const address of this.options.fleetAddresses()) {
      if (isLocal(address)) continue;
      hasChanged ||= !this.lastSeenMs.has(address);
      this.lastSeenMs.set(address, nowMs);
    }
    for (const [address, seenMs] of this.lastSeenMs)
      if (nowMs - seenMs >= OUTSIDER_MS) hasChanged = this.lastSeenMs.delete(address);
    return hasChanged;
  }

  /** It does so by itself when boards or outsiders come and go. */
  tellNeighbours(): void {
    const seats = [...this.seats.values()];
    const outsiders = [...this.lastSeenMs.keys()];
    for (const seat of seats) {
      const reached = seats.filter(
        (other) => other === seat || (this.transport.reaches?.(seat.name, other.name) ?? true),
      );
      const boards = reached.map(({ address }) => address);
      const told = neighboursOf(reached.indexOf(seat), boards, this.memberAddress, outsiders);
      seat.tell(told.filter((address) => address !== this.memberAddress || this.options.toMember));
    }
  }
}

/** True for the address of a tethered board or of a gateway's member as its boards see it. No socket reaches these. */
function isLocal(address: Address): boolean {
  return address < LOCAL_IPS * 65536;
}
