import type { Address } from "../../src/protocol/base/platform.js";
import { Random } from "../random.js";
import type { LinkSettings, Scenario } from "../scenario/scenario.js";
import type { Timeline } from "./timeline.js";

/** 10.0.0.1 and up. No datagram ever leaves the process. */
const FIRST_IP = 0x0a000001;
const PORT = 7400;

/** One direction between two neighbours. */
interface Link {
  settings: LinkSettings;
  isCut: boolean;
}

interface Flight {
  from: number;
  to: number;
  source: Address;
  destination: Address;
  datagram: Uint8Array;
}

/** Devices are known by their place in the scenario. */
export interface NetworkListener {
  sent(from: number, to: number, datagram: Uint8Array): void;
  deliver(to: number, source: Address, datagram: Uint8Array): void;
}

/** The address that a device starts with. Places past the last device serve as new addresses. */
export function firstAddress(place: number): Address {
  return (FIRST_IP + place) * 65536 + PORT;
}

/** Carries datagrams between neighbours, with loss, delay, duplication, cuts and replay. */
export class Network {
  readonly addresses: Address[];
  private readonly links: (Link | undefined)[][];
  /** Former addresses stay, so that a datagram sent to one still shows whom it was meant for. */
  private readonly owners = new Map<Address, number>();
  private readonly randoms: Random[];
  /** Only what a coming `replay` will need is kept. */
  private replaysFromMs: number[];
  private recorded: { atMs: number; flight: Flight }[] = [];

  constructor(
    { devices, links, network, events, seed }: Scenario,
    private readonly timeline: Timeline,
    private readonly listener: NetworkListener,
  ) {
    this.addresses = devices.map((_, place) => firstAddress(place));
    this.addresses.forEach((address, place) => this.owners.set(address, place));
    this.randoms = devices.map(({ name }) => new Random(seed, "network", name));
    this.links = devices.map(() => devices.map(() => undefined));
    for (const [a, b] of links) {
      this.links[a][b] = { settings: network, isCut: false };
      this.links[b][a] = { settings: network, isCut: false };
    }
    this.replaysFromMs = events.flatMap(({ atMs, action }) => (action.verb === "replay" ? [atMs - action.spanMs] : []));
  }

  /** The settings from one device to another, or `undefined` if nothing gets through. */
  linkOf(from: number, to: number): LinkSettings | undefined {
    const link = this.links[from][to];
    return link && !link.isCut && link.settings.loss < 1 ? link.settings : undefined;
  }

  send(from: number, destination: Address, datagram: Uint8Array): void {
    const to = this.owners.get(destination);
    if (to === undefined) return;
    this.listener.sent(from, to, datagram);
    const settings = this.linkOf(from, to);
    const random = this.randoms[from];
    if (!settings || random.chance(settings.loss)) return;
    const flight = { from, to, source: this.addresses[from], destination, datagram };
    for (let copies = random.chance(settings.duplicate) ? 2 : 1; copies > 0; copies--) {
      const delayMs = settings.delayMs + (settings.jitterMs > 0 ? random.fraction() * settings.jitterMs : 0);
      this.timeline.at(this.timeline.nowMs + delayMs, () => this.land(flight, false));
    }
  }

  cut(isCut: (from: number, to: number) => boolean): void {
    this.forEachLink((link, from, to) => (link.isCut ||= isCut(from, to)));
  }

  heal(): void {
    this.forEachLink((link) => (link.isCut = false));
  }

  /** On every link that touches one of `places`. */
  configure(settings: LinkSettings, places: number[]): void {
    this.forEachLink((link, from, to) => {
      if (places.includes(from) || places.includes(to)) link.settings = settings;
    });
  }

  readdress(place: number): void {
    this.addresses[place] = firstAddress(this.owners.size);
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

  private land(flight: Flight, isReplayed: boolean): void {
    const { from, to, source, destination, datagram } = flight;
    if (this.links[from][to]?.isCut || this.addresses[to] !== destination) return;
    const { nowMs } = this.timeline;
    if (!isReplayed && this.replaysFromMs.some((fromMs) => fromMs <= nowMs))
      this.recorded.push({ atMs: nowMs, flight });
    this.listener.deliver(to, source, datagram);
  }

  private forEachLink(visit: (link: Link, from: number, to: number) => void): void {
    this.links.forEach((row, from) => row.forEach((link, to) => link && visit(link, from, to)));
  }
}
