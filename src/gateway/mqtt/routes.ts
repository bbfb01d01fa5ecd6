// What a gateway subscribes to, and who gets each publication.
import { ErrorWithSubackPacket, type IConnackPacket, type IPublishPacket, type MqttClient } from "mqtt";
import { matchTopic } from "./topics.js";

/** Nothing that a gateway reads is larger; a presence with 64 boards is the largest. */
export const PAYLOAD_BYTES_MAX = 128 * 1024;
/** Marks the copy that comes by a shared subscription. */
const SHARED_ID = 1;

export interface Publication {
  topic: string;
  /** The levels that stand for the filter's wildcards. */
  levels: string[];
  payload: string;
  /** It was kept by the broker from before this connection. */
  isRetained: boolean;
  /** A command that comes now, and that its publisher asked the broker to keep. */
  isToKeep: boolean;
  /** A command past the limit. Its payload is left out. */
  isTooLarge: boolean;
  /** The broker gave this copy to one gateway only. */
  isShared: boolean;
}

export interface Route {
  filter: string;
  listener(publication: Publication): void;
  isCommand?: boolean;
  /** Of all who subscribe with one such name, the broker gives each publication to one. */
  shareName?: string;
}

export class Routes {
  /** The broker takes shared subscriptions. */
  canShare = true;
  /** A shared route also gets a plain copy of every publication, whoever's turn it is. */
  hasPlainCopies = false;
  private readonly all: Route[] = [];
  private isFive = false;
  private isSharing = false;

  constructor(
    private readonly onRefused: (filter: string) => void,
    private readonly onSharingRefused: () => void,
  ) {}

  add(route: Route): void {
    this.all.push(route);
  }

  covers(topic: string): boolean {
    return this.all.some(({ filter }) => matchTopic(filter, topic));
  }

  /** For each new connection, which starts with no turn at the shared routes. MQTT 3.1.1 has no `features`. */
  async subscribe(client: MqttClient, features: IConnackPacket["properties"]): Promise<void> {
    this.isFive = features !== undefined;
    this.isSharing = false;
    this.canShare = features?.sharedSubscriptionAvailable !== false;
    if (!this.canShare) this.onSharingRefused();
    this.hasPlainCopies = !this.canShare || (this.isFive && features?.subscriptionIdentifiersAvailable !== false);
    await this.subscribePlainly(
      client,
      this.all.filter(({ shareName }) => !shareName || this.hasPlainCopies),
    );
  }

  async share(client: MqttClient, isWanted: boolean): Promise<void> {
    if (!this.canShare || isWanted === this.isSharing) return;
    this.isSharing = isWanted;
    const routes = this.all.filter(({ shareName }) => shareName);
    const filters = routes.map(({ filter, shareName }) => `$share/${shareName}/${filter}`);
    if (!isWanted) return void (await client.unsubscribeAsync(filters));
    const properties = this.hasPlainCopies ? { subscriptionIdentifier: SHARED_ID } : undefined;
    if (await isGranted(client.subscribeAsync(filters, { qos: 0, rap: this.isFive, properties }))) return;
    // Some of them may have been granted.
    await client.unsubscribeAsync(filters);
    this.canShare = false;
    this.onSharingRefused();
    if (!this.hasPlainCopies) await this.subscribePlainly(client, routes);
  }

  dispatch({ topic, payload: bytes, retain, properties }: IPublishPacket, isLive: boolean): void {
    const isTooLarge = bytes.length > PAYLOAD_BYTES_MAX;
    const payload = isTooLarge ? "" : bytes.toString();
    const isShared = this.hasPlainCopies ? properties?.subscriptionIdentifier === SHARED_ID : this.canShare;
    for (const { filter, listener, isCommand = false } of this.all) {
      const levels = matchTopic(filter, topic);
      if (!levels || (isTooLarge && !isCommand)) continue;
      const isToKeep = retain && isCommand && isLive && this.isFive;
      listener({ topic, levels, payload, isRetained: retain && !isToKeep, isToKeep, isTooLarge, isShared });
    }
  }

  /** One request each, so that a filter which is refused costs only itself. */
  private async subscribePlainly(client: MqttClient, routes: Route[]): Promise<void> {
    const distinct = new Map(routes.map((route) => [route.filter, route])).values();
    const subscribe = async ({ filter, isCommand }: Route): Promise<void> => {
      // With "retain as published", a retained command that a bridge passes on can be told from a plain one.
      const request = client.subscribeAsync(filter, { qos: 0, rap: this.isFive && isCommand === true });
      if (!(await isGranted(request))) this.onRefused(filter);
    };
    await Promise.all([...distinct].map(subscribe));
  }
}

async function isGranted(request: Promise<unknown>): Promise<boolean> {
  try {
    await request;
    return true;
  } catch (error) {
    if (error instanceof ErrorWithSubackPacket && error.packet) return false;
    throw error;
  }
}
