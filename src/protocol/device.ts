import type { Bytes } from "./base/bytes.js";
import type { DeviceConfig, SubscriptionConfig } from "./base/config.js";
import type { Part, Poller } from "./base/context.js";
import { Context, nameBytes } from "./base/context.js";
import { Drop } from "./base/drops.js";
import { BODY_AT, Frame, SUBSCRIPTION_AT } from "./base/frames.js";
import { BOARD_SUBSCRIPTIONS_MAX } from "./base/limits.js";
import type { Address, Platform } from "./base/platform.js";
import { closeEdge, needOf, openEdge, pollMember, receiveFrame, wantsSynapse } from "./following/dispatch.js";
import { Standing } from "./following/member.js";
import { Readings } from "./following/readings.js";
import type { Observer } from "./observer.js";
import { Subscription } from "./subscription.js";
import type { Synapse } from "./synapse/synapse.js";
import { Need, sendFrame } from "./synapse/synapse.js";
import type { SynapseUser } from "./synapse/synapses.js";
import { Synapses } from "./synapse/synapses.js";

function bitsOf(subscription: Subscription): number {
  return (1 << (subscription.id & 31)) | (1 << ((subscription.id >> 5) & 31));
}

function isIn(mask: number, subscription: Subscription): boolean {
  return (bitsOf(subscription) & ~mask) === 0;
}

/**
 * One device's whole protocol. Its runner brings datagrams and the time, and polls it at `context.wakeAtMs`,
 * which any call may move.
 */
export class Device implements SynapseUser {
  readonly context: Context;
  readonly synapses: Synapses;
  readonly readings: Readings;
  readonly subscriptions: Subscription[] = [];
  private readonly pollers: Poller[] = [];

  constructor(platform: Platform, observer: Observer, config: DeviceConfig, nowMs: number) {
    nameBytes(platform, "device", config.name);
    this.context = new Context(platform, observer, config.name, config.capacity, nowMs);
    this.readings = new Readings(this.context, config.sensors);
    this.synapses = new Synapses(this.context, this);
    this.synapses.setKeys(config.key, undefined);
  }

  /** A subscription that only follows, and is still out. See parts.ts. Call it before the first poll. */
  addSubscription(config: SubscriptionConfig): Subscription {
    const limit = this.context.capacity.subscriptions;
    if (this.subscriptions.length >= limit)
      throw new RangeError(`"${config.name}" is one subscription too many: ${limit} at most`);
    const subscription = new Subscription(this.context, this.synapses, this.readings, config);
    for (const other of this.subscriptions) {
      if (other.id === subscription.id)
        throw new RangeError(`"${config.name}" cannot be told from the subscription "${other.name}"`);
      if (limit > BOARD_SUBSCRIPTIONS_MAX) continue;
      other.member.twin = subscription.member;
      other.groups.twin = subscription.groups;
      subscription.member.twin = other.member;
      subscription.groups.twin = other.groups;
    }
    this.subscriptions.push(subscription);
    return subscription;
  }

  attach(part: Part): void {
    this.addPoller(() => part.poll());
  }

  /** As `attach`. Where a board knows the class whose `poll` is called, that class needs no prototype on the heap. */
  addPoller(poller: Poller): void {
    this.pollers.push(poller);
  }

  /** A broadcast address works too: whoever answers is learned. */
  addNeighbour(address: Address): void {
    this.synapses.neighbours.add(address);
    this.synapses.prober.hurry(this.synapses);
  }

  removeNeighbour(address: Address): void {
    this.synapses.neighbours.remove(address);
  }

  /** The link came up, or this device has a new address. */
  linkChanged(): void {
    this.synapses.greetAll();
  }

  /** Accepts both keys, and moves sessions to the primary one as their peers do. */
  setKeys(primary: Bytes, other: Bytes | undefined): void {
    this.synapses.setKeys(primary, other);
  }

  /** `NaN` is a fault. */
  setReading(sensor: number, value: number): void {
    this.readings.set(sensor, value);
  }

  /** Call it before using the API from outside a callback. */
  setTime(nowMs: number): void {
    this.context.nowMs = nowMs;
  }

  receive(from: Address, datagram: Bytes, nowMs: number): void {
    this.context.nowMs = nowMs;
    this.synapses.receive(from, datagram);
  }

  poll(nowMs: number): void {
    const context = this.context;
    const hasChores = nowMs >= context.choreAtMs;
    context.nowMs = nowMs;
    if (hasChores) context.choreAtMs = Infinity;
    context.wakeAtMs = context.choreAtMs;
    for (const subscription of this.subscriptions) {
      pollMember(subscription.member);
      if (hasChores) subscription.groups.poll();
    }
    if (!hasChores) return;
    this.synapses.poll();
    for (const poller of this.pollers) poller();
  }

  mask(activeOnly: boolean): number {
    let mask = 0;
    for (const subscription of this.subscriptions)
      if (!activeOnly || subscription.member.standing !== Standing.Out) mask |= bitsOf(subscription);
    return mask;
  }

  shares(mask: number): boolean {
    for (const subscription of this.subscriptions) if (isIn(mask, subscription)) return true;
    return false;
  }

  wants(peerId: number, activeMask: number): boolean {
    for (const subscription of this.subscriptions)
      if (isIn(activeMask, subscription) && wantsSynapse(subscription.member, peerId)) return true;
    return false;
  }

  needOf(synapse: Synapse): Need {
    let need = Need.Spare;
    for (const subscription of this.subscriptions) need = Math.max(need, needOf(subscription.member, synapse));
    return need;
  }

  waitMs(): number {
    let waitMs = Infinity;
    for (const subscription of this.subscriptions) waitMs = Math.min(waitMs, subscription.waitMs());
    return waitMs;
  }

  isServing(): boolean {
    for (const subscription of this.subscriptions) {
      const round = subscription.round;
      if (round.isSlowed() && !round.hasReceipt && this.context.nowMs < subscription.member.exchange.lateAtMs)
        return true;
    }
    return false;
  }

  opened(synapse: Synapse): void {
    for (const subscription of this.subscriptions) openEdge(subscription.member, synapse);
  }

  closed(synapse: Synapse): void {
    for (const subscription of this.subscriptions) closeEdge(subscription.member, synapse);
  }

  onFrame(synapse: Synapse, frame: Bytes): void {
    if (frame.length < BODY_AT) return this.context.drop(Drop.Malformed, synapse.peerId, synapse.address);
    const id = frame.getAt(SUBSCRIPTION_AT, "i32");
    for (const subscription of this.subscriptions) {
      if (subscription.id !== id) continue;
      if (!receiveFrame(subscription.member, synapse, frame))
        this.context.drop(Drop.Malformed, synapse.peerId, synapse.address);
      return;
    }
    if (frame[0] === Frame.Absent) return;
    if (frame[0] !== Frame.Beacon) this.context.drop(Drop.UnknownSubscription, synapse.peerId, synapse.address);
    const absent = frame.slice(0, BODY_AT);
    absent[0] = Frame.Absent;
    sendFrame(this.context, synapse, absent);
  }
}
