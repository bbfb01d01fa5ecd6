import { secretsPath } from "../../fleet/secrets.js";
import { type Endpoint, formatEndpoint, isLoopback } from "../../base/address.js";
import { InputError } from "../../base/errors.js";
import type { TraceLine } from "../../trace/events.js";
import type { LiveSource } from "../../view/feed.js";
import { EventStream } from "../../http/event-stream.js";
import { serveView } from "../../view/serve.js";
import type { Census } from "../census/census.js";
import type { Desk } from "../desk/desk.js";
import { apiRoute } from "./api.js";
import { FleetEvents } from "./fleet-events.js";
import { actForPage } from "./page-actions.js";
import { PageFacts } from "./page-facts.js";

/** With a long interval, this tells a client that a quiet stream is alive. */
const HEARTBEAT_MS = 10_000;

export interface HttpServer {
  url: string;
  close(): Promise<void>;
}

/** Serves the API, its event stream and the pulse view on one port. */
export async function serveHttp(census: Census, desk: Desk, listen: Endpoint, token?: string): Promise<HttpServer> {
  const { host, fleet } = census;
  if (token === undefined && !isLoopback(listen.host))
    throw new InputError(
      `Anyone who can reach ${formatEndpoint(listen)} could control the fleet. ` +
        `Put an httpToken in ${secretsPath(fleet)}, or listen on 127.0.0.1`,
    );
  const events = new EventStream();
  const nowMs = (): number => host.stamp({ event: "heartbeat" }).t;
  const source: LiveSource = {
    kind: "gateway",
    title: fleet.name,
    nowMs,
    refresh: () => facts.glance(),
    act: (action) =>
      action.verb === "look"
        ? facts.look(action.device)
        : actForPage(desk, action, host.name, (event) => view.publish({ t: nowMs(), ...event })),
  };
  const view = await serveView(source, { ...listen, token, route: apiRoute(desk, events) });
  const facts = new PageFacts(census, desk, view, nowMs);
  const publish = (line: TraceLine): void => {
    // Any stranger can cause drops. The status counts them.
    if (line.event === "drop") return;
    events.send(line);
    view.publish(line);
  };
  host.on("trace", publish);
  new FleetEvents(census, publish).start();
  const heartbeat = setInterval(() => events.send(host.stamp({ event: "heartbeat" })), HEARTBEAT_MS);
  return {
    url: view.url,
    close() {
      clearInterval(heartbeat);
      facts.close();
      events.close();
      return view.close();
    },
  };
}
