import { HostBytes } from "../../host/bytes.js";
import type { HostDevice } from "../../host/host-device.js";
import { idOf } from "../../protocol/base/context.js";
import { ANY, Channel } from "../../protocol/groups/message.js";
import { checkType } from "../../protocol/groups/tuple.js";
import { MemberSet } from "../../protocol/base/member-set.js";
import type { Subscription } from "../../protocol/subscription.js";
import type { Delivery, Envelope } from "./envelope.js";

export function slotOf(subscription: Subscription, name: string): number {
  return subscription.roster.slotOf(idOf(subscription.context.platform, name));
}

/** A message that comes in may name any text as its type. */
export function isType(host: HostDevice, text: string): boolean {
  try {
    checkType(host.device.context.platform, text, Channel.Application);
    return true;
  } catch {
    return false;
  }
}

/**
 * The deliveries of one message into these subscriptions. A device that is in the group in several gets it in the
 * first only, and those in `served` not at all. A delivery throws a RangeError if its message cannot be sent.
 */
export function deliveriesInto(
  host: HostDevice,
  subscriptions: Subscription[],
  envelope: Envelope,
  served: string[] = [],
): Delivery[] {
  const { to, reliability } = envelope;
  if (to.device !== ANY) {
    const home = subscriptions.find((subscription) => slotOf(subscription, to.device) >= 0);
    return home ? [deliveryInto(host, home, envelope, [])] : [];
  }
  const covered = new Set(served);
  return subscriptions.flatMap((subscription) => {
    const except = [...covered];
    const newcomers = subscription.groups.members(to.type).filter((name) => !covered.has(name));
    for (const name of newcomers) covered.add(name);
    // All of an empty group is nobody. The other reliabilities keep trying, in case a member appears.
    return reliability === "all" && newcomers.length === 0 ? [] : [deliveryInto(host, subscription, envelope, except)];
  });
}

function deliveryInto(host: HostDevice, subscription: Subscription, envelope: Envelope, left: string[]): Delivery {
  const { from, to, body, reliability, timeoutMs, origin } = envelope;
  const except = new MemberSet(0, 0);
  for (const slot of left.map((name) => slotOf(subscription, name))) if (slot >= 0) except.add(slot);
  return (report) =>
    host.call(() =>
      subscription.groups.send(to, HostBytes.copyOf(body), {
        reliability,
        timeoutMs,
        origin,
        except,
        fromInstance: from.instance,
        fromType: from.type,
        progress: (by) => report(by, false),
        done: ({ acknowledged, by }) => report(by, acknowledged),
      }),
    );
}
