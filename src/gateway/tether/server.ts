import { createSocket } from "node:dgram";
import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { type Endpoint, fromAddress, toAddress } from "../../base/address.js";
import { listenFailure } from "../../host/udp.js";
import type { Address } from "../../protocol/base/platform.js";
import { POLL_MS, TetherHub } from "./hub.js";
import type { TetheredBoard, TetherOptions } from "./options.js";
import type { Port, Stream } from "./transport.js";

export type { TetheredBoard, TetherOptions, TetherRefusal } from "./options.js";

/** Far more than a window. Only a board that returns credit for what it has not read gets here. */
const UNSENT_BYTES_MAX = 64 * 1024;

/** Lets Wi-Fi boards reach the fleet: TCP in, and for each board a UDP port out. */
export class TetherServer {
  private readonly timer: NodeJS.Timeout;

  private constructor(
    private readonly server: Server,
    private readonly hub: TetherHub,
    { takeOther }: TetherOptions,
  ) {
    server.on("connection", (socket) => serve(hub, socket, takeOther));
    // A failed accept, as when descriptors run out, costs that one board a retry.
    server.on("error", () => undefined);
    // Timers run before sockets are read. After a stall, read first, or every board would look silent.
    this.timer = setInterval(() => setImmediate(() => hub.poll()), POLL_MS);
  }

  /** Boards' UDP ports are opened on the same host address. It throws an `OperationError` if it cannot listen. */
  static async open(endpoint: Endpoint, options: TetherOptions): Promise<TetherServer> {
    const server = createServer({ noDelay: true });
    try {
      await once(server.listen(endpoint.port, endpoint.host), "listening");
    } catch (error) {
      throw listenFailure("tethers", endpoint, error);
    }
    const hub = new TetherHub(options, {
      nowMs: () => performance.now(),
      openPort: (receive) => openPort(endpoint.host, receive),
    });
    return new TetherServer(server, hub, options);
  }

  get endpoint(): Endpoint {
    const { address, port } = this.server.address() as AddressInfo;
    return { host: address, port };
  }

  /** Offer it each datagram of the gateway's member first. False means that it is for the member's own socket. */
  send(to: Address, datagram: Uint8Array): boolean {
    return this.hub.send(to, datagram);
  }

  setKeys(keys: Uint8Array[]): void {
    this.hub.setKeys(keys);
  }

  boards(): TetheredBoard[] {
    return this.hub.boards();
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.hub.close();
    await closed;
  }
}

function serve(hub: TetherHub, socket: Socket, takeOther: TetherOptions["takeOther"]): void {
  const listener = hub.accept(streamOf(socket));
  socket.once("data", (first) => {
    if (takeOther?.(socket, first)) return listener.closed();
    socket.on("data", (segment) => listener.data(segment));
    listener.data(first);
  });
  socket.on("close", () => listener.closed());
  socket.on("error", () => undefined);
}

function streamOf(socket: Socket): Stream {
  return {
    remoteIp: socket.remoteAddress ?? "",
    localIp: socket.localAddress ?? "",
    write(bytes) {
      if (socket.writableLength > UNSENT_BYTES_MAX) return void socket.destroy();
      if (!socket.writableCorked) {
        // All that one turn of the event loop has for a board goes in one segment.
        socket.cork();
        process.nextTick(() => socket.uncork());
      }
      socket.write(bytes);
    },
    close() {
      // Waiting for the other end would let a stranger hold the descriptor. The kernel still sends what it has.
      socket.uncork();
      socket.destroy();
    },
  };
}

function openPort(host: string, receive: (from: Address, datagram: Uint8Array) => void): Port {
  const socket = createSocket("udp4");
  // To the protocol, an unreachable network is loss like any other.
  socket.on("error", () => undefined);
  socket.on("message", (datagram, from) => receive(toAddress(from.address, from.port), datagram));
  socket.bind(0, host);
  return {
    send(to, datagram) {
      const { host, port } = fromAddress(to);
      if (port !== 0) socket.send(datagram, port, host);
    },
    close: () => socket.close(),
  };
}
