import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../base/errors.js";
import type { FeedEvent, LiveEvent, LiveSource, Word } from "./feed.js";
import { parseAction } from "./actions.js";
import { EventStream } from "../http/event-stream.js";
import { HttpError, readJson, sendJson } from "../http/messages.js";
import { listen, type ListenOptions, type Route, type HttpServer } from "../http/server.js";
import { Condenser } from "./model/condense.js";
import { applyEvent } from "./model/apply.js";
import { emptyPicture } from "./model/picture.js";
import { pageFiles } from "./page-files.js";
import { ACTIONS_PATH, type Answer, EVENTS_PATH, HEARTBEAT_MS, type Message, WIRE_VERSION } from "./wire.js";

/** Events go out in batches, so that one round of a large fleet is a few writes. */
const BATCH_MS = 50;
const BATCH_EVENTS_MAX = 1000;
/** An action may wait for the fleet, whose intervals can be long. Its request waits only this long. */
const PATIENCE_MS = 3000;

export interface ServeOptions extends ListenOptions {
  /** More paths on the same port, behind the same guards. */
  route?: Route;
}

export interface LiveView extends HttpServer {
  /** Takes any trace event or FeedEvent, and ignores the kinds that the view does not show. */
  publish(event: FeedEvent | { t: number; event: string }): void;
  tell(event: LiveEvent): void;
  isWatched(): boolean;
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

  function show(event: FeedEvent | undefined): void {
    if (!event) return;
    applyEvent(picture, event);
    if (stream.clientCount === 0) return;
    if (batch.push(event) >= BATCH_EVENTS_MAX) flush();
    else batchTimer ??= setTimeout(flush, BATCH_MS).unref();
  }

  const say = (word: Word): void => show({ t: source.nowMs?.() ?? picture.nowMs, event: "word", ...word });

  const server = await listen(
    pageFiles,
    async (request, response, url) => {
      const asked = `${request.method} ${url.pathname}`;
      if (asked === `GET /${EVENTS_PATH}`) {
        source.refresh?.();
        // The picture already holds what waits in the batch.
        flush();
        const info = { kind: source.kind, title: source.title };
        stream.add(response, { kind: "live", version: WIRE_VERSION, source: info, picture } satisfies Message);
      } else if (asked === `POST /${ACTIONS_PATH}`) {
        const ending = act(source, await readJson(request), say);
        sendJson(response, 202, await Promise.race([ending, sleep(PATIENCE_MS, { isOpen: true }, { ref: false })]));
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
    publish: (raw) => show(condenser.condense(raw)),
    tell: show,
    isWatched: () => stream.clientCount > 0,
    async close() {
      clearInterval(heartbeat);
      flush();
      stream.close();
      // The last events leave in the next turn.
      await setImmediate();
      return server.close();
    },
  };
}

/** Whatever comes of it is said in the log, for every page that watches. */
async function act(source: LiveSource, body: unknown, say: (word: Word) => void): Promise<Answer> {
  let action;
  try {
    action = parseAction(body, source);
    const word = (await source.act(action)) ?? undefined;
    if (word) say(word);
    return { word };
  } catch (error) {
    if (action?.verb !== "look") say({ tone: "bad", text: `Not done: ${messageOf(error)}` });
    throw action ? new HttpError(409, messageOf(error)) : error;
  }
}
