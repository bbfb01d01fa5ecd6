import "./bytes.js";
import type { Address, Platform } from "../src/protocol/base/platform.js";

/** What a link may ask of the board that it serves. */
export interface LinkHost {
  readonly name: string;
  /** For its cryptography. */
  readonly platform: Platform;
  /** The fleet keys that the board accepts at present, the primary one first. */
  keys(): Buffer[];
  /** Runs the protocol on one datagram, then yields. A link takes in no other until this returns. */
  receive(from: Address, datagram: Buffer): Promise<void>;
  /** An address to try for a synapse. A broadcast address works too. */
  addNeighbour(address: Address): void;
  removeNeighbour(address: Address): void;
  /** The link came up, or the board has a new address. */
  linkChanged(): void;
  /** Logs a fault and keeps it as the board's last error. */
  reportError(text: string): void;
}

/** Whatever moves datagrams for a board. */
export interface Link {
  /** Returns at once, never throws, and may lose the datagram. What it queues, it bounds. */
  send(to: Address, datagram: Buffer): void;
  /** True while it holds so much on the heap that replies should wait a moment. */
  isBusy?(): boolean;
  /** Signal strength in dBm, or NaN where there is none. */
  signal(): number;
}

/**
 * Makes a link from the `link` part of a board's provision. It returns at once and connects in a fiber of its own,
 * which lets no exception escape and waits with `sleep` and `pause` from clock.ts.
 */
export type LinkStarter<Settings = never> = (host: LinkHost, settings: Settings) => Link;
