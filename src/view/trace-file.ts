import { basename } from "node:path";
import { InputError } from "../base/errors.js";
import { notATrace, readTrace } from "../trace/reader.js";
import type { FeedEvent } from "./feed.js";
import { Condenser } from "./model/condense.js";
import { isUnixTime } from "./model/words.js";
import { type Message, WIRE_VERSION } from "./wire.js";

const CHUNK_EVENTS = 5000;

export interface TraceFile {
  name: string;
  events: FeedEvent[];
  /** What the user should know about what was left out. */
  note?: string;
}

/** Reads a trace up to its last whole line. */
export async function readTraceFile(path: string): Promise<TraceFile> {
  const condenser = new Condenser();
  const events: FeedEvent[] = [];
  const cutLine = await readTrace(path, (line) => {
    const event = condenser.condense(line);
    // A host's clock can be set back, and a replay needs time order.
    if (event) events.push({ ...event, t: Math.max(event.t, events.at(-1)?.t ?? 0) });
  });
  if (events.length === 0)
    throw cutLine > 0 ? notATrace(path, cutLine) : new InputError(`${path}: it holds no events to show.`);
  const note = cutLine > 0 ? `The trace is cut short in line ${cutLine}. It is shown up to there.` : undefined;
  return { name: basename(path), events, note };
}

/** All that a page needs to replay it. On a host's clock, a small `atMs` counts from the first event. */
export function* replayMessages({ name, events, note }: TraceFile, atMs?: number): Generator<Message> {
  const originMs = isUnixTime(events[0].t) && !isUnixTime(atMs ?? 0) ? events[0].t : 0;
  const source = { kind: "trace", title: name } as const;
  yield { kind: "replay", version: WIRE_VERSION, source, note, atMs: atMs === undefined ? atMs : originMs + atMs };
  for (let start = 0; start < events.length; start += CHUNK_EVENTS) {
    yield { kind: "events", events: events.slice(start, start + CHUNK_EVENTS) };
  }
  yield { kind: "loaded" };
}
