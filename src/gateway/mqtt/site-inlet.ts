import type { HostDevice } from "../../host/host-device.js";
import { relay } from "../bridge/bridge.js";
import { idOfOrigin, narrow } from "../bridge/envelope.js";
import { deliveriesInto, isType } from "../bridge/subscriptions.js";
import type { Broker, Publication } from "./broker.js";
import { ExpiringMap } from "./expiring-map.js";
import { parsePayload } from "./payload.js";
import type { Presences } from "./presence.js";
import { SITE_WIRE_VERSION as version, type SiteAck, type SiteMessage, siteMessageSchema } from "./site-wire.js";
import type { Topics } from "./topics.js";

/** A repeat that the broker held up this long is still known for one. */
const BROKER_DELAY_MS = 30_000;

/** Brings other fleets' messages from the broker into every subscription, and tells them who got each. */
export class SiteInlet {
  private readonly taken = new ExpiringMap<{ ack?: SiteAck }>();

  constructor(
    private readonly types: string[],
    private readonly broker: Broker,
    private readonly topics: Topics,
    private readonly presences: Presences,
    private readonly host: HostDevice,
  ) {}

  listen(): void {
    this.broker.route(`${this.topics.bridgeRoot}/message/+`, (publication) => this.hear(publication), {
      isCommand: true,
    });
  }

  private hear({ payload, isRetained, isToKeep }: Publication): void {
    const message = parsePayload(siteMessageSchema, payload);
    if (
      !message ||
      isRetained ||
      isToKeep ||
      message.fleet === this.topics.fleet ||
      !isType(this.host, message.to.type)
    )
      return;
    const { fleet, origin, to } = message;
    const key = JSON.stringify([fleet, idOfOrigin(origin), to.type]);
    const known = this.taken.get(key);
    if (!known) return this.take(key, message);
    if (known.ack) this.answer(fleet, known.ack);
  }

  private take(key: string, message: SiteMessage): void {
    const { fleet, origin, to, reliability, timeoutMs } = message;
    const parts = narrow({ ...message, body: Buffer.from(message.body, "base64") }, this.types);
    const entry: { ack?: SiteAck } = {};
    if (parts.length === 0 || !this.taken.set(key, entry, timeoutMs + BROKER_DELAY_MS)) return;
    const deliveries = parts.flatMap((part) => deliveriesInto(this.host, this.host.subscriptions, part));
    relay(deliveries, (by, isFinal) => {
      if (reliability === "unreliable") return;
      entry.ack = { version, fleet: this.topics.fleet, origin, type: to.type, by, final: isFinal };
      this.answer(fleet, entry.ack);
    });
  }

  /** A gateway that is cut off cannot say that its whole fleet has a message. */
  private answer(fleet: string, ack: SiteAck): void {
    this.broker.publish(this.topics.bridgeAck(fleet), { ...ack, final: ack.final && !this.presences.isOutheard() });
  }
}
