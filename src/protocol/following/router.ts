// Carries payloads across hops, back along the ways that replies came. It neither retries nor acknowledges.
import type { Bytes } from "../base/bytes.js";
import { Drop } from "../base/drops.js";
import { Frame, newFrame } from "../base/frames.js";
import { MEMBERS_MAX, PAYLOAD_BYTES_MAX } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";
import { readMemberSet } from "../base/member-set.js";
import { receiveHandover } from "../leading/handover.js";
import { RiderId, RIDERS } from "./rider.js";
import type { Subscription } from "../subscription.js";
import type { Synapse } from "../synapse/synapse.js";
import { sendFrame } from "../synapse/synapse.js";

const enum RoutedAt {
  Service = 5,
  HopsLeft = 6,
  From = 7,
  To = 11,
  Payload = 19,
}

/** The one service beside the riders. */
export const HANDOVER_SERVICE = RIDERS;

/** The synapse towards a member, other than the one that a frame came over. */
function nextHop(subscription: Subscription, slot: number, from: Synapse | undefined): Synapse | undefined {
  const { relay, synapses } = subscription;
  const via = relay.via[slot];
  const known = via === 0 ? synapses.find(subscription.roster.idAt(slot)) : synapses.table[via - 1];
  if (known && known !== from) return known;
  return relay.parent === from ? undefined : relay.parent;
}

/** Sends one copy over each synapse that leads to some of `to`, addressed to those alone. */
function forward(subscription: Subscription, frame: Bytes, to: MemberSet, from: Synapse | undefined): void {
  const { context, roster, relay } = subscription;
  to.assign(to.low & roster.members.low, to.high & roster.members.high);
  to.remove(roster.ownSlot);
  for (let first = to.next(0); first < MEMBERS_MAX; first = to.next(first + 1)) {
    const hop = nextHop(subscription, first, from);
    if (!hop) {
      context.drop(Drop.NoRoute, roster.idAt(first));
      continue;
    }
    frame.fillAt(RoutedAt.To, 8, 0);
    frame[RoutedAt.To + (first >> 3)] = 1 << (first & 7);
    const via = relay.via[first];
    for (
      let slot = via === 0 ? -1 : relay.via.indexOf(via, first + 1);
      slot >= 0;
      slot = relay.via.indexOf(via, slot + 1)
    ) {
      if (!to.has(slot)) continue;
      to.remove(slot);
      frame[RoutedAt.To + (slot >> 3)] |= 1 << (slot & 7);
    }
    sendFrame(context, hop, frame);
  }
}

/** It may change `to`. */
export function route(subscription: Subscription, service: number, to: MemberSet, payload: Bytes): void {
  const context = subscription.context;
  if (payload.length > PAYLOAD_BYTES_MAX) return context.drop(Drop.TooLarge);
  if (!subscription.isMember()) return;
  const frame = newFrame(subscription, Frame.Routed, RoutedAt.Payload + payload.length);
  frame[RoutedAt.Service] = service;
  // Ways from two rounds can form a loop for a moment.
  frame[RoutedAt.HopsLeft] = subscription.roster.members.count();
  frame.setAt(RoutedAt.From, "i32", context.id);
  frame.blitAt(RoutedAt.Payload, payload, 0, payload.length);
  forward(subscription, frame, to, undefined);
}

export function receiveRouted(subscription: Subscription, synapse: Synapse, frame: Bytes): boolean {
  if (frame.length < RoutedAt.Payload || frame[RoutedAt.Service] > HANDOVER_SERVICE) return false;
  if (!subscription.isMember() || subscription.relay.edges.slot(synapse.index) < 0) return true;
  const to = readMemberSet(frame, RoutedAt.To);
  const isForMe = to.has(subscription.roster.ownSlot);
  if (frame[RoutedAt.HopsLeft] > 1) {
    frame[RoutedAt.HopsLeft]--;
    forward(subscription, frame, to, synapse);
  }
  if (!isForMe) return true;
  const service = frame[RoutedAt.Service];
  const fromId = frame.getAt(RoutedAt.From, "i32");
  const payload = frame.slice(RoutedAt.Payload);
  if (service === HANDOVER_SERVICE) return receiveHandover(subscription, fromId, payload);
  if (service === RiderId.Groups) subscription.groups.onRouted(fromId, payload);
  else subscription.floors.onRouted(fromId, payload);
  return true;
}
