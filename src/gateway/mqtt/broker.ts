import { EventEmitter } from "node:events";
import { connect, type IClientOptions, type MqttClient } from "mqtt";
import { messageOf } from "../../base/errors.js";
import type { Log } from "../log.js";
import { matchTopic } from "./topics.js";

const RETRY_MS_MIN = 250;
const RETRY_MS_MAX = 5000;
/** The broker publishes the will after one and a half times this much silence. */
const KEEPALIVE_S = 10;
const CLOSE_MS_MAX = 2000;
/** A broker that stops reading, or acknowledging, gets no more than this held for it. */
const UNSENT_BYTES_MAX = 256 * 1024;
const UNACKNOWLEDGED_MAX = 256;
/** Nothing that a gateway reads is larger; a presence with 64 boards is the largest. */
const PAYLOAD_BYTES_MAX = 128 * 1024;

export interface BrokerOptions extends Pick<IClientOptions, "username" | "password" | "ca" | "cert" | "key"> {
  url: string;
  clientId: string;
  will: { topic: string; payload: string };
}

export interface Publication {
  topic: string;
  /** The levels that stand for the filter's wildcards. */
  levels: string[];
  payload: string;
  /** It was kept by the broker from before this connection. */
  isRetained: boolean;
}

interface Route {
  filter: string;
  shareName?: string;
  listener(publication: Publication): void;
}

/**
 * The connection to the broker. Nothing waits here while it is down, so nothing old is published late: each connection
 * starts clean, and the parts publish what is true then.
 */
export class Broker extends EventEmitter<{ connect: []; ready: []; down: [] }> {
  /** Connected and subscribed, with the retained topics read. */
  isReady = false;
  lastError: string | undefined;
  private readonly routes: Route[] = [];
  private client?: MqttClient;
  private retry?: NodeJS.Timeout;
  private retryMs = RETRY_MS_MIN;
  private unacknowledged = 0;
  private isSharing = false;

  constructor(
    private readonly options: BrokerOptions,
    private readonly log: Log,
  ) {
    super();
  }

  /** Call it before `open`. Of all who subscribe with one `shareName`, the broker gives each publication to one. */
  route(filter: string, listener: Route["listener"], shareName?: string): void {
    this.routes.push({ filter, listener, shareName });
  }

  /** Takes up, or gives up, the routes that have a `shareName`. Each connection starts without them. */
  share(isWanted: boolean): void {
    const { client } = this;
    if (!client || !this.isReady || isWanted === this.isSharing) return;
    this.isSharing = isWanted;
    const filters = this.routes.flatMap(({ filter, shareName }) => (shareName ? `$share/${shareName}/${filter}` : []));
    (isWanted ? client.subscribeAsync(filters, { qos: 0 }) : client.unsubscribeAsync(filters)).catch((error) => {
      if (client === this.client)
        this.log(
          `The broker ${this.options.url} refused a shared subscription (${messageOf(error)}), ` +
            "so nothing published to send reaches this gateway. Check that it allows $share",
        );
    });
  }

  open(): void {
    const { url, will, ...identity } = this.options;
    const client = connect(url, {
      ...identity,
      will: { ...will, qos: 1, retain: true },
      keepalive: KEEPALIVE_S,
      connectTimeout: KEEPALIVE_S * 1000,
      reconnectPeriod: 0,
      queueQoSZero: false,
      // The library would otherwise keep a buffer for each of 65,536 numbers.
      writeCache: false,
    });
    this.client = client;
    this.unacknowledged = 0;
    this.isSharing = false;
    client.on("connect", () => this.subscribe(client).catch((error) => this.lose(client, error)));
    client.on("message", (topic, payload, { retain }) => this.dispatch(topic, payload, retain));
    client.on("error", (error) => this.lose(client, error));
    client.on("close", () => this.lose(client, "it closed the connection"));
  }

  /** False if the broker is away or behind. Whoever retains a topic repairs it later, so that needs no acknowledgement. */
  retain(topic: string, payload: string): boolean {
    const client = this.writableClient();
    client?.publish(topic, payload, { retain: true });
    return client !== undefined;
  }

  /** False if the broker is away or behind. */
  publish(topic: string, value: object): boolean {
    const client = this.writableClient();
    if (!client || this.unacknowledged >= UNACKNOWLEDGED_MAX) return false;
    this.unacknowledged++;
    client.publish(topic, JSON.stringify(value), { qos: 1 }, () => {
      if (client === this.client) this.unacknowledged--;
    });
    return true;
  }

  /** A clean disconnection cancels the will, so this publishes it first. */
  async close(): Promise<void> {
    const { client } = this;
    this.retain(this.options.will.topic, this.options.will.payload);
    clearTimeout(this.retry);
    const wasReady = this.isReady;
    this.client = undefined;
    this.isReady = false;
    if (client && wasReady) {
      const patience = new Promise((resolve) => setTimeout(resolve, CLOSE_MS_MAX).unref());
      await Promise.race([client.endAsync().catch(() => undefined), patience]);
    }
    client?.end(true);
    client?.stream.destroy();
  }

  private writableClient(): MqttClient | undefined {
    const { client } = this;
    return this.isReady && client?.connected && client.stream.writableLength <= UNSENT_BYTES_MAX ? client : undefined;
  }

  private async subscribe(client: MqttClient): Promise<void> {
    this.emit("connect");
    const filters = this.routes.filter(({ shareName }) => !shareName).map(({ filter }) => filter);
    await client.subscribeAsync([...new Set(filters)], { qos: 0 });
    // Retained topics follow the subscription's acknowledgement, so they are in once one more request is answered.
    await client.unsubscribeAsync(this.options.will.topic + "/sync");
    if (client !== this.client) return;
    this.isReady = true;
    this.lastError = undefined;
    this.retryMs = RETRY_MS_MIN;
    this.log(`Connected to the broker ${this.options.url}`);
    this.emit("ready");
  }

  private dispatch(topic: string, bytes: Buffer, isRetained: boolean): void {
    if (bytes.length > PAYLOAD_BYTES_MAX) return;
    const payload = bytes.toString();
    for (const { filter, listener } of this.routes) {
      const levels = matchTopic(filter, topic);
      if (levels) listener({ topic, levels, payload, isRetained });
    }
  }

  private lose(client: MqttClient, error: unknown): void {
    if (client !== this.client) return;
    this.client = undefined;
    this.isReady = false;
    client.end(true);
    const cause = explain(error);
    if (cause !== this.lastError) this.log(`No broker at ${this.options.url}: ${cause}. The gateway keeps trying`);
    this.lastError = cause;
    this.retry = setTimeout(() => this.open(), this.retryMs);
    this.retryMs = Math.min(this.retryMs * 2, RETRY_MS_MAX);
    this.emit("down");
  }
}

function explain(error: unknown): string {
  const code = String((error as { code?: unknown }).code);
  // The return codes of MQTT 3.1.1 for a bad password and for no authorisation.
  if (code === "4" || code === "5") return "it refused the user name or password. Check mqtt.username and mqttPassword";
  if (/CERT|SIGNATURE/.test(code))
    return `its certificate is not trusted (${messageOf(error)}). Check mqtt.ca and the URL`;
  return code === "ECONNREFUSED" ? "nothing listens there" : messageOf(error);
}
