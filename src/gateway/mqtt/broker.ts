import { EventEmitter } from "node:events";
import { connect, type IClientOptions, type IConnackPacket, type IPublishPacket, type MqttClient } from "mqtt";
import { messageOf } from "../../base/errors.js";
import type { Log } from "../log.js";
import { Dialect } from "./dialect.js";
import { Outbox } from "./outbox.js";
import { Refusals } from "./refusals.js";
import { type Route, Routes } from "./routes.js";

export type { Publication } from "./routes.js";

const RETRY_MS_MIN = 250;
const RETRY_MS_MAX = 5000;
/** The broker publishes the will after one and a half times this much silence. */
const KEEPALIVE_S = 10;
const CLOSE_MS_MAX = 2000;
/** A broker that stops reading gets no more than this held for it. */
const UNSENT_BYTES_MAX = 256 * 1024;

export interface BrokerOptions extends Pick<IClientOptions, "username" | "password" | "ca" | "cert" | "key"> {
  url: string;
  clientId: string;
  will: { topic: string; payload: string };
}

/**
 * The connection to the broker. Nothing waits here while it is down, so nothing old is published late: each connection
 * starts clean, and the parts publish what is true then.
 */
export class Broker extends EventEmitter<{ connect: []; ready: []; down: [] }> {
  /** Connected and subscribed, with the retained topics read. */
  isReady = false;
  lastError: string | undefined;
  readonly routes: Routes;
  private readonly dialect = new Dialect();
  private readonly refusals = new Refusals();
  private client?: MqttClient;
  private outbox?: Outbox;
  private retry?: NodeJS.Timeout;
  private retryMs = RETRY_MS_MIN;
  private wasRefused = false;

  constructor(
    private readonly options: BrokerOptions,
    private readonly log: Log,
  ) {
    super();
    this.routes = new Routes(
      (filter) => this.refusals.note(filter, true),
      () =>
        log(
          `The broker ${options.url} refused a shared subscription ($share), so the gateway that hears the most ` +
            "devices takes each send. While that changes, one may be taken twice",
        ),
    );
  }

  /** Call it before `open`. */
  route(filter: string, listener: Route["listener"], options?: Pick<Route, "isCommand" | "shareName">): void {
    this.routes.add({ filter, listener, ...options });
  }

  /** Takes up, or gives up, this gateway's turn at the routes that have a `shareName`. */
  share(isWanted: boolean): void {
    const { client } = this;
    if (client && this.isReady) this.routes.share(client, isWanted).catch((error) => this.lose(client, error));
  }

  open(): void {
    const { url, will, ...identity } = this.options;
    const client = connect(url, {
      ...identity,
      protocolVersion: this.dialect.version,
      will: { ...will, qos: 1, retain: true },
      keepalive: KEEPALIVE_S,
      connectTimeout: KEEPALIVE_S * 1000,
      reconnectPeriod: 0,
      queueQoSZero: false,
      // The library would otherwise keep a buffer for each of 65,536 numbers.
      writeCache: false,
    });
    this.client = client;
    this.outbox = undefined;
    client.on("connect", (answer) => this.subscribe(client, answer).catch((error) => this.lose(client, error)));
    client.on("message", (_topic, _payload, packet) => this.hear(packet));
    client.on("error", (error) => this.lose(client, error));
    client.on("close", () => this.lose(client, "it closed the connection"));
  }

  /** False if the broker is away or behind. Whoever retains a topic repairs it later, so that needs no acknowledgement. */
  retain(topic: string, payload: string): boolean {
    const { client } = this;
    if (!this.isReady || !client?.connected || client.stream.writableLength > UNSENT_BYTES_MAX) return false;
    client.publish(topic, payload, { retain: true });
    if (this.routes.covers(topic)) this.refusals.expect(topic, payload);
    return true;
  }

  /** False if the broker is away or far behind. */
  publish(topic: string, value: object): boolean {
    return this.isReady && (this.outbox?.add(topic, JSON.stringify(value)) ?? false);
  }

  /** Call it about once a second. */
  review(): void {
    this.refusals.review((topic, payload) => this.retain(topic, payload));
    const warning = this.refusal();
    if (warning && !this.wasRefused) this.log(warning);
    if (this.isReady) this.wasRefused = warning !== undefined;
  }

  refusal(): string | undefined {
    return this.refusals.warning(this.options.url);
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

  private async subscribe(client: MqttClient, { properties }: IConnackPacket): Promise<void> {
    this.outbox = new Outbox(client, properties?.receiveMaximum, (topic, isRefused) =>
      this.refusals.note(topic, isRefused),
    );
    if (!this.dialect.isSettled()) return this.lose(client, "it hung up on MQTT 5");
    this.emit("connect");
    await this.routes.subscribe(client, this.dialect.version === 5 ? (properties ?? {}) : undefined);
    // Retained topics follow the subscription's acknowledgement, so they are in once one more request is answered.
    await client.unsubscribeAsync(this.options.will.topic + "/sync");
    if (client !== this.client) return;
    this.isReady = true;
    this.lastError = undefined;
    this.retryMs = RETRY_MS_MIN;
    this.log(`Connected to the broker ${this.options.url}`);
    if (this.dialect.version === 4)
      this.log("It has only MQTT 3.1.1, so a retained command that a bridge repeats is carried out again");
    this.emit("ready");
  }

  private hear(packet: IPublishPacket): void {
    // What the broker had kept shows only that the gateway may read.
    if (this.isReady) this.refusals.note(packet.topic, false);
    this.routes.dispatch(packet, this.isReady);
  }

  private lose(client: MqttClient, error: unknown): void {
    if (client !== this.client) return;
    this.client = undefined;
    this.isReady = false;
    client.end(true);
    this.refusals.clear();
    if (this.dialect.noteEnd((error as { code?: unknown }).code, this.outbox !== undefined)) return this.open();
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
  // The return codes of MQTT 3.1.1 and 5 for a bad password and for no authorisation.
  if (["4", "5", "134", "135"].includes(code))
    return "it refused the user name or password. Check mqtt.username and mqttPassword";
  if (/CERT|SIGNATURE/.test(code))
    return `its certificate is not trusted (${messageOf(error)}). Check mqtt.ca and the URL`;
  return code === "ECONNREFUSED" ? "nothing listens there" : messageOf(error);
}
