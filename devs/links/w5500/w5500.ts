// True UDP through a W5500. One fiber owns the bus, since SPI transfers must not overlap. A board has one link, so its
// state is in the module, where it costs the fewest steps and bytes.
import * as ds from "@devicescript/core";
import type { Address } from "../../../src/protocol/base/platform.js";
import { pause, sleep } from "../../clock.js";
import type { Link, LinkHost, LinkStarter } from "../../link.js";
import type { W5500Settings } from "../settings.js";
import { collectAnswers, forgetMacs, noteHeard, Resolution, resolve } from "./arp.js";
import type { Pin, Pins } from "./bus.js";
import { DATA_AT, read } from "./bus.js";
import type { UdpSocket } from "./chip.js";
import {
  aim,
  clearEvents,
  Common,
  COMMON_BLOCK,
  configure,
  FLEET_SOCKET,
  look,
  MAC_BYTES,
  openUdp,
  receive,
  startChip,
  transmit,
} from "./chip.js";
import { stepDhcp } from "./dhcp-socket.js";
import type { Dhcp } from "./dhcp.js";
import { newDhcp, reconnected } from "./dhcp.js";
import { isHurried } from "./hurry.js";
import type { Addressing } from "./ipv4.js";
import { BROADCAST_IP, formatIp, isUnicast, parseIp } from "./ipv4.js";

/** The runtime's timers fire every 10 ms, so a wait this long ends at the next of them. */
const TICK_MS = 8;
/** With no interrupt pin each look is a frame, so between rounds it looks at every third tick. */
const IDLE_LOOK_MS = 25;
/** How soon a pulled cable or a reset chip is noticed. */
const CHECK_EVERY_MS = 250;
const RESTART_MS = 1000;

/** The protocol cannot wait for the bus, so its datagrams pass through the heap: at most a full one for each synapse. */
const OUTBOX_BYTES_MAX = 10240;
/** The share of that which neighbours with no known MAC may hold. They may be dead. */
const UNRESOLVED_BYTES_MAX = 2560;
/** Past this the protocol holds back its replies. With more waiting, a small heap has no gap left for a long one. */
const BUSY_BYTES = 1000;
/** What a queued datagram costs beyond its bytes. It also keeps a pass over the outbox within the VM's steps. */
const ENTRY_BYTES = 80;

/** Datagrams wait in pieces, which fit the heap's small holes and leave the few long ones to the protocol. */
const PIECE_BYTES = 240;

const PHY_LINK = 0x01;
const IR_CONFLICT = 0x80;

export interface W5500Pins {
  sck: ds.OutputPin;
  mosi: ds.OutputPin;
  miso: ds.InputPin;
  cs: ds.OutputPin;
  rst?: ds.OutputPin;
  int?: ds.InputPin;
}

interface NativeDigest {
  digest(key: undefined, algorithm: string, parts: string[]): Buffer;
}

let host: LinkHost;
let port: number;
let mac: Buffer;
let addressing: Addressing;
let dhcp: Dhcp | undefined;
/** The fleet's socket, while the link is up. */
let socket: UdpSocket | undefined;
let hasCable = false;
/** The sum of the addresses that the chip was last given. */
let configured = 0;
/** For each datagram, oldest first: its address, its length and its pieces. */
let outbox: (number | Buffer[] | undefined)[] = [];
let outboxBytes = 0;
/** Those of them that wait for a MAC. */
let keptBytes = 0;
/** Something in the outbox may be ready to go. */
let hasNews = false;
/** The link's fiber, only while it idles, so that no other wait of it is cut short. */
let idler: ds.Fiber | undefined;

function send(to: Address, datagram: Buffer): void {
  const bytes = outboxBytes + datagram.length + ENTRY_BYTES;
  if (!socket || bytes > OUTBOX_BYTES_MAX) return;
  outboxBytes = bytes;
  const pieces = datagram.length > PIECE_BYTES ? [] : [datagram];
  if (pieces.length === 0)
    for (let at = 0; at < datagram.length; at += PIECE_BYTES)
      pieces.push(datagram.slice(at, Math.min(at + PIECE_BYTES, datagram.length)));
  outbox.push(to, datagram.length, pieces);
  hasNews = true;
  if (idler) idler.resume(true);
  idler = undefined;
}

function isBusy(): boolean {
  // What it keeps for neighbours that do not answer must never hold up the others.
  return outboxBytes - keptBytes > BUSY_BYTES;
}

function signal(): number {
  return NaN;
}

/** The link of a board with a W5500 on these pins. It takes the runtime's one SPI bus for itself. */
export function w5500(pins: W5500Pins): LinkStarter<W5500Settings> {
  return (given, settings): Link => {
    host = given;
    port = settings.port;
    // The chip has no MAC of its own. This one is unicast, locally administered, and the same at every boot.
    mac = (Buffer as unknown as NativeDigest).digest(undefined, "sha256", [ds.deviceIdentifier("self")]);
    mac = mac.slice(0, MAC_BYTES);
    mac[0] = (mac[0] & 0xfc) | 0x02;
    const fixed = settings.address;
    if (fixed) addressing = { ip: parseIp(fixed.ip), mask: parseIp(fixed.mask), router: parseIp(fixed.router || "0") };
    else addressing = dhcp = newDhcp();
    run.start(pins as unknown as Pins, settings.neighbours);
    return { send, isBusy, signal };
  };
}

