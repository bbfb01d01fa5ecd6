import type { SubscriptionConfig } from "../../src/protocol/base/config.js";
import type { Device } from "../../src/protocol/device.js";
import { addFloors, addLeading, addPlaces, addPolling, addSolitude, startSeeking } from "../../src/protocol/parts.js";
import { HAS_FLOORS, HAS_ONE_SUBSCRIPTION, HAS_PLACES, IS_PEER } from "./parts.js";

function subscribe(device: Device, config: SubscriptionConfig): void {
  const subscription = device.addSubscription(config);
  if (IS_PEER) addLeading(subscription, config);
  else addSolitude(subscription);
  if (HAS_PLACES) addPlaces(device, subscription, addPolling(subscription), config);
  else if (HAS_FLOORS) addFloors(device, subscription, addPolling(subscription), config);
  else if (IS_PEER) addPolling(subscription);
  startSeeking(subscription);
}

/** An object that is made outside every loop is made once, and the linker turns its fields into globals. */
export function subscribeAll(device: Device, configs: SubscriptionConfig[]): void {
  if (HAS_ONE_SUBSCRIPTION) subscribe(device, configs[0]);
  else for (const config of configs) subscribe(device, config);
}
