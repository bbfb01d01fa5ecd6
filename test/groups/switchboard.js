// Type-groups over a stand-in for the subscription, so that a test decides the fate of each routed payload.
import { hostPrimitives } from "../../src/host/cryptography.js";
import { Context, idOf } from "../../src/protocol/base/context.js";
import { dropName } from "../../src/protocol/base/drops.js";
import { Groups } from "../../src/protocol/groups/groups.js";
import { boardCapacity } from "../../src/protocol/base/limits.js";
import { MemberSet } from "../../src/protocol/base/member-set.js";
import { VirtualNetwork } from "../support/network.js";

const INTERVAL_MS = 1000;

export const names = (count) => Array.from({ length: count }, (_, i) => `d${i + 1}`);

export class Switchboard extends VirtualNetwork {
  /** Every payload that was routed, once for each recipient. */
  log = [];
  /** The cargo of the last round. */
  cargo = { pulse: undefined, replies: [] };
  devices = new Map();
  /** Those that get no pulse and send no reply. */
  deaf = new Set();

  /** The first name is the possessor's. */
  constructor(members, { seed = 1, capacity = boardCapacity() } = {}) {
    super({ seed });
    this.capacity = capacity;
    this.slots = [...members];
    this.possessor = members[0];
    this.platform = {
      ...hostPrimitives,
      random: (length) => hostPrimitives.alloc(length).map(() => this.random() * 256),
    };
    this.ids = members.map((name) => idOf(this.platform, name));
    for (const name of members) this.boot(name);
    this.after(INTERVAL_MS, () => this.#pulse());
  }

  /** Starts a device afresh, and gives its type-groups. */
  boot(name, capacity = this.capacity) {
    const drops = [];
    const observer = { drop: (reason) => drops.push(dropName(reason)) };
    const context = new Context(this.platform, observer, name, capacity, this.nowMs);
    const roster = {
      slotOf: (id) => this.ids.indexOf(id),
      nameAt: (slot) => this.slots[slot],
      namesOf: (set) => this.slots.filter((member, slot) => member && set.has(slot)),
    };
    const subscription = {
      context,
      roster,
      get isMember() {
        return roster.ownSlot >= 0;
      },
      waitMs: INTERVAL_MS,
      tripMs: 10,
      round: { isStrained: () => false },
      routeTo: (_rider, slot, payload) => this.#route(name, this.slots[slot], payload),
      route: (_rider, to, payload) =>
        this.slots.forEach((peer, slot) => to.has(slot) && this.#route(name, peer, payload)),
    };
    this.#seat(name, roster);
    const groups = new Groups(subscription);
    const poll = () => {
      context.wakeAtMs = context.choreAtMs = Infinity;
      this.groups(name).poll();
    };
    const device = { name, context, roster, groups, drops, poll, wakeAtMs: () => context.wakeAtMs };
    this.sleepers.delete(this.devices.get(name));
    this.sleepers.add(device);
    this.devices.set(name, device);
    return groups;
  }

  groups(name) {
    const device = this.devices.get(name);
    device.context.nowMs = this.nowMs;
    return device.groups;
  }

  drops(name) {
    return this.devices.get(name).drops;
  }

  /** Gives the slots new members; `undefined` leaves a hole. */
  reseat(slots) {
    const changed = new MemberSet(0, 0);
    for (let slot = 0; slot < 64; slot++) if (slots[slot] !== this.slots[slot]) changed.add(slot);
    this.slots = slots;
    this.ids = slots.map((name) => name && idOf(this.platform, name));
    for (const device of this.devices.values()) {
      this.#seat(device.name, device.roster);
      device.groups.onRoster(changed);
    }
  }

  deliver({ from, to, payload }) {
    this.groups(to).onRouted(idOf(this.platform, from), payload.slice());
  }

  #seat(name, roster) {
    roster.ownSlot = this.slots.indexOf(name);
    roster.members = new MemberSet(0, 0);
    this.slots.forEach((member, slot) => member && roster.members.add(slot));
  }

  #route(from, to, payload) {
    if (!this.slots.includes(from) || !to || to === from) return;
    const entry = { from, to, payload: payload.slice(), sentAtMs: this.nowMs };
    this.log.push(entry);
    this.carry(entry, () => this.deliver(entry));
  }

  /** Replies merge up a random tree. */
  #pulse() {
    this.after(INTERVAL_MS, () => this.#pulse());
    const others = this.slots.filter((name) => name && name !== this.possessor && !this.deaf.has(name));
    const riders = [this.possessor, ...others].map((name) => this.groups(name));
    const pulse = riders[0].pulseCargo();
    for (const rider of riders) rider.onPulse(pulse?.slice());
    this.cargo = { pulse, replies: [] };
    for (let i = riders.length - 1; i > 0; i--) {
      const reply = riders[i].replyCargo();
      if (!reply) continue;
      this.cargo.replies.push(reply);
      riders[Math.floor(this.random() * i)].mergeReply(reply.slice());
    }
  }
}

/** Takes an interest, and gives the list into which the bodies go. */
export function inbox(groups, type, options) {
  const bodies = [];
  groups.listen(type, (message) => bodies.push(message.body.toString("utf8")), options);
  return bodies;
}

/** Sends, and gives an object that takes on the outcome. */
export function post(groups, to, body, options) {
  const outcome = {};
  groups.send(to, body, { ...options, done: (ended) => Object.assign(outcome, ended, { by: ended.by.toSorted() }) });
  return outcome;
}

export const exactly = (type, device, instance = 1) => ({ instance, type, device });