async function run(pins: Pins, neighbours: W5500Settings["neighbours"]): Promise<void> {
  host.addNeighbour(BROADCAST_IP * 65536 + port);
  for (const neighbour of neighbours || []) host.addNeighbour(parseIp(neighbour.host) * 65536 + neighbour.port);
  let isReported = false;
  for (;;) {
    const restartAtMs = ds.millis() + RESTART_MS;
    try {
      await startChip(pins);
      await configure(mac, addressing, 0);
      isReported = false;
      await serve(pins.int);
    } catch (error) {
      if (!isReported) host.reportError(`the W5500 ${(error as Error).message}`);
      isReported = true;
    }
    goDown();
    hasCable = false;
    await sleep(Math.max(1, restartAtMs - ds.millis()));
  }
}

/** Runs until the chip fails. The interrupt pin is low while the fleet's socket has an event, and can only be polled. */
async function serve(interrupt: Pin | undefined): Promise<void> {
  let checkAtMs = 0;
  for (;;) {
    const isChecking = ds.millis() >= checkAtMs;
    if (isChecking) {
      checkAtMs = ds.millis() + CHECK_EVERY_MS;
      await checkChip();
    }
    if (isChecking || isHurried()) {
      if (hasCable) await keepAddress();
      if (socket) await collectAnswers(socket);
      hasNews = outboxBytes > 0;
    }
    if (hasNews) await sendOutbox();
    if (socket) {
      if (socket.filled <= socket.taken) {
        const isPulled = interrupt && !interrupt.value;
        if (isPulled) await clearEvents(socket);
        // The look at each check keeps a board with a broken interrupt wire going.
        if (isPulled || isChecking || !interrupt) await look(socket);
      }
      if (await receiveOne(socket)) continue;
    }
    if (!hasNews) await idle(socket && interrupt, checkAtMs);
  }
}

/** Its loop is all that an idle link costs, so it waits without the care for the clock's wrap that `pause` takes. */
async function idle(interrupt: Pin | undefined, untilMs: number): Promise<void> {
  idler = ds.Fiber.self();
  const isNearWrap = ds.millis() >> 12 === -1;
  if (!interrupt || isHurried() || isNearWrap) await pause(isHurried() ? TICK_MS : IDLE_LOOK_MS);
  else while (interrupt.value && ds.millis() < untilMs) if (await ds.suspend(TICK_MS)) break;
  idler = undefined;
}

async function checkChip(): Promise<void> {
  const registers = await read(COMMON_BLOCK, 0, Common.PHYCFGR + 1);
  // A brown-out resets the chip and not the ESP32. It then has no MAC.
  if (registers.getAt(DATA_AT + Common.SHAR, "i32") !== mac.getAt(0, "i32")) throw new Error("was reset");
  if (registers[DATA_AT + Common.IR] & IR_CONFLICT) {
    host.reportError(`another device on the LAN has the address ${formatIp(addressing.ip)}`);
    await configure(mac, addressing, addressing.ip);
  }
  if (hasCable === !!(registers[DATA_AT + Common.PHYCFGR] & PHY_LINK)) return;
  hasCable = !hasCable;
  goDown();
  if (!hasCable) host.reportError("the Ethernet cable is out");
  else if (dhcp) reconnected(dhcp, ds.millis());
}

function goDown(): void {
  socket = undefined;
  configured = outboxBytes = keptBytes = 0;
  outbox = [];
}

/** Runs DHCP, and brings the chip's address in line with the lease or the settings. */
async function keepAddress(): Promise<void> {
  if (dhcp) await stepDhcp(dhcp, mac, host.platform);
  const wanted = addressing.ip * 65536 + addressing.mask + addressing.router;
  if (wanted === configured) return;
  goDown();
  configured = wanted;
  await configure(mac, addressing, addressing.ip);
  if (addressing.ip === 0) return host.reportError("the DHCP lease ended");
  forgetMacs();
  socket = await openUdp(FLEET_SOCKET, port);
  console.log(`Ethernet is up at ${formatIp(addressing.ip)}`);
  host.linkChanged();
}

/** Sends what it can, and keeps some of what waits for a MAC. The protocol may add more meanwhile. */
async function sendOutbox(): Promise<void> {
  const batch = outbox;
  keptBytes = 0;
  outbox = [];
  hasNews = false;
  for (let i = 0; socket && i < batch.length; i += 3) {
    const to = batch[i] as Address;
    const length = batch[i + 1] as number;
    const pieces = batch[i + 2] as Buffer[];
    const cost = length + ENTRY_BYTES;
    batch[i + 2] = undefined;
    if ((await sendOne(socket, to, pieces)) === Resolution.Unknown && keptBytes + cost <= UNRESOLVED_BYTES_MAX) {
      keptBytes += cost;
      outbox.push(to, length, pieces);
    } else if (socket) outboxBytes -= cost;
  }
}

async function sendOne(open: UdpSocket, to: Address, pieces: Buffer[]): Promise<Resolution> {
  const ip = Math.floor(to / 65536);
  if (ip === BROADCAST_IP) {
    await aim(open, ip, to - ip * 65536, hex`ffffffffffff`, 0);
    open.destination = 0;
  } else {
    const isValid = isUnicast(ip) && ip !== addressing.ip && to > ip * 65536;
    const resolution = isValid ? await resolve(open, to, ip) : Resolution.Silent;
    if (resolution !== Resolution.Known) return resolution;
  }
  try {
    await transmit(open, pieces, false);
  } catch (error) {
    // Without a cable, or after a reset, a send never ends.
    await checkChip();
    if (hasCable) throw error;
  }
  return Resolution.Known;
}

async function receiveOne(open: UdpSocket): Promise<boolean> {
  const datagram = await receive(open);
  if (!datagram) {
    open.filled = 0;
    return false;
  }
  noteHeard(open.sender);
  if (datagram.length > 0) await host.receive(open.sender, datagram);
  return true;
}
