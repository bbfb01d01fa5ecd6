import * as ds from "@devicescript/core";
import type { Socket } from "@devicescript/net";
import type { Bytes } from "../../../src/protocol/base/bytes.js";
import { sameBytes } from "../../../src/protocol/base/bytes.js";
import { randomId } from "../../../src/protocol/base/context.js";
import type { Address } from "../../../src/protocol/base/platform.js";
import { addressedRecord } from "../../../src/protocol/tether/channel.js";
import { TetherClient } from "../../../src/protocol/tether/client.js";
import {
  ADDRESS_BYTES,
  Kind,
  NEIGHBOURS_TOLD_MAX,
  readAddress,
  RECORD_HEADER_BYTES,
} from "../../../src/protocol/tether/wire.js";
import { breathe, sleep } from "../../clock.js";
import type { Link, LinkHost } from "../../link.js";
import type { TetherSettings } from "../settings.js";
import { idle, wake } from "../waiter.js";
import { isClosed, openSocket, takeSegment, writeSocket } from "./socket.js";
import { runWifi } from "./wifi.js";

/** The wait after every gateway has failed doubles between these. With a connect's timeout, it is under 30 s. */
const BACKOFF_MS_MIN = 250;
const BACKOFF_MS_MAX = 4000;
/** An ESP32 tells of a connection's end after its last data, and would take that for the end of the next one. */
const SETTLE_MS = 30;
/** A connection that lasted this long was sound, so its end calls for no backoff. */
const SOUND_MS = 2000;
/** The ESP32 holds back a small write until the last is acknowledged, so records are gathered up to this size. */
const GATHER_BYTES = 512;

const NETWORK_RETRY_MS = 500;
/** Joining Wi-Fi can take a scan or two. */
const NETWORK_PATIENCE_MS = 30000;

const CLOSED = "closed the connection";

/** Carries a Wi-Fi board's datagrams to a gateway over TCP. */
class Tether implements Link {
  client: TetherClient | undefined;
  idler: ds.Fiber | undefined;
  /** The last list of neighbours, as the gateway wrote it. */
  neighbours: Bytes | undefined;
  /**
   * A long record waits here until the protocol's turn is over. Sealing it at once would put five copies on the heap,
   * and the collector moves nothing, so an ESP32-S2 has no gaps for them.
   */
  held: Bytes | undefined;
  admittedAtMs = Infinity;
  signalDbm = NaN;

  constructor(readonly host: LinkHost) {}

  send(to: Address, datagram: Buffer): void {
    const client = this.client;
    if (!client || client.failure) return;
    if (this.held || (client.output && client.output.length + datagram.length >= GATHER_BYTES)) flush(this, client);
    const record = addressedRecord(client.primitives, Kind.Datagram, to, datagram);
    if (datagram.length < GATHER_BYTES) client.send(record);
    else this.held = record;
    wake(this);
  }

  isBusy(): boolean {
    return this.held !== undefined;
  }

  signal(): number {
    return this.signalDbm;
  }
}

export function startTether(host: LinkHost, settings: TetherSettings): Link {
  const tether = new Tether(host);
  if (settings.wifi) runWifi.start(tether, settings.wifi.ssid, settings.wifi.password);
  // One string takes far less heap than the list.
  let gateways = "";
  for (const gateway of settings.gateways) gateways += `${gateways ? " " : ""}${gateway.host}:${gateway.port}`;
  if (gateways) run.start(tether, gateways, settings.gateways.length);
  return tether;
}

async function run(tether: Tether, gateways: string, count: number): Promise<void> {
  const boot = randomId(tether.host.platform);
  let failures = 0;
  for (let index = 0; ;) {
    const failure = await visit(tether, gateways.split(" ")[index], boot);
    const wasSound = ds.millis() - tether.admittedAtMs >= SOUND_MS;
    tether.client = undefined;
    tether.held = undefined;
    tether.admittedAtMs = Infinity;
    failures = wasSound ? 0 : failures + 1;
    // A gateway that closes a sound connection may only have changed its key, and if it died it refuses at once.
    if (wasSound && failure === CLOSED) continue;
    // Once for each gateway in an outage, so that the board's last error is not rewritten all night.
    if (failures <= count) tether.host.reportError(`gateway ${gateways.split(" ")[index]} ${failure}`);
    index = index + 1 < count ? index + 1 : 0;
    await sleep(failures > 0 && failures % count === 0 ? backoffMs(tether.host, failures / count) : SETTLE_MS);
  }
}

