import { createSocket, type Socket } from "node:dgram";
import { type Endpoint, fromAddress, toAddress } from "../../src/base/address.js";
import { BROADCAST_IP, BROADCAST_MAC, type Lan, type Packet, type Station } from "./lan.js";

export interface BridgeOptions {
  /** The address for which it answers ARP: the chips' router, or the one real host that they talk to. */
  ip: string;
  /** Where the real socket for a chip's port is bound. */
  bind(chipPort: number): Endpoint;
  /** The real places that a datagram for this destination goes to. None keeps it on the virtual LAN. */
  route(to: Endpoint): Endpoint[];
}

/** Joins a virtual LAN to real UDP sockets, one for each port that a chip sends from. */
export class UdpBridge implements Station {
  private readonly sockets = new Map<string, { socket: Socket; chipIp: number }>();

  constructor(
    private readonly lan: Lan,
    private readonly options: BridgeOptions,
  ) {
    lan.stations.add(this);
  }

  mac(): string {
    return "02000000b71d";
  }

  answers(ip: number): boolean {
    return ip * 65536 === toAddress(this.options.ip, 0);
  }

  take(packet: Packet): void {
    for (const { host, port } of this.options.route(fromAddress(packet.toIp * 65536 + packet.toPort)))
      this.socketFor(packet).send(packet.payload, port, host);
  }

  close(): void {
    this.lan.stations.delete(this);
    for (const { socket } of this.sockets.values()) socket.close();
    this.sockets.clear();
  }

  private socketFor({ fromIp, fromPort }: Packet): Socket {
    const { host, port } = this.options.bind(fromPort);
    // A fixed real port serves whatever address its chip has at the time.
    const key = port === 0 ? `${fromIp}:${fromPort}` : `${port}`;
    const entry = this.sockets.get(key) ?? { socket: createSocket("udp4"), chipIp: fromIp };
    entry.chipIp = fromIp;
    if (this.sockets.has(key)) return entry.socket;
    this.sockets.set(key, entry);
    entry.socket.bind(port, host, () => entry.socket.setBroadcast(true));
    entry.socket.on("error", () => undefined);
    entry.socket.on("message", (payload, from) => {
      const toIp = entry.chipIp || BROADCAST_IP;
      const toMac = toIp === BROADCAST_IP ? BROADCAST_MAC : this.lan.arp(this, toIp);
      const source = { fromIp: toAddress(from.address, 0) / 65536, fromPort: from.port };
      if (toMac) this.lan.send(this, { ...source, toMac, toIp, toPort: fromPort, payload });
    });
    return entry.socket;
  }
}

/** A router through which chips reach 127.0.0.1 and nothing else. Their broadcasts also go to `broadcastPorts` there. */
export function loopbackRouter(lan: Lan, ip: string, broadcastPorts: number[] = []): UdpBridge {
  const host = "127.0.0.1";
  return new UdpBridge(lan, {
    ip,
    bind: () => ({ host, port: 0 }),
    route: (to) =>
      to.host === "255.255.255.255" ? broadcastPorts.map((port) => ({ host, port })) : to.host === host ? [to] : [],
  });
}
