// Carries a Wi-Fi board's datagrams to a gateway over TCP.
import * as ds from "@devicescript/core";
import { sameBytes } from "../../../src/protocol/base/bytes.js";
import type { Address } from "../../../src/protocol/base/platform.js";
import {
  CHALLENGE_BYTES,
  makeHello,
  makeProof,
  openWelcome,
  sessionKey,
} from "../../../src/protocol/tether/admission.js";
import { UPDATE_HOST_BYTES_MAX, updateAddress } from "../../../src/protocol/tether/update-address.js";
import {
  ADDRESS_BYTES,
  Kind,
  LENGTH_BYTES,
  NEIGHBOURS_TOLD_MAX,
  readAddress,
  RECORD_HEADER_BYTES,
  Refusal,
  Step,
} from "../../../src/protocol/tether/wire.js";
import { reclaimSocket, setChannel } from "../../board/channel.js";
import { breathe, sleep } from "../../clock.js";
import type { Link, LinkHost } from "../../link.js";
import type { TetherSettings } from "../settings.js";
import { closeSocket, openSocket } from "./socket.js";
import { admit, CLOSED, readFrame, readRecord, resetStream, sendDatagram, writeFrame } from "./stream.js";
import { runWifi, wifiSignal } from "./wifi.js";

/** The wait after every gateway has failed doubles between these. With a connect's timeout, it is under 30 s. */
const BACKOFF_MS_MIN = 250;
const BACKOFF_MS_MAX = 4000;
/** An ESP32 tells of a connection's end a turn after its last data. Reclaiming the socket takes one turn more. */
const SETTLE_MS = 20;
/** A connection that lasted this long was sound, so its end calls for no backoff. */
const SOUND_MS = 2000;

/** How often it looks whether the board still has the key that admitted it. */
const KEY_CHECK_MS = 1000;

const NETWORK_RETRY_MS = 500;
/** Joining Wi-Fi can take a scan or two. */
const NETWORK_PATIENCE_MS = 30000;

const DATAGRAM_AT = RECORD_HEADER_BYTES + ADDRESS_BYTES;

let host: LinkHost;
/** The gateway's last list of neighbours, as its record. */
let neighbours: Buffer = hex``;
let admittedAtMs = 0;

export function startTether(given: LinkHost, settings: TetherSettings): Link {
  host = given;
  if (settings.wifi) runWifi.start(settings.wifi.ssid, settings.wifi.password);
  if (settings.gateways.length > 0) run.start(settings.gateways);
  return { send: sendDatagram, signal: wifiSignal };
}

async function run(gateways: TetherSettings["gateways"]): Promise<void> {
  const boot = host.platform.random(4).getAt(0, "i32");
  const count = gateways.length;
  let failures = 0;
  for (let index = 0; ;) {
    const gateway = gateways[index];
    const place = `${gateway.host}:${gateway.port}`;
    let failure = "cannot be reached";
    admittedAtMs = Infinity;
    try {
      if (await dial(gateway.host, gateway.port)) await converse(await join(boot), place);
    } catch (error) {
      failure = (error as Error).message;
    }
    closeSocket();
    resetStream(host.platform);
    failures = ds.millis() - admittedAtMs >= SOUND_MS ? 0 : failures + 1;
    // A gateway that closes a sound connection may only have changed its key, and if it died it refuses at once.
    if (failures > 0 || failure !== CLOSED) {
      // Once for each gateway in an outage, so that the board's last error is not rewritten all night.
      if (failures <= count) host.reportError(`gateway ${place} ${failure}`);
      index = (index + 1) % count;
    }
    await sleep(failures > 0 && failures % count === 0 ? backoffMs(failures / count) : SETTLE_MS);
  }
}

/** Jittered, so that a fleet does not come back in one burst. */
function backoffMs(rounds: number): number {
  const fullMs = Math.min(BACKOFF_MS_MAX, BACKOFF_MS_MIN << Math.min(rounds - 1, 8));
  return fullMs * (0.5 + host.platform.random(1)[0] / 512);
}

