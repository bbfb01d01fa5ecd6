import { connect } from "node:net";
import { HostBytes } from "../../../src/host/bytes.js";
import { hostPrimitives } from "../../../src/host/cryptography.js";
import { addressedRecord } from "../../../src/protocol/tether/channel.js";
import { TetherClient } from "../../../sim/bench/tether-client.js";
import { Kind, readAddress } from "../../../src/protocol/tether/wire.js";
import { KEY } from "./world.js";

/** The boards' own tether client, run on Node. Set `write` to connect it to something. */
export class NodeBoard {
  received = [];
  neighbours = [];
  isClosed = false;

  constructor(name, nowMs, { keys = [KEY], boot = 1 } = {}) {
    this.nowMs = nowMs;
    const claim = { name: hostPrimitives.encode(name), boot };
    this.client = new TetherClient(hostPrimitives, claim, keys.map(HostBytes.copyOf), nowMs());
  }

  data(segment) {
    this.client.reader.push(HostBytes.copyOf(segment));
    for (let record; (record = this.client.next(this.nowMs()));) {
      if (record[0] === Kind.Datagram && record.length > 9) this.onDatagram(readAddress(record, 3), record.slice(9));
      if (record[0] === Kind.Neighbours)
        this.onNeighbours(Array.from({ length: (record.length - 3) / 6 }, (_, i) => readAddress(record, 3 + 6 * i)));
    }
    this.flush();
  }

  onDatagram(from, datagram) {
    this.received.push({ from, text: datagram.toString() });
  }

  onNeighbours(addresses) {
    this.neighbours = addresses;
  }

  closed() {
    this.isClosed = true;
  }

  send(to, datagram) {
    this.client.send(addressedRecord(hostPrimitives, Kind.Datagram, to, HostBytes.copyOf(Buffer.from(datagram))));
    this.flush();
  }

  flush() {
    this.client.poll(this.nowMs());
    const output = this.client.output;
    this.client.output = undefined;
    if (output) this.write(Buffer.from(output));
  }
}

/** Connects one to a `VirtualGateway`, and keeps all that it writes. */
export function virtualBoard(gateway, name, options = {}) {
  const board = new NodeBoard(name, () => gateway.world.nowMs, options);
  board.end = gateway.connect(board, options.ip);
  board.written = [];
  board.write = (bytes) => {
    board.written.push(bytes);
    board.end.write(bytes);
  };
  board.flush();
  return board;
}

/** Connects one to a port on loopback. */
export function loopbackBoard(port, name, options) {
  const board = new NodeBoard(name, () => performance.now(), options);
  board.socket = connect({ host: "127.0.0.1", port, noDelay: true });
  board.socket.on("data", (segment) => board.data(segment));
  board.socket.on("close", () => board.closed());
  board.socket.on("error", () => undefined);
  board.write = (bytes) => board.socket.write(bytes);
  board.flush();
  return board;
}
