import { messageOf } from "../base/errors.js";
import type { FeedEvent, LiveSource } from "./feed.js";
import { parseAction } from "./actions.js";
import { EventStream } from "../http/event-stream.js";
import { HttpError, readJson, sendJson } from "../http/messages.js";
import { listen, type ListenOptions, type Route, type HttpServer } from "../http/server.js";
import { Condenser } from "./model/condense.js";
import { applyEvent } from "./model/apply.js";
import { emptyPicture } from "./model/picture.js";
import { pageFiles } from "./page-files.js";
import { ACTIONS_PATH, EVENTS_PATH, HEARTBEAT_MS, type Message, WIRE_VERSION } from "./wire.js";

/** Events go out in batches, so that one round of a large fleet is a few writes. */
const BATCH_MS = 50;
const BATCH_EVENTS_MAX = 1000;

export interface ServeOptions extends ListenOptions {
  /** More paths on the same port, behind the same guards. */
  route?: Route;
}

export interface LiveView extends HttpServer {
  /** Takes any trace event or FeedEvent, and ignores the kinds that the view does not show. */
  publish(event: FeedEvent | { t: number; event: string }): void;
}

/** Serves the page for a running fleet: its event stream, and the actions that it asks for. */
export async function serveView(source: LiveSource, options: ServeOptions = {}): Promise<LiveView> {
  const picture = emptyPicture();
  const condenser = new Condenser();
  const stream = new EventStream();
  let batch: FeedEvent[] = [];
  let batchTimer: NodeJS.Timeout | undefined;

  function flush(): void {
    clearTimeout(batchTimer);
    batchTimer = undefined;
    stream.send({ kind: "events", events: batch } satisfies Message);
    batch = [];
  }

  const server = await listen(
    pageFiles,
    async (request, response, url) => {
      const asked = `${request.method} ${url.pathname}`;
      if (asked === `GET /${EVENTS_PATH}`) {
        // The picture already holds what waits in the batch.
        flush();
        const info = { kind: source.kind, title: source.title };
        stream.add(response, { kind: "live", version: WIRE_VERSION, source: info, picture } satisfies Message);
      } else if (asked === `POST /${ACTIONS_PATH}`) {
        await act(source, await readJson(request));
        sendJson(response, 202, {});
      } else {
        return options.route?.(request, response, url) ?? false;
      }
      return true;
    },
    options,
  );
  const heartbeat = setInterval(flush, HEARTBEAT_MS).unref();

  return {
    ...server,
    publish(raw) {
      const event = condenser.condense(raw);
      if (!event) return;
      applyEvent(picture, event);
      if (stream.clientCount === 0) return;
      if (batch.push(event) >= BATCH_EVENTS_MAX) flush();
      else batchTimer ??= setTimeout(flush, BATCH_MS).unref();
    },
    close() {
      clearInterval(heartbeat);
      flush();
      stream.close();
      return server.close();
    },
  };
}

async function act(source: LiveSource, body: unknown): Promise<void> {
  const action = parseAction(body, source);
  try {
    await source.act(action);
  } catch (error) {
    throw new HttpError(409, messageOf(error));
  }
}
