export const BROADCAST_IP = 0xffffffff;
export const BROADCAST_MAC = "ffffffffffff";

/** A UDP datagram in an Ethernet frame. IPs are unsigned numbers, and MACs are 12 hex digits. */
export interface Packet {
  toMac: string;
  fromIp: number;
  fromPort: number;
  toIp: number;
  toPort: number;
  payload: Buffer;
}

/** Anything plugged into a LAN. */
export interface Station {
  mac(): string;
  /** Whether it answers an ARP request for this address. */
  answers(ip: number): boolean;
  /** A frame for its MAC or for all. */
  take(packet: Packet): void;
}

/** What a station's cable leads to. */
export interface Wire {
  plug(station: Station): void;
  /** The MAC that answers one ARP request. */
  arp(asker: Station, ip: number): string | undefined;
  send(sender: Station, packet: Packet): void;
}

/** One switched Ethernet. */
export class Lan implements Wire {
  readonly stations = new Set<Station>();
  /** Sees every frame that is sent. */
  onPacket?: (packet: Packet) => void;

  /** `carry` decides when a frame arrives, and may lose it. */
  constructor(private readonly carry: (arrive: () => void) => void) {}

  plug(station: Station): void {
    this.stations.add(station);
  }

  arp(asker: Station, ip: number): string | undefined {
    return [...this.stations].find((station) => station !== asker && station.answers(ip))?.mac();
  }

  send(sender: Station, packet: Packet): void {
    this.onPacket?.(packet);
    for (const station of this.stations)
      if (station !== sender && (packet.toMac === BROADCAST_MAC || packet.toMac === station.mac()))
        this.carry(() => this.stations.has(station) && station.take(packet));
  }
}
