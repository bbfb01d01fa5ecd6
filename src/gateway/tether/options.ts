import type { Socket } from "node:net";
import type { Address } from "../../protocol/base/platform.js";

/** A connection that was turned away. */
export interface TetherRefusal {
  reason: "wrong-key" | "duplicate-name" | "full" | "version" | "malformed" | "slow";
  ip: string;
  /** The `idOf` the name that it gave, or 0. Unless `name` is set too, nothing proves it. */
  deviceId: number;
  name?: string;
  /** With `duplicate-name`: where the board that has the name is. */
  otherIp?: string;
}

export interface TetheredBoard {
  name: string;
  ip: string;
  /** Where the gateway's own member reaches it. */
  address: Address;
  /** False for a short while after its connection ends, in which it keeps its address and port. */
  connected: boolean;
  /** Connections since it first came. */
  connections: number;
  /** Datagrams that it was too slow to take. */
  overflowed: number;
  /** Datagrams between it and an address outside the fleet, which were not forwarded. */
  blocked: number;
}

export interface TetherOptions {
  /** The fleet's key, and during a key change a second one. */
  keys: Uint8Array[];
  /** The fleet's shortest interval. It sets how soon a silent connection counts as dead. */
  intervalMs: number;
  /** The UDP port of the gateway's own member. */
  memberPort: number;
  /** A board's datagram for the gateway's own member, if it has one. */
  toMember?(from: Address, datagram: Uint8Array): void;
  /** The address in 0.0.0.0/8 for all that is local to this run of the gateway. By default, a random one. */
  localIp?: number;
  /** The addresses of that member's synapses. Boards exchange UDP with these and with nothing else. */
  fleetAddresses(): Address[];
  /** A board that is to have no tether for now. */
  isShunned?(name: string): boolean;
  /** Offered each connection with its first bytes. True means that it is no tether, and has been taken. */
  takeOther?(socket: Socket, first: Buffer): boolean;
  onRefused?(refusal: TetherRefusal): void;
  /** A board connected or lost its connection. */
  onBoard?(board: TetheredBoard): void;
}
