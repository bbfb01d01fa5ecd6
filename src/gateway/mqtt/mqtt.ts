import { readFileSync } from "node:fs";
import { createSecureContext } from "node:tls";
import type { MqttConfig } from "../../fleet/model.js";
import { InputError, messageOf } from "../../base/errors.js";
import { systoleVersion } from "../../base/version.js";
import { TIMEOUT_INTERVALS } from "../../protocol/groups/limits.js";
import type { Outlet } from "../bridge/envelope.js";
import type { SenderOutlets } from "../bridge/sender.js";
import type { Census } from "../census/census.js";
import { snapshotOf } from "../census/snapshot.js";
import type { Desk } from "../desk/desk.js";
import type { Log } from "../log.js";
import { Broker, type BrokerOptions } from "./broker.js";
import { Commands } from "./commands.js";
import { HomeAssistant } from "./home-assistant.js";
import { KeptCommands } from "./kept-commands.js";
import { MessageOutlet } from "./messages.js";
import { OFFLINE, Presences } from "./presence.js";
import { Publisher } from "./publisher.js";
import { SiteInlet } from "./site-inlet.js";
import { SiteOutlet } from "./site-outlet.js";
import { toLevel, Topics } from "./topics.js";
import { takeTurns } from "./turn.js";

/** Changes that come close together are published together. */
const GATHER_MS = 200;
/** Absence is no event, so the topics are also looked over this often; and messages are repeated. */
const REVIEW_MS = 1000;

/** The gateway's MQTT side. It never holds up the member: with no broker, it only keeps trying to connect. */
export class Mqtt {
  readonly outlets: (Outlet & { retry(): void })[] = [];
  /** The outlets for the gateway's own messages. */
  readonly senderOutlets: SenderOutlets = { sites: [], broker: [] };
  private readonly broker: Broker;
  private readonly topics: Topics;
  private readonly presences: Presences;
  private readonly publisher: Publisher;
  private review?: NodeJS.Timeout;
  private gathering?: NodeJS.Timeout;

  constructor(
    private readonly census: Census,
    private readonly config: MqttConfig,
    password: string | undefined,
    log: Log,
  ) {
    const { host, fleet } = census;
    const { url, username, everyMs, messages, bridge } = config;
    const topics = new Topics(config.prefix, fleet.name);
    const clientId = `systole/${toLevel(fleet.name)}/${toLevel(host.name)}`;
    const will = { topic: topics.gateway(host.name), payload: OFFLINE };
    if (password !== undefined && username === undefined)
      throw new InputError(`${fleet.file}: secrets.yaml has an mqttPassword, so gateway.mqtt needs a "username"`);
    const broker = new Broker({ url, username, password, clientId, will, ...certificatesOf(config) }, log);
    const presences = new Presences(broker, topics, host.name);
    const discoveryPrefix = fleet.gateway.homeAssistant?.prefix;
    const homeAssistant = discoveryPrefix ? new HomeAssistant(discoveryPrefix, topics, systoleVersion()) : undefined;
    this.publisher = new Publisher({ broker, topics, presences, everyMs, homeAssistant });
    if (messages.length > 0) {
      const outlet = new MessageOutlet(messages, broker, topics, presences, host.name);
      this.outlets.push(outlet);
      this.senderOutlets.broker.push(outlet.own);
    }
    if (bridge.length > 0) {
      const outlet = new SiteOutlet(bridge, broker, topics);
      this.outlets.push(outlet);
      this.senderOutlets.sites.push(outlet);
      new SiteInlet(bridge, broker, topics, presences, host).listen();
    }
    this.broker = broker;
    this.topics = topics;
    this.presences = presences;
  }

  /** What it must remember goes beside the gateway's `stateFile`. */
  start(desk: Desk, stateFile: string): void {
    const { broker, topics, presences } = this;
    const kept = new KeptCommands(`${stateFile}.retained`);
    const timeoutMs = (): number =>
      TIMEOUT_INTERVALS * Math.max(...this.census.host.subscriptions.map((subscription) => subscription.waitMs()));
    const commands = new Commands({ broker, topics, presences, desk, kept, types: this.config.messages, timeoutMs });
    takeTurns(broker, presences);
    const soon = (): void => void (this.gathering ??= setTimeout(() => this.publish(), GATHER_MS));
    this.census.on("change", soon);
    presences.on("change", soon);
    broker.on("ready", () => this.publish());
    this.review = setInterval(() => {
      soon();
      broker.review();
      commands.review();
      for (const outlet of this.outlets) outlet.retry();
    }, REVIEW_MS);
    broker.open();
  }

  warnings(): string[] {
    const { isReady, lastError = "it has not answered yet" } = this.broker;
    const refusal = this.broker.refusal();
    if (refusal) return [refusal];
    return isReady ? [] : [`The gateway has no broker at ${this.config.url}: ${lastError}.`];
  }

  close(): Promise<void> {
    clearInterval(this.review);
    return this.broker.close();
  }

  private publish(): void {
    clearTimeout(this.gathering);
    this.gathering = undefined;
    if (this.broker.isReady) this.publisher.publish(snapshotOf(this.census));
  }
}

function certificatesOf(config: MqttConfig): Pick<BrokerOptions, "ca" | "cert" | "key"> {
  const [ca, cert, key] = [config.ca, config.cert, config.key].map((path) => (path ? readPem(path) : undefined));
  try {
    createSecureContext({ ca, cert, key });
  } catch (error) {
    throw new InputError(`${config.cert}: this certificate and its key cannot be used (${messageOf(error)})`);
  }
  return { ca, cert, key };
}

function readPem(path: string): string {
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (error) {
    throw new InputError(`${path}: it cannot be read (${messageOf(error)}). Check gateway.mqtt in the fleet file`);
  }
  if (!text.includes("-----BEGIN ")) throw new InputError(`${path}: this is not a PEM file. Convert it with openssl`);
  return text;
}
