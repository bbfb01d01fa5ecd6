// What may be added to a subscription that only follows. A board links just the ones that it calls.
import type { SubscriptionConfig } from "./base/config.js";
import type { Poller } from "./base/context.js";
import type { Device } from "./device.js";
import { Keeper } from "./floor/keeper.js";
import { hasPlaces, PlacesKeeper } from "./floor/places.js";
import { Polling } from "./floor/polling.js";
import { pollAlone } from "./following/alone.js";
import { reconsider } from "./following/standing.js";
import { Lead } from "./leading/lead.js";
import { Peer } from "./leading/peer.js";
import type { Subscription } from "./subscription.js";

/** Relaying, possessing and succession. */
export function addLeading(subscription: Subscription, config: SubscriptionConfig): void {
  subscription.lead = new Lead(subscription.member, subscription, !config.invited);
  subscription.member.leader = new Peer(subscription.lead);
}

/** A follower's rounds while no peer is in reach. */
export function addSolitude(subscription: Subscription): void {
  subscription.member.whileAlone = pollAlone;
}

/** Carrying ballots and votes. Every peer does, since a host may have a floor that it does not know of. */
export function addPolling(subscription: Subscription): Polling {
  const polling = new Polling(subscription.member);
  subscription.member.floors = polling;
  return polling;
}

function pollerOf(keeper: Keeper): Poller {
  return () => keeper.poll();
}

/** Holding floors and voting on them. */
export function addFloors(
  device: Device,
  subscription: Subscription,
  polling: Polling,
  config: SubscriptionConfig,
): void {
  if (config.floors && config.floors.length > 0)
    device.addPoller(pollerOf(new Keeper(subscription.floors, subscription.groups, polling, config.floors)));
}

/** As `addFloors`, with several holders and priorities too. */
export function addPlaces(
  device: Device,
  subscription: Subscription,
  polling: Polling,
  config: SubscriptionConfig,
): void {
  if (config.floors && config.floors.length > 0)
    device.attach(new PlacesKeeper(subscription.floors, subscription.groups, polling, config.floors));
}

/** Call it once the parts are in place. */
export function startSeeking(subscription: Subscription): Subscription {
  reconsider(subscription.member);
  return subscription;
}

/** Subscribes with every part of the device's role. */
export function subscribe(device: Device, config: SubscriptionConfig): Subscription {
  const subscription = device.addSubscription(config);
  if (device.context.capacity.isPeer) addLeading(subscription, config);
  else addSolitude(subscription);
  const add = hasPlaces(config.floors || []) ? addPlaces : addFloors;
  add(device, subscription, addPolling(subscription), config);
  return startSeeking(subscription);
}
