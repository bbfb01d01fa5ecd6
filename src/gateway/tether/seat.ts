import { hostPrimitives } from "../../host/cryptography.js";
import type { Bytes } from "../../protocol/base/bytes.js";
import type { Address } from "../../protocol/base/platform.js";
import { addressedRecord, newRecord } from "../../protocol/tether/channel.js";
import { ADDRESS_BYTES, DEAD_BEATS, Kind, RECORD_HEADER_BYTES, writeAddress } from "../../protocol/tether/wire.js";
import { Backlog } from "./backlog.js";
import type { Applicant } from "./lobby.js";
import type { TetheredBoard } from "./options.js";
import { Session } from "./session.js";
import type { Port } from "./transport.js";

/** How long a seat outlives its connection. It covers a reconnection, and a crashed program's restart. */
const LINGER_MS = 15_000;

export interface SeatListener {
  nowMs(): number;
  datagram(from: Seat, to: Address, datagram: Bytes): void;
  changed(seat: Seat): void;
}

/** A board's place at the gateway. Its address, port and backlog outlast a connection, so its synapses do too. */
export class Seat {
  session?: Session;
  blocked = 0;
  private ip = "";
  private connections = 0;
  private leftAtMs = 0;
  private neighbours: Address[] = [];
  private areNeighboursTold = false;
  private readonly backlog = new Backlog();

  constructor(
    readonly name: string,
    readonly address: Address,
    readonly port: Port,
    private readonly beatMs: number,
    private readonly listener: SeatListener,
  ) {}

  /** Gives the seat to this connection, in place of any other. */
  connect(board: Applicant): void {
    this.session?.end();
    this.ip = board.connection.stream.remoteIp;
    this.connections++;
    this.areNeighboursTold = false;
    this.session = new Session(board, this.beatMs, {
      nowMs: this.listener.nowMs,
      datagram: (to, datagram) => this.listener.datagram(this, to, datagram),
      credited: () => this.flush(),
      ended: () => {
        this.session = undefined;
        this.leftAtMs = this.listener.nowMs();
        this.listener.changed(this);
      },
    });
    this.listener.changed(this);
  }

  deliver(from: Address, datagram: Bytes): void {
    this.backlog.add(from, addressedRecord(hostPrimitives, Kind.Datagram, from, datagram), this.listener.nowMs());
    this.flush();
  }

  tell(neighbours: Address[]): void {
    if (neighbours.join() !== this.neighbours.join()) this.areNeighboursTold = false;
    this.neighbours = neighbours;
    this.flush();
  }

  /** False once the seat has been empty for long enough to be given up. */
  poll(nowMs: number): boolean {
    this.backlog.dropBefore(nowMs - DEAD_BEATS * this.beatMs);
    this.session?.poll(nowMs);
    return this.session !== undefined || nowMs - this.leftAtMs < LINGER_MS;
  }

  describe(): TetheredBoard {
    const { name, ip, address, connections, blocked } = this;
    return { name, ip, address, connected: !!this.session, connections, overflowed: this.backlog.lost, blocked };
  }

  private flush(): void {
    if (!this.session) return;
    this.areNeighboursTold ||= this.session.offer(neighboursRecord(this.neighbours));
    for (let record = this.backlog.peek(); record && this.session.offer(record); record = this.backlog.peek())
      this.backlog.shift();
  }
}

function neighboursRecord(neighbours: Address[]): Bytes {
  const record = newRecord(hostPrimitives, Kind.Neighbours, neighbours.length * ADDRESS_BYTES);
  neighbours.forEach((address, i) => writeAddress(record, RECORD_HEADER_BYTES + i * ADDRESS_BYTES, address));
  return record;
}
