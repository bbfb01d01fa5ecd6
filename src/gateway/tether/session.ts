import { hostPrimitives } from "../../host/cryptography.js";
import type { Bytes } from "../../protocol/base/bytes.js";
import type { Address } from "../../protocol/base/platform.js";
import { makeWelcome } from "../../protocol/tether/admission.js";
import { type Channel, End, newChannel, newRecord, openRecord, sealRecord } from "../../protocol/tether/channel.js";
import { frameOf } from "../../protocol/tether/frames.js";
import {
  ADDRESS_BYTES,
  BARE,
  DEAD_BEATS,
  Kind,
  PING_BEATS,
  readAddress,
  RECORD_COST_BYTES,
  RECORD_HEADER_BYTES,
  SEALED_BYTES_MAX,
  WINDOW_BYTES,
} from "../../protocol/tether/wire.js";
import type { FrameHandler } from "./connection.js";
import type { Applicant } from "./lobby.js";

/** A board's event loop answers a ping in tens of milliseconds. Past this, a ping may be owed a second answer. */
const PING_AGAIN_MS = 500;

export interface SessionListener {
  nowMs(): number;
  datagram(to: Address, datagram: Bytes): void;
  /** The window has more room. */
  credited(): void;
  ended(): void;
}

function bareFrame(record: Bytes): Bytes {
  const frame = frameOf(hostPrimitives, record);
  frame.setAt(0, "u16", BARE + record.length);
  return frame;
}

/** One admitted connection: its records, the board's window, and whether the board is still there. */
export class Session implements FrameHandler {
  readonly frameBytesMax = SEALED_BYTES_MAX;
  heardAtMs: number;
  private pingedAtMs = -Infinity;
  private inFlightBytes = 0;
  /** The board has sent a bare datagram, so it takes them too. */
  private mayBare = false;
  private readonly channel: Channel;

  constructor(
    readonly board: Applicant,
    private readonly beatMs: number,
    private readonly listener: SessionListener,
  ) {
    this.channel = newChannel(End.Gateway, board.sessionKey);
    this.heardAtMs = listener.nowMs();
    board.connection.handler = this;
    board.connection.write(makeWelcome(hostPrimitives, board.sessionKey, beatMs));
    this.offer(newRecord(hostPrimitives, Kind.TakesBare, 0));
  }

  /** Sends the record if the window has room for it. */
  offer(record: Bytes): boolean {
    if (this.inFlightBytes + record.length + RECORD_COST_BYTES > WINDOW_BYTES) return false;
    this.inFlightBytes += record.length + RECORD_COST_BYTES;
    const isBare = this.mayBare && record[0] === Kind.Datagram;
    this.board.connection.write(isBare ? bareFrame(record) : sealRecord(hostPrimitives, this.channel, record));
    return true;
  }

  /** A board with a full window gets no ping: it owes credit, which says as much. */
  ping(nowMs: number): void {
    if (nowMs - this.pingedAtMs < PING_AGAIN_MS && this.pingedAtMs > this.heardAtMs) return;
    this.pingedAtMs = nowMs;
    this.offer(newRecord(hostPrimitives, Kind.Ping, 0));
  }

  poll(nowMs: number): void {
    const silentMs = nowMs - this.heardAtMs;
    if (silentMs >= DEAD_BEATS * this.beatMs) this.end();
    else if (silentMs >= PING_BEATS * this.beatMs && this.pingedAtMs <= this.heardAtMs) this.ping(nowMs);
  }

  frame(content: Bytes): void {
    this.take(openRecord(hostPrimitives, this.channel, content));
  }

  bare(record: Bytes): void {
    this.mayBare = true;
    this.take(record[0] === Kind.Datagram && record.length >= RECORD_HEADER_BYTES ? record : undefined);
  }

  private take(record: Bytes | undefined): void {
    if (!record || record.getAt(1, "u16") > this.inFlightBytes) return this.end();
    this.heardAtMs = this.listener.nowMs();
    const credit = record.getAt(1, "u16");
    this.inFlightBytes -= credit;
    const datagramFrom = RECORD_HEADER_BYTES + ADDRESS_BYTES;
    if (record[0] === Kind.Ping) this.offer(newRecord(hostPrimitives, Kind.Ack, 0));
    if (credit > 0) this.listener.credited();
    if (record[0] === Kind.Datagram && record.length > datagramFrom)
      this.listener.datagram(readAddress(record, RECORD_HEADER_BYTES), record.slice(datagramFrom));
  }

  malformed(): void {
    this.end();
  }

  closed(): void {
    this.listener.ended();
  }

  end(): void {
    this.board.connection.close();
    this.listener.ended();
  }
}
