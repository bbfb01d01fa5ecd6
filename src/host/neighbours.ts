import type { Address } from "../protocol/base/platform.js";
import { type Endpoint, formatEndpoint, resolveEndpoint } from "../base/address.js";
import type { Runner } from "./runner.js";

/** A name may not resolve yet when a machine boots, and may move later. */
const REFRESH_MS = 15_000;

export interface NeighbourSources {
  peers: Endpoint[];
  broadcasts(): Address[];
  warn(text: string): void;
}

/** Keeps a device's neighbours in step with its peers' names and with the networks that the machine is on. */
export class Neighbours {
  /** By peer; undefined for a name that has never resolved. */
  private readonly resolved = new Map<string, Address | undefined>();
  private readonly timer: NodeJS.Timeout;
  private added = new Set<Address>();

  constructor(
    private readonly runner: Runner,
    private readonly sources: NeighbourSources,
  ) {
    this.timer = setInterval(() => this.refresh(), REFRESH_MS).unref();
    this.refresh();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private refresh(): void {
    this.apply();
    for (const peer of this.sources.peers) void this.resolve(peer);
  }

  private async resolve(peer: Endpoint): Promise<void> {
    const name = formatEndpoint(peer);
    const address = await resolveEndpoint(peer).catch(() => undefined);
    if (address === undefined && !this.resolved.has(name))
      this.sources.warn(`The peer ${name} has no IPv4 address now. It is tried again every ${REFRESH_MS / 1000} s`);
    this.resolved.set(name, address ?? this.resolved.get(name));
    this.apply();
  }

  private apply(): void {
    const { device } = this.runner;
    const peers = [...this.resolved.values()].filter((address) => address !== undefined);
    const wanted = new Set([...peers, ...this.sources.broadcasts()]);
    this.runner.call(() => {
      for (const address of this.added) if (!wanted.has(address)) device.removeNeighbour(address);
      for (const address of wanted) if (!this.added.has(address)) device.addNeighbour(address);
    });
    this.added = wanted;
  }
}
