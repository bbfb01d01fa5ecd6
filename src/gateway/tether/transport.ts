import type { Address } from "../../protocol/base/platform.js";

/** One TCP connection, as the hub sees it. Neither call leads back into the hub before it returns. */
export interface Stream {
  /** The IPv4 addresses of the board's end and of ours. */
  readonly remoteIp: string;
  readonly localIp: string;
  write(bytes: Uint8Array): void;
  /** What was written before may still leave. */
  close(): void;
}

/** What the owner of a stream tells the hub. */
export interface StreamListener {
  data(segment: Uint8Array): void;
  closed(): void;
}

/** A board's own UDP port at the gateway. */
export interface Port {
  send(to: Address, datagram: Uint8Array): void;
  close(): void;
}

/** The hub's clock and sockets. */
export interface Transport {
  nowMs(): number;
  openPort(receive: (from: Address, datagram: Uint8Array) => void, board: string): Port;
  /** Passes a datagram from one board to another, or not. `undefined` is the gateway's member. By default, all pass. */
  relay?(from: string | undefined, to: string | undefined, datagram: Uint8Array, pass: () => void): void;
  /** Boards are told only of those that they reach. By default, all do. */
  reaches?(board: string, other: string): boolean;
}
