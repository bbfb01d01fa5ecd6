import * as ds from "@devicescript/core";
import { digest } from "@devicescript/crypto";
import { sameBytes } from "../../../src/protocol/base/bytes.js";
import { DATAGRAM_BYTES_MAX } from "../../../src/protocol/base/limits.js";
import { lengthOf } from "../../../src/protocol/following/entries.js";
import type { Address } from "../../../src/protocol/base/platform.js";
import { sleep } from "../../clock.js";
import type { Link, LinkHost } from "../../link.js";
import type { W5500Settings } from "../settings.js";
import { idle, wake } from "../waiter.js";
import { collectAnswers, newArpTable, noteHeard, Resolution, resolve, useMac } from "./arp.js";
import type { Bus } from "./chip.js";
import {
  Common,
  COMMON_BLOCK,
  FLEET_SOCKET,
  MAC_BYTES,
  openUdp,
  read,
  receive,
  SEND_OK,
  settles,
  Sn,
  socketBlock,
  startChip,
  TIMEOUT,
  transmit,
  writeNumber,
} from "./chip.js";
import { sendRequest, stepDhcp } from "./dhcp-socket.js";
import type { Addressing, Dhcp } from "./dhcp.js";
import { newDhcp, reconnected } from "./dhcp.js";
import { BROADCAST_IP, formatIp, isUnicast, parseIp, readBig } from "./ipv4.js";

/** The interrupt pin could only be polled too, so the driver polls the chip: often in a round, less between rounds. */
const BUSY_POLL_MS = 2;
const IDLE_POLL_MS = 10;
const BUSY_FOR_MS = 50;
/** How soon a pulled cable or a reset chip is noticed. */
const CHECK_EVERY_MS = 250;
const RESTART_MS = 1000;

/** The protocol cannot wait for the bus, so its datagrams pass through the heap: at most a full one for each synapse. */
const OUTBOX_BYTES_MAX = 10240;
/** The share of that which neighbours with no known MAC may hold. They may be dead. */
const UNRESOLVED_BYTES_MAX = 2560;
/** What a queued datagram costs beyond its bytes. It also keeps a pass over the outbox within the VM's steps. */
const ENTRY_BYTES = 80;

/** Datagrams wait in pieces, which fit the heap's small holes and leave the few long ones to the protocol. */
const PIECE_BYTES = 240;

const PHY_LINK = 0x01;
const IR_CONFLICT = 0x80;

/** True UDP through a W5500. One fiber owns the bus, since SPI transfers must not overlap. */
class W5500Link implements Link {
  readonly mac = macOfDevice();
  readonly arp = newArpTable();
  /** Pairs of an address and a datagram's pieces, oldest first. */
  outbox: (Address | Buffer[])[] = [];
  outboxBytes = 0;
  idler: ds.Fiber | undefined;
  hasCable = false;
  /** The address that the chip is sending from, or 0 while the link is down. */
  ip = 0;

  constructor(
    readonly host: LinkHost,
    readonly bus: Bus,
    readonly port: number,
    readonly addressing: Addressing,
    readonly dhcp: Dhcp | undefined,
  ) {}

  send(to: Address, datagram: Buffer): void {
    const bytes = this.outboxBytes + datagram.length + ENTRY_BYTES;
    if (this.ip === 0 || bytes > OUTBOX_BYTES_MAX) return;
    this.outboxBytes = bytes;
    const pieces: Buffer[] = [];
    for (let at = 0; at < datagram.length; at += PIECE_BYTES)
      pieces.push(datagram.slice(at, Math.min(at + PIECE_BYTES, datagram.length)));
    this.outbox.push(to, pieces);
    wake(this);
  }

  isBusy(): boolean {
    // More than it may keep for neighbours that do not answer, so that those never hold up the others.
    return this.outboxBytes > UNRESOLVED_BYTES_MAX;
  }

  signal(): number {
    return NaN;
  }
}

/** The chip has no MAC of its own. This one is unicast, locally administered, and the same at every boot. */
function macOfDevice(): Buffer {
  const mac = digest("sha256", ds.deviceIdentifier("self")).slice(0, MAC_BYTES);
  mac[0] = (mac[0] & 0xfc) | 0x02;
  return mac;
}

export function startW5500(host: LinkHost, settings: W5500Settings, bus: Bus): Link {
  const fixed = settings.address;
  const dhcp = fixed ? undefined : newDhcp();
  const addressing = fixed && {
    ip: parseIp(fixed.ip),
    mask: parseIp(fixed.mask),
    router: parseIp(fixed.router || "0"),
  };
  const link = new W5500Link(host, bus, settings.port, (addressing || dhcp) as Addressing, dhcp);
  run.start(link, settings.neighbours);
  return link;
}

async function run(link: W5500Link, neighbours: W5500Settings["neighbours"]): Promise<void> {
  link.host.addNeighbour(BROADCAST_IP * 65536 + link.port);
  for (const neighbour of neighbours || []) link.host.addNeighbour(parseIp(neighbour.host) * 65536 + neighbour.port);
  let isReported = false;
  for (;;) {
    const startedAtMs = ds.millis();
    try {
      await startChip(link.bus, link.mac);
      isReported = false;
      await serve(link);
    } catch (error) {
      if (!isReported) link.host.reportError(`the W5500 ${(error as Error).message}`);
      isReported = true;
    }
    goDown(link);
    link.hasCable = false;
    await sleep(Math.max(1, startedAtMs + RESTART_MS - ds.millis()));
  }
}

