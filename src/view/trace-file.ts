import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { InputError, messageOf } from "../base/errors.js";
import { TRACE_VERSION } from "../trace/live-writer.js";
import type { FeedEvent } from "./feed.js";
import { Condenser } from "./model/condense.js";
import { isUnixTime } from "./model/words.js";
import { type Message, WIRE_VERSION } from "./wire.js";

/** The page keeps what is left of a trace after condensing, which at this size is up to a million events. */
export const TRACE_BYTES_MAX = 256 * 1024 * 1024;

/** The longest real line, a view of 64 members, is about 20 KB. */
const LINE_LENGTH_MAX = 1024 * 1024;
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
  let number = 0;
  let brokenLine = 0;
  for await (const line of linesOf(path)) {
    number++;
    if (line.trim() === "") continue;
    if (brokenLine > 0) throw notATrace(path, brokenLine);
    const raw = parseLine(line);
    if (!raw) brokenLine = number;
    if (raw?.event === "boot" && Number(raw.version) > TRACE_VERSION)
      throw new InputError(`${path}:${number}: this trace is from a later Systole. Update to open it.`);
    const event = raw && condenser.condense(raw);
    // A host's clock can be set back, and a replay needs time order.
    if (event) events.push({ ...event, t: Math.max(event.t, events.at(-1)?.t ?? 0) });
  }
  if (events.length === 0) {
    throw brokenLine > 0 ? notATrace(path, brokenLine) : new InputError(`${path}: it holds no events to show.`);
  }
  const note = brokenLine > 0 ? `The trace is cut short in line ${brokenLine}. It is shown up to there.` : undefined;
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

function parseLine(line: string): { event: string; version?: unknown } | undefined {
  try {
    const value = JSON.parse(line.trim());
    return typeof value?.t === "number" && typeof value.event === "string" ? value : undefined;
  } catch {
    return undefined;
  }
}

async function* linesOf(path: string): AsyncGenerator<string> {
  let rest = "";
  try {
    checkSize(path, (await stat(path)).size);
    const stream = createReadStream(path, "utf8");
    for await (const chunk of stream) {
      // A pipe has no size until it has been read.
      checkSize(path, stream.bytesRead);
      const lines = (rest + chunk).split("\n");
      rest = lines.pop() ?? "";
      yield* lines;
      if (rest.length > LINE_LENGTH_MAX) throw new InputError(`${path}: a line of over 1 MB is no trace event.`);
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    const causes: Record<string, string> = { ENOENT: "there is no such file", EISDIR: "it is a folder" };
    const cause = causes[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
    throw new InputError(`${path}: ${cause}. Give the file that "--trace" wrote.`);
  }
  yield rest;
}

function checkSize(path: string, bytes: number): void {
  if (bytes <= TRACE_BYTES_MAX) return;
  const megabytes = TRACE_BYTES_MAX / 1024 / 1024;
  throw new InputError(
    `${path}: the view opens traces of up to ${megabytes} MB. Keep the part that you need: any run of lines opens.`,
  );
}

function notATrace(path: string, line: number): InputError {
  return new InputError(
    `${path}:${line}: this is no trace event. A trace has one JSON object a line, with "t" and "event".`,
  );
}
