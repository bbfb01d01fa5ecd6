// Devices on a workbench: the bare protocol on a virtual clock, for tests that look inside it.
import { createHash } from "node:crypto";
import { HostBytes } from "../../src/host/bytes.js";
import { hostPrimitives } from "../../src/host/cryptography.js";
import { Device } from "../../src/protocol/device.js";
import { dropName } from "../../src/protocol/base/drops.js";
import { boardCapacity } from "../../src/protocol/base/limits.js";
import { subscribe } from "../../src/protocol/parts.js";
import { VirtualNetwork } from "./network.js";

const CURRENT = { Device, subscribe, boardCapacity };

export const keyOf = (label) => HostBytes.copyOf(createHash("sha256").update(label).digest());

export { seeded } from "./network.js";

const LINKED = {
  mesh: () => true,
  line: (a, b) => b - a === 1,
  ring: (a, b, n) => b - a === 1 || b - a === n - 1,
  star: (a) => a === 0,
  grid: (a, b, n) => b - a === Math.ceil(Math.sqrt(n)) || (b - a === 1 && b % Math.ceil(Math.sqrt(n)) !== 0),
};

/**
 * Devices d1 to dN. `topology` is a name or `(a, b, n) => boolean` over indexes with a < b. `configure(name)` may give
 * `{ key, sensors, capacity, subscriptions, intervalMs, invited, floors, drift, off, role, protocol, costMs }`, where `protocol` is
 * that of another release and `costMs` what each datagram adds to the time that it has computed. `onBoot(node)` runs at each boot.
 */
export class BenchFleet extends VirtualNetwork {
  /** Every observer call, as `{ t, device, event, ... }`. */
  events = [];
  /** Every datagram sent, as `{ t, from, to, datagram }`, while `tap` is set. */
  datagrams = [];
  tap = false;
  sentCount = 0;
  /** `(from, to, datagram) => true` loses that datagram. */
  filter = undefined;
  #cuts = new Set();

  constructor({ size = 3, topology = "mesh", configure = () => ({}), onBoot = () => {}, ...network } = {}) {
    super(network);
    this.onBoot = onBoot;
    const linked = LINKED[topology] ?? topology;
    this.linked = (a, b) => a !== b && linked(Math.min(a.index, b.index), Math.max(a.index, b.index), size);
    this.nodes = Array.from({ length: size }, (_, index) => {
      const name = `d${index + 1}`;
      return { name, index, address: index + 1, config: configure(name), flash: new Map(), frozenUntilMs: 0 };
    });
    for (const node of this.nodes)
      this.sleepers.add({ wakeAtMs: () => this.#wakeOf(node), poll: () => this.#poll(node) });
    for (const node of this.nodes) if (!node.config.off) this.start(node.name);
  }

  /** `{ name, address, device, subscription, flash, config }`; `device` is undefined while it is off. */
  node(name) {
    return this.nodes.find((node) => node.name === name);
  }

  /** A device's first subscription, with its clock brought up to date for a call. */
  at(name) {
    const node = this.node(name);
    node.device.setTime(this.clockOf(node));
    return node.subscription;
  }

  clockOf(node) {
    return (this.nowMs - node.bootedAtMs) * (1 + (node.config.drift ?? 0));
  }

  running() {
    return this.nodes.filter((node) => node.device);
  }

  possessors() {
    return this.running()
      .filter((node) => node.subscription.isPossessor())
      .map((node) => node.name);
  }

  start(name) {
    const node = this.node(name);
    const { Device, subscribe, boardCapacity } = node.config.protocol ?? CURRENT;
    const {
      key = keyOf("fleet"),
      sensors = [{ name: "temperature", staleMs: Infinity }],
      capacity = boardCapacity(node.config.role === "follower"),
    } = node.config;
    const {
      intervalMs = 1000,
      invited,
      floors,
      subscriptions = [{ name: "default", intervalMs, invited, floors }],
    } = node.config;
    node.bootedAtMs = this.nowMs;
    node.device = new Device(
      this.#platform(node),
      this.#observer(node),
      { name: node.config.name ?? name, key, sensors, capacity },
      0,
    );
    [node.subscription] = subscriptions.map((config) => subscribe(node.device, config));
    sensors.forEach((_, i) => node.device.setReading(i, node.index + i / 8));
    for (const other of this.nodes) if (this.linked(node, other)) node.device.addNeighbour(other.index + 1);
    this.onBoot(node);
  }

  crash(name) {
    this.node(name).device = undefined;
  }

  reboot(name, { erase = false } = {}) {
    if (erase) this.node(name).flash.clear();
    this.start(name);
  }

  /** It runs nothing, and loses what is sent to it. */
  freeze(name, forMs) {
    this.node(name).frozenUntilMs = this.nowMs + forMs;
  }

  cut(a, b, { oneway = false } = {}) {
    this.#cuts.add(`${a}>${b}`);
    if (!oneway) this.#cuts.add(`${b}>${a}`);
  }

  partition(names) {
    for (const name of names)
      for (const other of this.nodes) if (!names.includes(other.name)) this.cut(name, other.name);
  }

  heal() {
    this.#cuts.clear();
  }

  /** Hands a device a datagram at once. */
  inject(name, from, datagram) {
    const node = this.node(name);
    node.device.receive(from, HostBytes.copyOf(datagram), this.clockOf(node));
    node.device.context.busyMs += node.config.costMs ?? 0;
  }

  /** True if these devices, by default all that run, are one whole roster that has its receipt. */
  isFormed(names = this.running().map((node) => node.name)) {
    const { reign } = this.node(names[0]).subscription.round;
    return names.every((name) => {
      const { subscription } = this.node(name);
      const { round, roster } = subscription;
      return (
        subscription.isMember() &&
        round.reign === reign &&
        roster.members.count() === names.length &&
        round.isComplete()
      );
    });
  }

  /** Runs until the fleet has formed, and then until its tree has settled. */
  form(limitMs = 30_000) {
    if (!this.runUntil(() => this.isFormed(), limitMs)) throw new Error(`no subscription formed in ${limitMs} ms`);
    this.run(2500);
    return this;
  }

  eventsOf(event, { since = 0, device } = {}) {
    return this.events.filter((e) => e.event === event && e.t >= since && (!device || e.device === device));
  }

  #wakeOf(node) {
    if (!node.device) return Infinity;
    const wakeMs = node.bootedAtMs + node.device.context.wakeAtMs / (1 + (node.config.drift ?? 0));
    return Math.max(node.frozenUntilMs, Math.ceil(wakeMs));
  }

  #poll(node) {
    // Rounding a drifting clock can leave it a hair short of the time that it asked for.
    node.device.poll(Math.max(this.clockOf(node), node.device.context.wakeAtMs));
  }