/** Waits for as long as the board has no network, which is no gateway's fault. */
async function dial(name: string, port: number): Promise<boolean> {
  for (let waitedMs = 0; ; waitedMs += NETWORK_RETRY_MS) {
    let isOpen: boolean | undefined;
    try {
      await reclaimSocket();
      isOpen = await openSocket(name, port);
    } catch {
      if (waitedMs === NETWORK_PATIENCE_MS) host.reportError("Wi-Fi is not joined. Check its name and password");
    }
    if (isOpen !== undefined) return isOpen;
    await sleep(NETWORK_RETRY_MS);
  }
}

/** Goes through admission, and gives the fleet's key that did it. */
async function join(boot: number): Promise<Buffer> {
  const platform = host.platform;
  const name = Buffer.from(host.name);
  const fleetKeys = host.keys();
  const hello = makeHello(platform, name);
  resetStream(platform);
  writeFrame(hello);
  let answer = await readFrame();
  if (answer[0] === Step.Challenge && answer.length === CHALLENGE_BYTES) {
    const keys: Buffer[] = [];
    for (const key of fleetKeys) keys.push(sessionKey(platform, key, hello.slice(LENGTH_BYTES), answer));
    writeFrame(makeProof(platform, keys, { name, boot }));
    answer = await readFrame();
    for (let i = 0; i < keys.length; i++) {
      const beatMs = openWelcome(platform, keys[i], answer);
      if (beatMs === 0) continue;
      admit(keys[i], beatMs);
      return fleetKeys[i];
    }
  }
  throw new Error(answer[0] === Step.Refused ? refusalText(answer[1]) : "did not prove that it has the fleet's key");
}

function refusalText(reason: Refusal): string {
  if (reason === Refusal.WrongKey) return "has another key. Flash this board again";
  if (reason === Refusal.DuplicateName) return "already has a board of this name. Rename one";
  if (reason === Refusal.Full) return "has no room for another board";
  if (reason === Refusal.Version) return "runs another version of Systole";
  return "refused this board";
}

/** Goes on until it throws. */
async function converse(fleetKey: Buffer, place: string): Promise<void> {
  // So updates come from the gateway that the board uses, under a key that follows the fleet's.
  if (place.length <= UPDATE_HOST_BYTES_MAX)
    setChannel.start(updateAddress(host.platform, fleetKey, Buffer.from(host.name), place));
  admittedAtMs = ds.millis();
  host.linkChanged();
  for (let checkAtMs = 0; ;) {
    await takeRecord();
    if (ds.millis() < checkAtMs) continue;
    checkAtMs = ds.millis() + KEY_CHECK_MS;
    if (!isAccepted(fleetKey)) throw new Error(CLOSED);
  }
}

async function takeRecord(): Promise<void> {
  let record = await readRecord();
  if (record[0] === Kind.Datagram && record.length > DATAGRAM_AT) {
    const from = readAddress(record, RECORD_HEADER_BYTES);
    const datagram = Buffer.alloc(record.length - DATAGRAM_AT);
    datagram.blitAt(0, record, DATAGRAM_AT, datagram.length);
    // So that the heap does not hold both while the protocol runs.
    record = datagram;
    await host.receive(from, record);
  } else {
    if (record[0] === Kind.Neighbours) setNeighbours(record);
    await breathe();
  }
}

function isAccepted(fleetKey: Buffer): boolean {
  for (const key of host.keys()) if (key === fleetKey || sameBytes(key, 0, fleetKey, 0, key.length)) return true;
  return false;
}

function setNeighbours(record: Buffer): void {
  const before = addressesIn(neighbours);
  const after = addressesIn(record);
  neighbours = record.slice(0, RECORD_HEADER_BYTES + after.length * ADDRESS_BYTES);
  for (const address of before) if (!after.includes(address)) host.removeNeighbour(address);
  for (const address of after) host.addNeighbour(address);
}

function addressesIn(record: Buffer): Address[] {
  const addresses: Address[] = [];
  for (let at = RECORD_HEADER_BYTES; at + ADDRESS_BYTES <= record.length; at += ADDRESS_BYTES)
    if (addresses.length < NEIGHBOURS_TOLD_MAX) addresses.push(readAddress(record, at));
  return addresses;
}
