// Which messages a receiver has taken: for each stream, the highest sequence and a bit for each of the latest 16.
// A stream is forgotten only to make room, and only after its senders have stopped waiting. From then on a message
// of an unknown stream may be a stray copy, so its sender must vouch for it with a ticket newer than that time.
import type { Bytes } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import { At, sequenceIn, streamIn } from "./frame.js";
import { SEQUENCE_MAX, streamsMax, WINDOW } from "./limits.js";

const enum Entry {
  Stream = 0,
  /** The second by which every sender of a message in it has given up. */
  Expiry = 4,
  Highest = 8,
  Taken = 10,
  /** Sequences below this need a ticket. `SEQUENCE_MAX` stands for all. */
  DoubtBelow = 12,
  Bytes = 14,
}
/** The table starts with the latest expiry among the forgotten streams, or 0. */
const HORIZON = 0;
const FIRST_ENTRY = 4;

export const NO_ENTRY = -1;

export const enum Standing {
  New,
  Taken,
  /** It may have been taken and forgotten. */
  Doubtful,
  /** It is older than the window, so its sender no longer waits. */
  Stale,
}

export function newStreams(context: Context): Bytes {
  return context.platform.alloc(FIRST_ENTRY + streamsMax(context.capacity) * Entry.Bytes);
}

export function secondOf(ms: number): number {
  return Math.floor(ms / 1000);
}

/** The entry of this stream, or else the free one where it belongs. Entries are reused but never freed. */
function probe(streams: Bytes, stream: number): number {
  const start = FIRST_ENTRY + (stream & 63) * Entry.Bytes;
  let entry = start;
  for (;;) {
    const found = streams.getAt(entry, "i32");
    if (found === stream || found === 0) return entry;
    entry += Entry.Bytes;
    if (entry === streams.length) entry = FIRST_ENTRY;
    if (entry === start) return NO_ENTRY;
  }
}

export function entryOf(streams: Bytes, frame: Bytes): number {
  const entry = probe(streams, streamIn(frame));
  return entry !== NO_ENTRY && streams.getAt(entry, "i32") !== 0 ? entry : NO_ENTRY;
}

export function standingOf(context: Context, streams: Bytes, entry: number, frame: Bytes): Standing {
  const horizon = streams.getAt(HORIZON, "u32");
  let isDoubtful = horizon > 0;
  if (entry !== NO_ENTRY) {
    const sequence = sequenceIn(frame);
    const age = streams.getAt(entry + Entry.Highest, "u16") - sequence;
    if (age >= WINDOW) return Standing.Stale;
    if (age >= 0 && ((streams.getAt(entry + Entry.Taken, "u16") >> age) & 1) === 1) return Standing.Taken;
    const doubtBelow = streams.getAt(entry + Entry.DoubtBelow, "u16");
    isDoubtful = sequence < doubtBelow || doubtBelow === SEQUENCE_MAX;
  }
  if (!isDoubtful) return Standing.New;
  const hasTicket =
    frame.getAt(At.TicketBoot, "i32") === context.boot && frame.getAt(At.TicketSecond, "u32") >= horizon;
  return hasTicket ? Standing.New : Standing.Doubtful;
}

function forgetOldest(context: Context, streams: Bytes): number {
  let oldest = NO_ENTRY;
  let expiry = secondOf(context.nowMs) + 1;
  for (let entry = FIRST_ENTRY; entry < streams.length; entry += Entry.Bytes) {
    const candidate = streams.getAt(entry + Entry.Expiry, "u32");
    if (candidate >= expiry) continue;
    oldest = entry;
    expiry = candidate;
  }
  if (oldest !== NO_ENTRY) streams.setAt(HORIZON, "u32", Math.max(expiry, streams.getAt(HORIZON, "u32")));
  return oldest;
}

/** Gives a new stream an entry, or `NO_ENTRY` if every one is still needed. */
export function admit(context: Context, streams: Bytes, frame: Bytes): number {
  const stream = streamIn(frame);
  const mayBeForgotten = streams.getAt(HORIZON, "u32") > 0;
  let entry = probe(streams, stream);
  if (entry === NO_ENTRY) entry = forgetOldest(context, streams);
  if (entry === NO_ENTRY) return NO_ENTRY;
  streams.fillAt(entry, Entry.Bytes, 0);
  streams.setAt(entry, "i32", stream);
  if (mayBeForgotten) {
    // Whatever the sender numbers after this copy left cannot have been here before.
    const isNewest = frame.getAt(At.StreamsSince, "u16") === 0;
    const doubtBelow = isNewest ? frame.getAt(At.NewestSequence, "u16") + 1 : SEQUENCE_MAX;
    streams.setAt(entry + Entry.DoubtBelow, "u16", doubtBelow);
  }
  return entry;
}

/** When a frame's sender has surely given up, by this device's clock: clocks differ by under 1%. */
export function expiryOf(context: Context, frame: Bytes): number {
  return secondOf(context.nowMs + 1.02 * frame.getAt(At.TimeoutMs, "u32")) + 1;
}

export function keep(context: Context, streams: Bytes, entry: number, frame: Bytes): void {
  const expiry = Math.max(expiryOf(context, frame), streams.getAt(entry + Entry.Expiry, "u32"));
  streams.setAt(entry + Entry.Expiry, "u32", expiry);
}

export function markTaken(streams: Bytes, entry: number, frame: Bytes): void {
  const sequence = sequenceIn(frame);
  const age = streams.getAt(entry + Entry.Highest, "u16") - sequence;
  if (age >= WINDOW) return;
  let taken = streams.getAt(entry + Entry.Taken, "u16");
  if (age >= 0) taken |= 1 << age;
  else {
    taken = age <= -WINDOW ? 1 : ((taken << -age) & 0xffff) | 1;
    streams.setAt(entry + Entry.Highest, "u16", sequence);
  }
  streams.setAt(entry + Entry.Taken, "u16", taken);
}

/** True if a message that the sender numbered after this copy left has been taken. A sender's streams count up. */
export function isOvertaken(streams: Bytes, frame: Bytes): boolean {
  const newest = streamIn(frame) + frame.getAt(At.StreamsSince, "u16");
  for (let entry = FIRST_ENTRY; entry < streams.length; entry += Entry.Bytes) {
    const ahead = streams.getAt(entry, "i32") - newest;
    if (ahead < 0 || ahead >= WINDOW || streams.getAt(entry + Entry.Taken, "u16") === 0) continue;
    if (ahead > 0 || streams.getAt(entry + Entry.Highest, "u16") > frame.getAt(At.NewestSequence, "u16")) return true;
  }
  return false;
}