  #send(from, address, datagram) {
    const to = this.nodes.find((node) => node.address === address);
    const sent = { t: this.nowMs, from: from.name, to: to?.name, datagram };
    const source = from.address;
    this.sentCount++;
    if (this.tap) this.datagrams.push(sent);
    if (!to || !this.linked(from, to) || this.#cuts.has(`${from.name}>${to.name}`)) return;
    if (this.filter?.(from.name, to.name, datagram)) return;
    this.carry(sent, () => to.device && to.frozenUntilMs <= this.nowMs && this.inject(to.name, source, datagram));
  }

  #platform(node) {
    return {
      ...hostPrimitives,
      random: (length) => HostBytes.alloc(length).map(() => this.random() * 256),
      send: (address, datagram) => this.#send(node, address, datagram),
      load: (key) => node.flash.get(key)?.slice(),
      save: (key, record) => {
        node.flash.set(key, record.slice());
        this.events.push({ t: this.nowMs, device: node.name, event: "flash", key });
      },
    };
  }

  #observer(node) {
    const note = (event, fields) => this.events.push({ t: this.nowMs, device: node.name, event, ...fields });
    const roundOf = (subscription) => ({ subscription: subscription.name, round: subscription.round.name() });
    return {
      pulse: (subscription) => {
        const { round, roster } = subscription;
        const possessor = roster.nameAt(round.possessorSlot);
        note("pulse", {
          ...roundOf(subscription),
          possessor,
          members: roster.names(),
          wait: round.waitMs,
          state: round.state(),
        });
        node.onPulse?.(subscription);
      },
      receipt: (subscription) => note("receipt", roundOf(subscription)),
      view: (subscription) => {
        const { round, roster } = subscription;
        const heard = [...Array(64).keys()].filter((slot) => round.heard.has(slot)).map((slot) => roster.nameAt(slot));
        note("view", { ...roundOf(subscription), heard });
        node.onView?.(subscription);
      },
      verdict: (_, verdict) => note("verdict", verdict),
      drop: (reason, deviceId) => note("drop", { reason: dropName(reason), deviceId }),
    };
  }
}
