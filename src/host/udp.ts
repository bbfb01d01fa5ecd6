import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";
import type { Address } from "../protocol/base/platform.js";
import { type Endpoint, formatEndpoint, fromAddress, toAddress } from "../base/address.js";
import { messageOf, OperationError } from "../base/errors.js";

const LISTEN_ADVICE: Record<string, string> = {
  EADDRINUSE: "another program uses that port. Stop it, or choose another port",
  EADDRNOTAVAIL: "this machine has no such address. Use one of its own, or 0.0.0.0",
  EACCES: "this user may not use that port. Choose one above 1023",
  ENOTFOUND: "that name is unknown. Use an address of this machine, or 0.0.0.0",
};

export function listenFailure(protocol: string, endpoint: Endpoint, error: unknown): OperationError {
  const advice = LISTEN_ADVICE[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
  return new OperationError(`Cannot listen for ${protocol} on ${formatEndpoint(endpoint)}: ${advice}`);
}

/** A host's link: one UDP socket. */
export class UdpLink {
  private unsent = 0;
  private onDrained?: () => void;
  private closed?: Promise<void>;

  private constructor(private readonly socket: Socket) {}

  static async open(endpoint: Endpoint): Promise<UdpLink> {
    const socket = createSocket("udp4");
    try {
      const listening = once(socket, "listening");
      socket.bind(endpoint.port, endpoint.host);
      await listening;
    } catch (error) {
      socket.close();
      throw listenFailure("UDP", endpoint, error);
    }
    socket.setBroadcast(true);
    // To the protocol, an unreachable network is loss like any other.
    socket.on("error", () => undefined);
    return new UdpLink(socket);
  }

  get endpoint(): Endpoint {
    const { address, port } = this.socket.address();
    return { host: address, port };
  }

  onDatagram(listener: (from: Address, datagram: Uint8Array) => void): void {
    this.socket.on("message", (datagram, from) => listener(toAddress(from.address, from.port), datagram));
  }

  send(to: Address, datagram: Uint8Array): void {
    const { host, port } = fromAddress(to);
    // A datagram can come from port 0, but Node throws at an answer to it.
    if (port === 0 || this.onDrained) return;
    this.unsent++;
    this.socket.send(datagram, port, host, () => {
      if (--this.unsent === 0) this.onDrained?.();
    });
  }

  /** What was sent before this call still leaves. */
  close(): Promise<void> {
    return (this.closed ??= new Promise<void>((resolve) => {
      this.onDrained = () => this.socket.close(resolve);
      if (this.unsent === 0) this.onDrained();
    }));
  }
}
