import { HostBytes } from "../../host/bytes.js";
import { InputError, OperationError } from "../../base/errors.js";
import type { HostDevice } from "../../host/host-device.js";
import { randomId } from "../../protocol/base/context.js";
import { checkTimeout, compose } from "../../protocol/groups/compose.js";
import { TIMEOUT_INTERVALS, WINDOW } from "../../protocol/groups/limits.js";
import { ANY, ANY_INSTANCE, Channel, type Origin, type Reliability } from "../../protocol/groups/message.js";
import { sendsLeft } from "../../protocol/groups/outbox.js";
import type { Subscription } from "../../protocol/subscription.js";
import { deliveriesThrough } from "./bridge.js";
import { deliverAll, type Delivery, type Envelope, type Outlet } from "./envelope.js";
import { deliveriesInto, slotOf } from "./subscriptions.js";

export interface SendRequest {
  type: string;
  body: string;
  /** One device; the whole group unless set. */
  to?: string;
  instance?: number;
  reliability?: Reliability;
  timeoutMs?: number;
}

export interface SendResult {
  /** An unreliable message is only ever `sent`. */
  outcome: "acknowledged" | "timeout" | "sent";
  by: string[];
}

export type SendSource = "desk" | "broker";

export interface SenderOutlets {
  /** To the members of other fleets. */
  sites: Outlet[];
  /** To the broker itself, which counts as a member of the group in every subscription. */
  broker: Outlet[];
}

/** Sends the gateway's own messages, which come from a command, the page or the broker. */
export class Sender {
  private origin: Origin;

  constructor(
    private readonly host: HostDevice,
    private readonly outlets: SenderOutlets,
  ) {
    this.origin = { device: host.name, stream: 0, sequence: WINDOW };
  }

  /** It throws at once if the message cannot leave. With `only`, it goes to no other subscription or fleet. */
  send(request: SendRequest, source: SendSource, only?: Subscription): Promise<SendResult> {
    const subscriptions = only ? [only] : this.host.subscriptions;
    const envelope = this.seal(request, subscriptions);
    const isReliable = envelope.reliability !== "unreliable";
    if (isReliable && subscriptions.some(({ groups }) => sendsLeft(groups, Channel.Application) <= 0))
      throw new OperationError("The gateway has too many messages in flight. Wait for some to end, and send it again");
    // The broker must neither get back nor acknowledge what came from it.
    const outlets = [...(only ? [] : this.outlets.sites), ...(source === "broker" ? [] : this.outlets.broker)];
    const deliveries = this.deliveriesOf(envelope, subscriptions, outlets);
    if (isReliable) return this.follow(envelope, deliveries);
    deliverAll(deliveries, () => undefined);
    return Promise.resolve({ outcome: "sent", by: [] });
  }

  private seal(request: SendRequest, subscriptions: Subscription[]): Envelope {
    const { type, to = ANY, instance = to === ANY ? ANY_INSTANCE : 1, reliability = "at-least-one" } = request;
    const waitMs = Math.max(...subscriptions.map((subscription) => subscription.waitMs()));
    const envelope: Envelope = {
      from: { instance: 1, type, device: this.host.name },
      to: { instance, type, device: to },
      body: Buffer.from(request.body),
      reliability,
      timeoutMs: request.timeoutMs ?? TIMEOUT_INTERVALS * waitMs,
      origin: this.nextOrigin(),
    };
    try {
      checkTimeout(envelope.timeoutMs);
      compose(this.host.device.context, envelope.to, HostBytes.copyOf(envelope.body), { reliability });
    } catch (error) {
      throw error instanceof RangeError ? new InputError(`The message cannot be sent: ${error.message}`) : error;
    }
    return envelope;
  }

  /** A receiver tells apart one window of a stream, so no stream here is longer. */
  private nextOrigin(): Origin {
    const { device, stream, sequence } = this.origin;
    this.origin =
      sequence < WINDOW
        ? { device, stream, sequence: sequence + 1 }
        : { device, stream: randomId(this.host.device.context.platform), sequence: 1 };
    return this.origin;
  }

  /** A message to a group goes as a relayed one: no bridge takes it then, so no other gateway publishes or acknowledges it. */
  private deliveriesOf(envelope: Envelope, subscriptions: Subscription[], outlets: Outlet[]): Delivery[] {
    const { to, body, reliability, timeoutMs } = envelope;
    const home = subscriptions.find((subscription) => to.device !== ANY && slotOf(subscription, to.device) >= 0);
    if (home)
      return [
        (report) =>
          this.host.call(() =>
            home.groups.send(to, HostBytes.copyOf(body), {
              reliability,
              timeoutMs,
              done: ({ by, acknowledged }) => report(by, acknowledged),
            }),
          ),
      ];
    // Repeating a message to an empty group until its timeout would hold up the next ones.
    const peopled = subscriptions.filter(({ groups }) => groups.members(to.type).length > 0);
    const inside = deliveriesInto(this.host, peopled.length > 0 ? peopled : subscriptions, envelope);
    return [...inside, ...deliveriesThrough(outlets, envelope)];
  }

  private async follow({ to, reliability, timeoutMs, body }: Envelope, deliveries: Delivery[]): Promise<SendResult> {
    const needed = typeof reliability === "number" ? reliability : 1;
    const result = await new Promise<SendResult>((resolve) => {
      let receivers: string[] = [];
      const timer = setTimeout(() => resolve({ outcome: "timeout", by: receivers }), timeoutMs).unref();
      deliverAll(deliveries, (by, isFinal) => {
        receivers = by;
        if (by.length < needed || (reliability === "all" && !isFinal)) return;
        clearTimeout(timer);
        resolve({ outcome: "acknowledged", by });
      });
    });
    const outcome = result.outcome === "acknowledged" ? "acknowledged" : "timeout";
    this.host.trace({ event: "sent", type: to.type, body: Buffer.from(body).toString(), outcome, by: result.by });
    return result;
  }
}
