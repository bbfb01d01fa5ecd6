import { fromAddress } from "../../src/base/address.js";
import { POLL_MS, TetherHub } from "../../src/gateway/tether/hub.js";
import type { Port, Transport } from "../../src/gateway/tether/transport.js";
import type { Address } from "../../src/protocol/base/platform.js";
import type { Command } from "../command.js";
import type { Board, Program } from "../engine.js";
import type { NodeProgram } from "../node/engine.js";
import type { SimulatedBoard } from "../world/board.js";
import type { Network } from "../world/network.js";
import type { TcpEnd } from "./tcp.js";

/** What a gateway is plugged into. Devices are known by their place. */
export interface GatewaySite {
  network: Network;
  intervalMs: number;
  placeOf(name: string): number;
  /** Where the rest of the fleet is, for a gateway that has no member to tell it. */
  udpAddresses(): Address[];
  /** What comes to that device's address goes to `take` from now on. */
  divert(place: number, take: (from: Address, datagram: Uint8Array) => void): void;
}

type Divert = (to: Address, datagram: Uint8Array) => boolean;

/** One run of a gateway: the real tether hub on simulated sockets, and its member if the fleet has it as one. */
export class GatewayProgram implements Program {
  private readonly hub: TetherHub;
  private readonly member: NodeProgram | undefined;
  private readonly ends = new Set<TcpEnd>();
  /** The places of the boards that have a seat here. */
  private readonly seated = new Set<number>();
  private pollAtMs = 0;
  private networkVersion = 0;

  constructor(
    private readonly board: SimulatedBoard,
    private readonly site: GatewaySite,
    bootMember?: (board: Board, divert: Divert) => NodeProgram,
  ) {
    const member = (this.member = bootMember?.(board, (to, datagram) => this.hub.send(to, datagram)));
    const seatAddresses = (): Address[] => [...this.seated].map((place) => site.network.addresses[place]);
    const options = {
      keys: [board.spec.key],
      intervalMs: site.intervalMs,
      memberPort: board.address % 65536,
      localIp: 1 + (board.random(2)[0] << 8) + board.place,
      toMember: member && ((from: Address, datagram: Uint8Array) => this.inTurn(() => member.receive(from, datagram))),
      fleetAddresses: () => member?.synapseAddresses() ?? without(site.udpAddresses(), seatAddresses()),
    };
    this.hub = new TetherHub(options, this.transport());
  }

  accept(end: TcpEnd, fromPlace: number): void {
    const { board, site } = this;
    const ipOf = (place: number): string => fromAddress(site.network.addresses[place]).host;
    const close = (): void => (this.ends.delete(end), end.close());
    const stream = { remoteIp: ipOf(fromPlace), localIp: ipOf(board.place), write: end.write.bind(end), close };
    const listener = this.hub.accept(stream);
    this.ends.add(end);
    end.listener = {
      data: (segment) => this.inTurn(() => listener.data(segment)),
      closed: () => this.inTurn(() => (this.ends.delete(end), listener.closed())),
    };
  }

  step(): number {
    const nowMs = this.board.clockMs();
    if (nowMs >= this.pollAtMs) {
      this.pollAtMs = nowMs + POLL_MS;
      this.hub.poll();
      if (this.networkVersion !== this.site.network.version) this.hub.tellNeighbours();
      this.networkVersion = this.site.network.version;
    }
    return Math.min(this.pollAtMs, this.member?.step() ?? Infinity);
  }

  receive(from: Address, datagram: Uint8Array): void {
    this.member?.receive(from, datagram);
  }

  command(command: Command): void {
    this.member?.command(command);
  }

  linkChanged(): void {
    this.dropConnections();
    this.member?.linkChanged();
  }

  workMs(): number {
    return 0;
  }

  stop(): void {
    this.dropConnections();
  }

  private dropConnections(): void {
    for (const end of this.ends) end.vanish();
    this.ends.clear();
  }

  /** As a turn of its own, if this run of the gateway is still there by then. */
  private inTurn(work: () => void): void {
    this.board.interrupt(0, () => this.board.call((program) => void (program === this && work())));
  }

  private transport(): Transport {
    const { board, site } = this;
    const { network } = site;
    const placeOf = (name: string | undefined): number => (name === undefined ? board.place : site.placeOf(name));
    return {
      nowMs: () => board.clockMs(),
      openPort: (receive, name) => this.openPort(placeOf(name), receive),
      relay: (from, to, datagram, pass) => network.pass(placeOf(from), placeOf(to), datagram, () => this.inTurn(pass)),
      reaches: (a, b) => network.isJoined(placeOf(a), placeOf(b)),
    };
  }

  /** To the rest of the fleet, a tethered board is at its port here. */
  private openPort(place: number, receive: (from: Address, datagram: Uint8Array) => void): Port {
    const { network } = this.site;
    network.readdress(place);
    const address = network.addresses[place];
    this.seated.add(place);
    this.site.divert(
      place,
      (from, datagram) => this.board.program === this && this.inTurn(() => receive(from, datagram)),
    );
    return {
      send: (to, datagram) => void (network.addresses[place] === address && network.send(place, to, datagram)),
      close: () => void this.seated.delete(place),
    };
  }
}

function without(addresses: Address[], left: Address[]): Address[] {
  return addresses.filter((address) => !left.includes(address));
}
