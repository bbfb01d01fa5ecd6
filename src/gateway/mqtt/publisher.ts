import { z } from "zod";
import type { DeviceItems, Item, Snapshot, SubscriptionState } from "../items.js";
import type { Broker } from "./broker.js";
import type { HomeAssistant } from "./home-assistant.js";
import { parsePayload } from "./payload.js";
import type { Available, Presences } from "./presence.js";
import { RetainedTopics } from "./retained.js";
import { fromLevel, itemKey, matchTopic, toLevel, type Topics } from "./topics.js";

const valueSchema = z.object({ value: z.union([z.number(), z.boolean(), z.string(), z.null()]) });
const stateSchema = z.object({ gateway: z.string(), at: z.string() });

export interface PublisherOptions {
  broker: Broker;
  topics: Topics;
  presences: Presences;
  /** The least time between two publications of one reading. */
  everyMs: number;
  homeAssistant?: HomeAssistant;
}

/** Brings the fleet's retained topics in line with what the gateway sees. */
export class Publisher {
  private readonly values: RetainedTopics;
  private readonly discovery: RetainedTopics;
  private readonly itemFilter: string;
  private readonly publishedAtMs = new Map<string, number>();
  private vouched: Available = {};

  constructor(private readonly options: PublisherOptions) {
    const { broker, topics, homeAssistant } = options;
    this.itemFilter = `${topics.root}/device/+/+/+`;
    this.values = new RetainedTopics(broker, [this.itemFilter, `${topics.root}/subscription/#`]);
    this.discovery = new RetainedTopics(broker, homeAssistant ? [homeAssistant.filter] : []);
    broker.on("connect", () => {
      this.publishedAtMs.clear();
      this.vouched = {};
    });
    for (const topic of homeAssistant?.statusTopics ?? [])
      broker.route(topic, ({ payload, isRetained }) => {
        if (payload === "online" && !isRetained) this.discovery.resend();
      });
  }

  /** The order matters: a gateway stops vouching before a value goes, and starts only after the value is there. */
  publish(snapshot: Snapshot): void {
    const { presences } = this.options;
    const available = availableOf(snapshot.devices);
    presences.intend(available);
    const wanted = new Set<string>();
    // These count as current as soon as the gateway is online.
    if (presences.leads() && !this.publishSubscriptions(snapshot.subscriptions, wanted)) return;
    presences.publish(common(this.vouched, available));
    const own = snapshot.devices.filter(({ name }) => presences.publishes(name));
    if (!own.every((device) => device.items.every((item) => this.publishItem(device, item, wanted)))) return;
    presences.publish();
    this.vouched = available;
    this.withdraw(snapshot, wanted);
  }

  private publishItem(device: DeviceItems, item: Item, wanted: Set<string>): boolean {
    const { topics, homeAssistant, presences } = this.options;
    const topic = topics.item(device.name, item.kind, item.name);
    wanted.add(topic);
    if (item.kind !== "button" && !this.publishValue(topic, item)) return false;
    if (!homeAssistant) return true;
    const [configTopic, config] = homeAssistant.describe(device, item, presences.names());
    wanted.add(configTopic);
    return this.discovery.put(configTopic, config);
  }

  private publishValue(topic: string, { kind, value }: Item): boolean {
    const retained = parsePayload(valueSchema, this.values.get(topic) ?? "null")?.value;
    if (retained === value) return true;
    // A fault, and the end of one, never wait.
    const isRoutine = kind === "reading" && typeof retained === "number" && value !== null;
    const nowMs = performance.now();
    if (isRoutine && nowMs < (this.publishedAtMs.get(topic) ?? -Infinity) + this.options.everyMs) return true;
    if (!this.values.put(topic, JSON.stringify({ value, at: new Date().toISOString() }))) return false;
    this.publishedAtMs.set(topic, nowMs);
    return true;
  }

  private publishSubscriptions(subscriptions: SubscriptionState[], wanted: Set<string>): boolean {
    const { topics, presences } = this.options;
    const states = new Map<string, object>();
    for (const { name, floors, ...rest } of subscriptions) {
      states.set(topics.subscription(name), { name, ...rest });
      for (const floor of floors) states.set(topics.floor(name, floor.name), floor);
    }
    for (const topic of states.keys()) wanted.add(topic);
    // What this gateway's last run left must not pass for its word now.
    const leftovers = this.values
      .topics()
      .filter((topic) => topic.startsWith(topics.subscription("")) && !states.has(topic))
      .filter((topic) => this.retainedState(topic)?.gateway === presences.name);
    return (
      [...states].every(([topic, state]) => this.publishState(topic, state)) &&
      leftovers.every((topic) => this.values.put(topic, ""))
    );
  }

  /** The time moves only when the state or its gateway changes. */
  private publishState(topic: string, state: object): boolean {
    const payloadAt = (at?: string): string => JSON.stringify({ ...state, gateway: this.options.presences.name, at });
    if (this.values.get(topic) === payloadAt(this.retainedState(topic)?.at)) return true;
    return this.values.put(topic, payloadAt(new Date().toISOString()));
  }

  private retainedState(topic: string): z.infer<typeof stateSchema> | undefined {
    return parsePayload(stateSchema, this.values.get(topic) ?? "null");
  }

  /** Deletes the topics of removed devices, and of items, floors and subscriptions that no longer exist. */
  private withdraw({ devices, removed, isSettled }: Snapshot, wanted: Set<string>): void {
    const { presences, homeAssistant } = this.options;
    const known = new Map(devices.map((device) => [device.name, device]));
    const mayWithdraw = (name: string | undefined): boolean => {
      if (name === undefined) return isSettled && presences.leads();
      // A device that has not been met yet may only be late.
      return presences.publishes(name) && (known.get(name)?.isComplete ?? (isSettled || removed.includes(name)));
    };
    for (const topic of this.discovery.topics())
      if (!wanted.has(topic) && mayWithdraw(homeAssistant?.deviceOf(topic))) this.discovery.put(topic, "");
    for (const topic of this.values.topics()) {
      if (wanted.has(topic)) continue;
      const level = matchTopic(this.itemFilter, topic)?.[0];
      if (mayWithdraw(level && fromLevel(level)) && this.values.put(topic, "")) this.publishedAtMs.delete(topic);
    }
  }
}

function availableOf(devices: DeviceItems[]): Available {
  const keysOf = (items: Item[]): string[] =>
    items.filter(({ kind, value }) => kind === "button" || value !== null).map(({ kind, name }) => itemKey(kind, name));
  return Object.fromEntries(
    devices.filter(({ isPresent }) => isPresent).map(({ name, items }) => [toLevel(name), keysOf(items)]),
  );
}

/** What both vouch for. A device in `next` stays listed even with no item, so that others know who publishes it. */
function common(last: Available, next: Available): Available {
  return Object.fromEntries(
    Object.entries(next).map(([device, keys]) => [
      device,
      keys.filter((key) => Object.hasOwn(last, device) && last[device].includes(key)),
    ]),
  );
}
