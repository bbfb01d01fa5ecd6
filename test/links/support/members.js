import { provisionSettings } from "../../../devs/provision.js";
import { BROADCAST_IP, BROADCAST_MAC } from "../../../sim/w5500/lan.js";
import { HostBytes } from "../../../src/host/bytes.js";
import { hostPrimitives } from "../../../src/host/cryptography.js";
import { Device } from "../../../src/protocol/device.js";
import { boardCapacity, hostCapacity } from "../../../src/protocol/base/limits.js";
import { subscribe } from "../../../src/protocol/parts.js";
import { virtualBoard } from "./node-board.js";
import { VirtualGateway } from "./virtual-tcp.js";
import { PORT } from "./wired.js";
import { KEY, seededBytes } from "./world.js";

export const INTERVAL_MS = 1000;
const SUBSCRIPTION = { name: "default", intervalMs: INTERVAL_MS };

/** What a board that runs programs/member.ts is flashed with. */
export const memberSettings = (name, link) =>
  provisionSettings({ version: 1, name, key: KEY.toString("hex"), subscriptions: [SUBSCRIPTION], link });

/** True if the board's last round ended in a receipt among this many members. */
export const hasReceipt = (board, members) =>
  board.logs.findLast((line) => line.startsWith("round ")) === `round ${members} true`;

/** The protocol on Node with four readings, on a world's clock. */
export class NodeMember {
  receipts = 0;

  constructor(world, name, send, capacity = boardCapacity()) {
    this.world = world;
    const random = seededBytes(`${name} ${world.nowMs}`);
    const platform = { ...hostPrimitives, random: (n) => HostBytes.copyOf(random(n)), send, load() {}, save() {} };
    const observer = { pulse() {}, receipt: () => this.receipts++, view() {}, verdict() {}, drop() {} };
    const sensors = [..."abcd"].map((sensor) => ({ name: sensor, staleMs: Infinity }));
    this.device = new Device(platform, observer, { name, key: HostBytes.copyOf(KEY), sensors, capacity }, world.nowMs);
    subscribe(this.device, SUBSCRIPTION);
    world.sleepers.add(this);
    this.call((device) => sensors.forEach((_, i) => device.setReading(i, i)));
  }

  receive(from, datagram) {
    this.call((device) => device.receive(from, HostBytes.copyOf(datagram), this.world.nowMs));
  }

  call(work) {
    if (this.isStopped) return;
    this.device.setTime(this.world.nowMs);
    work(this.device);
  }

  wakeAtMs() {
    return this.isStopped ? Infinity : Math.ceil(this.device.context.wakeAtMs);
  }

  poll() {
    this.device.poll(this.world.nowMs);
  }
}

/** A gateway with a member of its own. Gateways in one `peers` map reach each other's members. */
export function memberGateway(world, name, peers = new Map()) {
  const address = (0x0a000101 + peers.size) * 65536 + PORT;
  const gateway = new VirtualGateway(world, {
    toMember: (from, datagram) => gateway.member.receive(from, datagram),
    fleetAddresses: () => [],
  });
  peers.set(address, gateway);
  const send = (to, datagram) => {
    if (!gateway.hub.send(to, datagram)) world.after(1, () => peers.get(to)?.member.receive(address, datagram));
  };
  gateway.powerOn = () => {
    gateway.start();
    gateway.member = new NodeMember(world, name, send, hostCapacity());
    for (const other of peers.keys())
      if (other !== address) gateway.member.call((device) => device.addNeighbour(other));
  };
  gateway.powerOff = (state) => {
    gateway.stop(state);
    gateway.member.isStopped = true;
  };
  gateway.powerOn();
  return gateway;
}

/** A tethered board that runs on Node, for a crowd. */
export function tetheredNodeMember(gateway, name) {
  const board = virtualBoard(gateway, name);
  const member = new NodeMember(gateway.world, name, (to, datagram) => board.send(to, datagram));
  board.onDatagram = (from, datagram) => member.receive(from, datagram);
  board.onNeighbours = (addresses) => member.call((device) => addresses.forEach((each) => device.addNeighbour(each)));
  return member;
}

/** A wired board that runs on Node, for a crowd. */
export function wiredNodeMember(world, lan, name, ip) {
  const station = {
    mac: () => `0200${ip.toString(16)}`,
    answers: (asked) => asked === ip,
    take: (packet) => packet.toPort === PORT && member.receive(packet.fromIp * 65536 + packet.fromPort, packet.payload),
  };
  const member = new NodeMember(world, name, (to, datagram) => {
    const toIp = Math.floor(to / 65536);
    const toMac = toIp === BROADCAST_IP ? BROADCAST_MAC : lan.arp(station, toIp);
    lan.send(station, { toMac, fromIp: ip, fromPort: PORT, toIp, toPort: to % 65536, payload: Buffer.from(datagram) });
  });
  lan.stations.add(station);
  member.call((device) => device.addNeighbour(BROADCAST_IP * 65536 + PORT));
  return member;
}
