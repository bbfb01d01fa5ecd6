import { toAddress } from "../../src/base/address.js";
import type { Address } from "../../src/protocol/base/platform.js";
import type { LinkSpec } from "../engine.js";
import { Random } from "../random.js";
import { type LinkSettings, machinesOf, type Scenario } from "../scenario/scenario.js";
import type { Timeline } from "./timeline.js";

/** 10.0.0.1 and up. No datagram ever leaves the process. */
const FIRST_IP = 0x0a000001;
const PORT = 7400;
const BROADCAST_IP = 0xffffffff;
/** Where a broadcast goes, in place of a device. */
export const EVERYONE = -1;

/** One direction between two neighbours. */
interface Link {
  settings: LinkSettings;
  isCut: boolean;
}

interface Flight {
  from: number;
  to: number;
  arrive(): void;
}

/** Devices are known by their place in the scenario. */
export interface NetworkListener {
  sent(from: number, to: number, datagram: Uint8Array): void;
  deliver(to: number, source: Address, datagram: Uint8Array): void;
}

/** The address that a device starts with. Places past the last device serve as new addresses. */
export function firstAddress(place: number, link?: LinkSpec): Address {
  const port = link && "port" in link ? link.port : PORT;
  return link?.type === "w5500" && link.address ? toAddress(link.address, port) : (FIRST_IP + place) * 65536 + port;
}

export const broadcastAddress = (port: number): Address => BROADCAST_IP * 65536 + port;

/** Carries datagrams between neighbours, with loss, delay, duplication, cuts and replay. */
export class Network {
  readonly addresses: Address[];
  /** Counts the changes of who can hear whom. */
  version = 0;
  private readonly links: (Link | undefined)[][];
  /** The ways that TCP takes between each gateway and each board. Only a cut that names the gateway cuts them. */
  private readonly paths: (Link | undefined)[][];
  private readonly linkSpecs: LinkSpec[];
  /** Former addresses stay, so that a datagram sent to one still shows whom it was meant for. */
  private readonly owners = new Map<Address, number>();
  private readonly randoms: Random[];
  /** Only what a coming `replay` will need is kept. */
  private replaysFromMs: number[];
  private recorded: { atMs: number; flight: Flight }[] = [];

  constructor(
    scenario: Scenario,
    private readonly timeline: Timeline,
    private readonly listener: NetworkListener,
  ) {
    const { devices, gateways, links, network, events, seed } = scenario;
    const machines = machinesOf(scenario);
    this.linkSpecs = machines.map(({ link }) => link);
    this.addresses = this.linkSpecs.map((link, place) => firstAddress(place, link));
    this.addresses.forEach((address, place) => this.owners.set(address, place));
    this.randoms = devices.map(({ name }) => new Random(seed, "network", name));
    this.links = machines.map(() => machines.map(() => undefined));
    const isGateway = (place: number): boolean => gateways.some((gateway) => gateway.place === place);
    this.paths = machines.map((_, a) =>
      machines.map((_, b) => (isGateway(a) === isGateway(b) ? undefined : { settings: network, isCut: false })),
    );
    for (const [a, b] of links) {
      this.links[a][b] = { settings: network, isCut: false };
      this.links[b][a] = { settings: network, isCut: false };
    }
    this.replaysFromMs = events.flatMap(({ atMs, action }) => (action.verb === "replay" ? [atMs - action.spanMs] : []));
  }

  /** The settings from one device to another, or `undefined` if nothing gets through. */
  linkOf(from: number, to: number): LinkSettings | undefined {
    return settingsOf(this.links[from][to]);
  }

  /** The same for TCP between a board and a gateway. */
  pathOf(from: number, to: number): LinkSettings | undefined {
    return settingsOf(this.paths[from][to]);
  }

  /** Whether anything gets through, either way. */
  isJoined(a: number, b: number): boolean {
    return (this.linkOf(a, b) ?? this.linkOf(b, a)) !== undefined;
  }

  send(from: number, destination: Address, datagram: Uint8Array): void {
    const isBroadcast = destination >= broadcastAddress(0);
    const to = isBroadcast ? EVERYONE : this.owners.get(destination);
    if (to === undefined) return;
    this.listener.sent(from, to, datagram);
    if (!isBroadcast) return this.carry(from, to, destination, datagram);
    this.addresses.forEach((address, place) => {
      if (broadcastAddress(address % 65536) === destination) this.carry(from, place, address, datagram);
    });
  }

  /** A datagram within a gateway. It has come by TCP, so it meets only cuts here, and replay. */
  pass(from: number, to: number, datagram: Uint8Array, arrive: () => void): void {
    this.listener.sent(from, to, datagram);
    if (this.links[from][to]) this.land({ from, to, arrive }, false);
  }

  cut(isCut: (from: number, to: number) => boolean): void {
    this.forEachLink(this.links, (link, from, to) => (link.isCut ||= isCut(from, to)));
  }

  cutPaths(isCut: (from: number, to: number) => boolean): void {
    this.forEachLink(this.paths, (link, from, to) => (link.isCut ||= isCut(from, to)));
  }

  heal(): void {
    for (const links of [this.links, this.paths]) this.forEachLink(links, (link) => (link.isCut = false));
  }

  /** On every link that touches one of `places`. */
  configure(settings: LinkSettings, places: number[]): void {
    for (const links of [this.links, this.paths])
      this.forEachLink(links, (link, from, to) => {
        if (places.includes(from) || places.includes(to)) link.settings = settings;
      });
  }

  /** A fixed address stays. */
  readdress(place: number): void {
    this.addresses[place] = firstAddress(this.owners.size, this.linkSpecs[place]);
    this.owners.set(this.addresses[place], place);
  }

  /** Delivers what arrived in the last `spanMs` again, all at once and in the same order. */
  replay(spanMs: number): void {
    const { nowMs } = this.timeline;
    for (const { atMs, flight } of this.recorded)
      if (atMs >= nowMs - spanMs) this.timeline.at(nowMs, () => this.land(flight, true));
    this.replaysFromMs.shift();
    const neededFromMs = Math.min(...this.replaysFromMs);
    this.recorded = this.recorded.filter(({ atMs }) => atMs >= neededFromMs);
  }

  private carry(from: number, to: number, destination: Address, datagram: Uint8Array): void {
    const settings = this.linkOf(from, to);
    const random = this.randoms[from];
    if (!settings || random.chance(settings.loss)) return;
    const source = this.addresses[from];
    const arrive = (): void => void (this.addresses[to] === destination && this.listener.deliver(to, source, datagram));
    for (let copies = random.chance(settings.duplicate) ? 2 : 1; copies > 0; copies--) {
      const delayMs = settings.delayMs + (settings.jitterMs > 0 ? random.fraction() * settings.jitterMs : 0);
      this.timeline.at(this.timeline.nowMs + delayMs, () => this.land({ from, to, arrive }, false));
    }
  }

  private land(flight: Flight, isReplayed: boolean): void {
    if (this.links[flight.from][flight.to]?.isCut) return;
    const { nowMs } = this.timeline;
    if (!isReplayed && this.replaysFromMs.some((fromMs) => fromMs <= nowMs))
      this.recorded.push({ atMs: nowMs, flight });
    flight.arrive();
  }

  private forEachLink(links: (Link | undefined)[][], visit: (link: Link, from: number, to: number) => void): void {
    links.forEach((row, from) => row.forEach((link, to) => link && visit(link, from, to)));
    this.version++;
  }
}

function settingsOf(link: Link | undefined): LinkSettings | undefined {
  return link && !link.isCut && link.settings.loss < 1 ? link.settings : undefined;
}