/** Runs until the chip fails. */
async function serve(link: W5500Link): Promise<void> {
  let checkAtMs = 0;
  let busyUntilMs = 0;
  for (;;) {
    if (ds.millis() >= checkAtMs) {
      checkAtMs = ds.millis() + CHECK_EVERY_MS;
      await checkChip(link);
    }
    if (link.hasCable) await keepAddress(link);
    if (link.ip !== 0) {
      if (await collectAnswers(link.bus, link.arp, ds.millis())) busyUntilMs = ds.millis() + IDLE_POLL_MS;
      const hasSent = await sendOutbox(link);
      const hasReceived = await receiveOne(link);
      if (hasSent || hasReceived) {
        busyUntilMs = ds.millis() + BUSY_FOR_MS;
        continue;
      }
    }
    await idle(link, !link.hasCable ? CHECK_EVERY_MS : ds.millis() < busyUntilMs ? BUSY_POLL_MS : IDLE_POLL_MS);
  }
}

async function checkChip(link: W5500Link): Promise<void> {
  const registers = await read(link.bus, COMMON_BLOCK, 0, Common.PHYCFGR + 1);
  // A brown-out resets the chip and not the ESP32. It then has no MAC.
  if (!sameBytes(registers, Common.SHAR, link.mac, 0, MAC_BYTES)) throw new Error("was reset");
  if (registers[Common.IR] & IR_CONFLICT) {
    link.host.reportError(`another device on the LAN has the address ${formatIp(readBig(registers, Common.SIPR, 4))}`);
    await writeNumber(link.bus, COMMON_BLOCK, Common.IR, 1, IR_CONFLICT);
  }
  const hasCable = (registers[Common.PHYCFGR] & PHY_LINK) !== 0;
  if (hasCable === link.hasCable) return;
  link.hasCable = hasCable;
  goDown(link);
  if (!hasCable) link.host.reportError("the Ethernet cable is out");
  else if (link.dhcp) reconnected(link.dhcp, ds.millis());
}

function goDown(link: W5500Link): void {
  link.ip = 0;
  link.outbox = [];
  link.outboxBytes = 0;
  link.arp.fillAt(0, link.arp.length, 0);
}

/** Runs DHCP, and brings the chip's address in line with the lease or the settings. */
async function keepAddress(link: W5500Link): Promise<void> {
  const { bus, dhcp, addressing } = link;
  const route = addressing.mask + addressing.router;
  const request = dhcp && (await stepDhcp(bus, dhcp, link.mac, ds.millis()));
  const isChanged = addressing.ip !== link.ip || addressing.mask + addressing.router !== route;
  // A lease can also run out while the link is down, and the chip must not ask from that address.
  if (isChanged || request) {
    await writeNumber(bus, COMMON_BLOCK, Common.GAR, 4, addressing.router);
    await writeNumber(bus, COMMON_BLOCK, Common.SUBR, 4, addressing.mask);
    await writeNumber(bus, COMMON_BLOCK, Common.SIPR, 4, addressing.ip);
  }
  if (dhcp && request) await sendRequest(bus, dhcp, link.mac, request);
  if (!isChanged) return;
  goDown(link);
  if (addressing.ip === 0) return link.host.reportError("the DHCP lease ended");
  await openUdp(bus, FLEET_SOCKET, link.port);
  link.ip = addressing.ip;
  console.log(`Ethernet is up at ${formatIp(link.ip)}`);
  link.host.linkChanged();
}

/** Sends what it can, and keeps some of what waits for a MAC. The protocol may add more meanwhile. */
async function sendOutbox(link: W5500Link): Promise<boolean> {
  const outbox = link.outbox;
  let keptBytes = 0;
  let hasSent = false;
  for (let i = 0; i < outbox.length;) {
    const datagram = outbox[i + 1] as Buffer[];
    const cost = lengthOf(datagram) + ENTRY_BYTES;
    const resolution = await sendOne(link, outbox[i] as Address, datagram);
    if (link.ip === 0) return false;
    if (resolution === Resolution.Known) hasSent = true;
    if (resolution === Resolution.Unknown && keptBytes + cost <= UNRESOLVED_BYTES_MAX) {
      keptBytes += cost;
      i += 2;
    } else {
      outbox.insert(i, -2);
      link.outboxBytes -= cost;
    }
  }
  // An array never shrinks.
  if (hasSent && keptBytes === 0) link.outbox = [];
  return hasSent;
}

async function sendOne(link: W5500Link, to: Address, datagram: Buffer[]): Promise<Resolution> {
  const { bus, arp } = link;
  const ip = Math.floor(to / 65536);
  if (ip === BROADCAST_IP) await transmit(bus, FLEET_SOCKET, to, datagram);
  else {
    const isValid = isUnicast(ip) && ip !== link.ip && to > ip * 65536;
    const resolution = isValid ? await resolve(bus, arp, ip, ds.millis()) : Resolution.Silent;
    if (resolution !== Resolution.Known) return resolution;
    await transmit(bus, FLEET_SOCKET, to, datagram, useMac(arp, ip));
  }
  const block = socketBlock(FLEET_SOCKET);
  if (await settles(bus, block, Sn.IR, SEND_OK, true)) await writeNumber(bus, block, Sn.IR, 1, SEND_OK | TIMEOUT);
  else {
    // Without a cable, or after a reset, the send never ends. Do not spend this wait on each datagram.
    await checkChip(link);
    if (link.hasCable) await openUdp(bus, FLEET_SOCKET, link.port);
  }
  return Resolution.Known;
}

async function receiveOne(link: W5500Link): Promise<boolean> {
  const received = await receive(link.bus, FLEET_SOCKET, DATAGRAM_BYTES_MAX);
  if (!received) return false;
  noteHeard(link.arp, received.ip);
  if (received.payload.length > 0) await link.host.receive(received.ip * 65536 + received.port, received.payload);
  return true;
}
