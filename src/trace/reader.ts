import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { InputError, messageOf } from "../base/errors.js";
import { TRACE_VERSION } from "./events.js";

/** The page keeps what is left of a trace after condensing, which at this size is up to a million events. */
export const TRACE_BYTES_MAX = 256 * 1024 * 1024;

/** The longest real line, a view of 64 members, is about 20 KB. */
const LINE_LENGTH_MAX = 1024 * 1024;

/** Gives `take` each line, checked only for a time and a kind. It returns a cut last line's number, or else 0. */
export async function readTrace(path: string, take: (line: { event: string }) => void): Promise<number> {
  let number = 0;
  let brokenLine = 0;
  for await (const line of linesOf(path)) {
    number++;
    if (line.trim() === "") continue;
    if (brokenLine > 0) throw notATrace(path, brokenLine);
    const raw = parseLine(line);
    if (raw?.event === "boot" && Number(raw.version) > TRACE_VERSION)
      throw new InputError(`${path}:${number}: this trace is from a later Systole. Update to open it.`);
    if (raw) take(raw);
    else brokenLine = number;
  }
  return brokenLine;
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

export function notATrace(path: string, line: number): InputError {
  return new InputError(
    `${path}:${line}: this is no trace event. A trace has one JSON object a line, with "t" and "event".`,
  );
}