/** Jittered, so that a fleet does not come back in one burst. */
function backoffMs(host: LinkHost, rounds: number): number {
  const fullMs = Math.min(BACKOFF_MS_MAX, BACKOFF_MS_MIN << Math.min(rounds - 1, 8));
  return fullMs * (0.5 + host.platform.random(1)[0] / 512);
}

/** Uses one gateway for as long as it can, and gives the reason why no longer. */
async function visit(tether: Tether, gateway: string, boot: number): Promise<string> {
  const host = tether.host;
  let socket: Socket | undefined;
  let failure: string;
  try {
    socket = await dial(tether, gateway);
    tether.client = new TetherClient(host.platform, { name: Buffer.from(host.name), boot }, host.keys(), ds.millis());
    failure = await converse(tether, tether.client, socket);
  } catch (error) {
    failure = socket ? `failed: ${(error as Error).message}` : "cannot be reached";
  }
  if (socket) await socket.close();
  return failure;
}

/** Waits for as long as the board has no network, which is no gateway's fault. */
async function dial(tether: Tether, gateway: string): Promise<Socket> {
  for (let waitedMs = 0; ; waitedMs += NETWORK_RETRY_MS) {
    const socket = await openSocket(gateway.split(":")[0], parseInt(gateway.split(":")[1]), () => wake(tether));
    if (socket) return socket;
    if (waitedMs === NETWORK_PATIENCE_MS) tether.host.reportError("Wi-Fi is not joined. Check its name and password");
    await sleep(NETWORK_RETRY_MS);
  }
}

async function converse(tether: Tether, client: TetherClient, socket: Socket): Promise<string> {
  for (;;) {
    while (await takeInput(tether, client, socket)) flush(tether, client);
    const wakeAtMs = client.poll(ds.millis());
    flush(tether, client);
    if (isClosed(socket) && !client.failure) return CLOSED;
    if (client.failure) return client.failure;
    if (client.fleetKey && !isAccepted(tether.host, client.fleetKey)) return CLOSED;
    await idle(tether, wakeAtMs - ds.millis());
  }
}

/** Handles one record or takes in one segment. False when there is neither. */
async function takeInput(tether: Tether, client: TetherClient, socket: Socket): Promise<boolean> {
  const wasAdmitted = client.channel !== undefined;
  let record = client.next(ds.millis());
  if (!wasAdmitted && client.channel) {
    tether.admittedAtMs = ds.millis();
    tether.host.linkChanged();
  }
  if (!record) {
    const segment = client.failure ? undefined : takeSegment(socket);
    if (!segment) return false;
    client.reader.push(segment);
    await breathe();
  } else if (record[0] === Kind.Datagram && record.length > RECORD_HEADER_BYTES + ADDRESS_BYTES) {
    const from = readAddress(record, RECORD_HEADER_BYTES);
    // In place of the record, so that the heap does not hold both while the protocol runs.
    record = record.slice(RECORD_HEADER_BYTES + ADDRESS_BYTES);
    await tether.host.receive(from, record);
  } else {
    if (record[0] === Kind.Neighbours) setNeighbours(tether, record);
    await breathe();
  }
  if (record) client.poll(ds.millis());
  return true;
}

function flush(tether: Tether, client: TetherClient): void {
  if (tether.held) client.send(tether.held);
  tether.held = undefined;
  if (client.output && !writeSocket(client.output) && !client.failure) client.failure = CLOSED;
  client.output = undefined;
}

function isAccepted(host: LinkHost, fleetKey: Bytes): boolean {
  for (const key of host.keys()) if (key === fleetKey || sameBytes(key, 0, fleetKey, 0, key.length)) return true;
  return false;
}

function setNeighbours(tether: Tether, record: Bytes): void {
  const bytesMax = RECORD_HEADER_BYTES + NEIGHBOURS_TOLD_MAX * ADDRESS_BYTES;
  const list = record.slice(RECORD_HEADER_BYTES, Math.min(record.length, bytesMax));
  const old = tether.neighbours;
  tether.neighbours = list;
  for (let at = 0; old && at + ADDRESS_BYTES <= old.length; at += ADDRESS_BYTES)
    if (!isListed(list, readAddress(old, at))) tether.host.removeNeighbour(readAddress(old, at));
  for (let at = 0; at + ADDRESS_BYTES <= list.length; at += ADDRESS_BYTES)
    tether.host.addNeighbour(readAddress(list, at));
}

function isListed(list: Bytes, address: Address): boolean {
  for (let at = 0; at + ADDRESS_BYTES <= list.length; at += ADDRESS_BYTES)
    if (readAddress(list, at) === address) return true;
  return false;
}
