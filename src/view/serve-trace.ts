import { pipeline } from "node:stream/promises";
import { EVENT_STREAM_HEADERS, frame } from "../http/event-stream.js";
import { listen, type ListenOptions, type HttpServer } from "../http/server.js";
import { pageFiles } from "./page-files.js";
import { replayMessages, type TraceFile } from "./trace-file.js";
import { EVENTS_PATH } from "./wire.js";

/** Serves the page for a recorded trace, paused at `atMs` if that is given. */
export function serveTrace(trace: TraceFile, atMs?: number, options: ListenOptions = {}): Promise<HttpServer> {
  function* frames(): Generator<Buffer> {
    for (const message of replayMessages(trace, atMs)) yield frame(message);
  }
  return listen(
    pageFiles,
    async (request, response, url) => {
      if (request.method !== "GET" || url.pathname !== `/${EVENTS_PATH}`) return false;
      await pipeline(frames, response.writeHead(200, EVENT_STREAM_HEADERS));
      return true;
    },
    options,
  );
}
