import { findName, notAmong } from "../../base/spelling.js";
import { InputError } from "../../base/errors.js";
import type { HostDevice } from "../../host/host-device.js";
import type { Subscription } from "../../protocol/subscription.js";

/** The name that a user means, whatever its letter case. */
export function lookUp(wanted: string, names: string[], what: string): string {
  const name = names.includes(wanted) ? wanted : findName(wanted, names);
  if (name === undefined) throw new InputError(notAmong(wanted, names, what));
  return name;
}

export function subscriptionNamed({ subscriptions }: HostDevice, wanted: string): Subscription {
  const names = subscriptions.map(({ name }) => name);
  return subscriptions[names.indexOf(lookUp(wanted, names, "a subscription of this fleet"))];
}
