import type { Bytes } from "../../src/protocol/base/bytes.js";
import type { Claim } from "../../src/protocol/tether/admission.js";
import { CHALLENGE_BYTES, makeHello, makeProof, openWelcome, sessionKey } from "../../src/protocol/tether/admission.js";
import type { Channel } from "../../src/protocol/tether/channel.js";
import { End, newChannel, newRecord, openRecord, sealRecord } from "../../src/protocol/tether/channel.js";
import { FrameReader, joinBytes } from "../../src/protocol/tether/frames.js";
import type { Primitives } from "../../src/protocol/tether/wire.js";
import {
  ADMISSION_BYTES_MAX,
  ADMISSION_MS,
  CREDIT_DUE_BYTES,
  DEAD_BEATS,
  Kind,
  LENGTH_BYTES,
  PING_BEATS,
  RECORD_COST_BYTES,
  Refusal,
  SEALED_BYTES_MAX,
  Step,
} from "../../src/protocol/tether/wire.js";

/** What is needed only until the welcome. */
interface Handshake {
  claim: Claim;
  fleetKeys: Bytes[];
  hello: Bytes;
  sessionKeys: Bytes[];
}

/** A board's end of one connection, for crowds of boards on Node. It seals every record, as the first release did. Its owner feeds `reader`, writes and clears `output`, and closes on `failure`. */
export class TetherClient {
  readonly reader = new FrameReader();
  output: Bytes | undefined;
  /** Why the connection must end, as words that follow the gateway's name. */
  failure: string | undefined;
  /** Set once it is admitted, like `fleetKey`. */
  channel: Channel | undefined;
  fleetKey: Bytes | undefined;
  handshake: Handshake | undefined;
  beatMs = 0;
  owedBytes = 0;
  hasPinged = false;

  constructor(
    readonly primitives: Primitives,
    claim: Claim,
    fleetKeys: Bytes[],
    public heardAtMs: number,
  ) {
    const frame = makeHello(primitives, claim.name);
    this.output = frame;
    this.handshake = { claim, fleetKeys, hello: frame.slice(LENGTH_BYTES), sessionKeys: [] };
  }

  /** The next record that has come whole. Taking it earns the gateway credit, so handle it before taking another. */
  next(nowMs: number): Bytes | undefined {
    while (!this.failure) {
      const content = this.reader.next(this.primitives, this.channel ? SEALED_BYTES_MAX : ADMISSION_BYTES_MAX);
      if (content === undefined) break;
      if (content === null) this.failure = "does not speak the tether protocol";
      else if (this.handshake) admit(this, this.handshake, content, nowMs);
      else return take(this, content, nowMs);
    }
    return undefined;
  }

  /** Before admission, the record is lost. */
  send(record: Bytes): void {
    if (!this.channel) return;
    record.setAt(1, "u16", this.owedBytes);
    this.owedBytes = 0;
    write(this, sealRecord(this.primitives, this.channel, record));
  }

  /** Returns credit and watches for silence. It gives the time of its next call. */
  poll(nowMs: number): number {
    const deadAtMs = this.heardAtMs + (this.channel ? DEAD_BEATS * this.beatMs : ADMISSION_MS);
    if (nowMs >= deadAtMs && !this.failure) this.failure = "does not answer";
    if (this.owedBytes >= CREDIT_DUE_BYTES) this.send(newRecord(this.primitives, Kind.Ack, 0));
    if (!this.channel || this.hasPinged) return deadAtMs;
    const pingAtMs = this.heardAtMs + PING_BEATS * this.beatMs;
    if (nowMs < pingAtMs) return pingAtMs;
    this.hasPinged = true;
    this.send(newRecord(this.primitives, Kind.Ping, 0));
    return deadAtMs;
  }
}

function write(client: TetherClient, frame: Bytes): void {
  client.output = client.output ? joinBytes(client.primitives, client.output, frame) : frame;
}

function take(client: TetherClient, content: Bytes, nowMs: number): Bytes | undefined {
  const record = client.channel && openRecord(client.primitives, client.channel, content);
  if (!record) {
    client.failure = "sent a record that does not open";
    return undefined;
  }
  client.heardAtMs = nowMs;
  client.hasPinged = false;
  // Only a gateway that ignores the window can run this up.
  client.owedBytes = Math.min(65535, client.owedBytes + record.length + RECORD_COST_BYTES);
  if (record[0] === Kind.Ping) client.send(newRecord(client.primitives, Kind.Ack, 0));
  return record;
}

function admit(client: TetherClient, handshake: Handshake, content: Bytes, nowMs: number): void {
  const primitives = client.primitives;
  const sessionKeys = handshake.sessionKeys;
  if (content[0] === Step.Challenge && content.length === CHALLENGE_BYTES && sessionKeys.length === 0) {
    for (const key of handshake.fleetKeys) sessionKeys.push(sessionKey(primitives, key, handshake.hello, content));
    write(client, makeProof(primitives, sessionKeys, handshake.claim));
    return;
  }
  for (let i = 0; i < sessionKeys.length; i++) {
    client.beatMs = openWelcome(primitives, sessionKeys[i], content);
    if (client.beatMs === 0) continue;
    client.channel = newChannel(End.Board, sessionKeys[i]);
    client.fleetKey = handshake.fleetKeys[i];
    client.handshake = undefined;
    client.heardAtMs = nowMs;
    return;
  }
  client.failure = content[0] === Step.Refused ? refusalText(content[1]) : "did not prove that it has the fleet's key";
}

function refusalText(reason: Refusal): string {
  if (reason === Refusal.WrongKey) return "has another key. Flash this board again";
  if (reason === Refusal.DuplicateName) return "already has a board of this name. Rename one";
  if (reason === Refusal.Full) return "has no room for another board";
  if (reason === Refusal.Version) return "runs another version of Systole";
  return "refused this board";
}
