import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { SensorConfig, SubscriptionConfig } from "../protocol/base/config.js";
import type { Device } from "../protocol/device.js";
import { type Drop, dropName } from "../protocol/base/drops.js";
import type { FloorChange } from "../protocol/floor/floor.js";
import type { UsedFloor } from "../protocol/floor/floors.js";
import type { Message } from "../protocol/groups/message.js";
import { hostCapacity } from "../protocol/base/limits.js";
import type { Observer, Verdict } from "../protocol/observer.js";
import type { Address } from "../protocol/base/platform.js";
import { subscribe } from "../protocol/parts.js";
import type { Subscription } from "../protocol/subscription.js";
import { tellTime } from "../protocol/time/clock.js";
import type { SettingConfig } from "../protocol/upkeep/settings.js";
import { Upkeep } from "../protocol/upkeep/upkeep.js";
import { type Endpoint, formatEndpoint, fromAddress } from "../base/address.js";
import type { HostEvent, TraceLine, Unstamped } from "../trace/events.js";
import { HostBytes } from "./bytes.js";
import { broadcastAddresses } from "./discovery.js";
import { InputError } from "../base/errors.js";
import { KeyHistory } from "./key-history.js";
import { Names } from "./names.js";
import { Neighbours } from "./neighbours.js";
import { Runner } from "./runner.js";
import { Storage } from "./storage.js";
import { pulseEvent, receiptEvent, verdictEvent, viewEvent } from "./trace.js";
import { UdpLink } from "./udp.js";
import { Zone } from "./zone.js";

/** How long leaving may hold up a shutdown. After that, the others notice the silence. */
const LEAVE_MS_MAX = 3000;
const LEAVE_CHECK_MS = 20;

const OUT_OF_DATE =
  "This host was given a key that it has retired, so it uses the one in its state file. " +
  "Its secrets.yaml, or whatever else gave the key, is out of date. Copy the current one";

export interface HostDeviceOptions {
  name: string;
  key: Uint8Array;
  /** The new key of an unfinished change. */
  nextKey?: Uint8Array;
  listen: Endpoint;
  peers: Endpoint[];
  /** Look for neighbours at this port, by broadcast on the networks that it listens on. */
  discoveryPort?: number;
  subscriptions: SubscriptionConfig[];
  sensors?: SensorConfig[];
  settings?: SettingConfig[];
  /** As `systole status` shows it. */
  program: string;
  stateFile?: string;
  /** It tells the fleet this machine's time, in that zone. */
  timezone?: string;
  warn(text: string): void;
}

interface HostEvents {
  view: [Subscription, Unstamped<"view">];
  verdict: [Subscription, Verdict];
  floor: [UsedFloor, FloorChange];
  drop: [Drop, deviceId: number, from: Address];
  keys: [];
  datagram: [to: Address, bytes: number];
  /** Every line of its trace but `datagram`. */
  trace: [TraceLine];
  /** It has stopped by itself. */
  failure: [unknown];
  stopped: [];
}

/** A device on a host, with its link, its storage and its subscriptions. Listeners run inside the protocol's calls. */
export class HostDevice extends EventEmitter<HostEvents> {
  readonly name: string;
  readonly names = new Names();
  readonly runner: Runner;
  readonly device: Device;
  readonly subscriptions: Subscription[];
  readonly upkeep: Upkeep;
  /** The keys in force, the primary one first. After a key change they are not the one that it was given. */
  keys: Uint8Array[];
  /** Offered each datagram first. True means that it has taken it. */
  divert?: (to: Address, datagram: Uint8Array) => boolean;
  private readonly neighbours: Neighbours;
  private traceLeadMs = -Infinity;
  private closing?: Promise<void>;

  private constructor(
    readonly link: UdpLink,
    options: HostDeviceOptions,
  ) {
    super();
    const { name, key, sensors = [], listen, peers, discoveryPort, warn } = options;
    this.name = name;
    this.keys = [key];
    this.names.learn([name, ...sensors.map((sensor) => sensor.name)]);
    const history = new KeyHistory(new Storage(options.stateFile), key);
    this.runner = new Runner({
      config: { name, key: HostBytes.copyOf(key), sensors, capacity: hostCapacity() },
      observer: this.observe(options.timezone === undefined ? undefined : new Zone(options.timezone)),
      storage: history,
      send: (to, datagram) => this.send(to, datagram),
      onKeys: (keys) => {
        this.keys = keys;
        this.emit("keys");
      },
      onFailure: (error) => this.emit("failure", error),
    });
    this.device = this.runner.device;
    this.subscriptions = this.device.subscriptions;
    this.upkeep = this.setUp(options);
    if (history.isRetired(key)) warn(OUT_OF_DATE);
    else if (options.nextKey && !history.isRetired(options.nextKey)) this.accept(options.nextKey);
    link.onDatagram((from, datagram) => this.runner.receive(from, datagram));
    const broadcasts = (): Address[] => (discoveryPort ? broadcastAddresses(listen.host, discoveryPort) : []);
    this.neighbours = new Neighbours(this.runner, { peers, broadcasts, warn });
  }

  /** Nothing runs until the caller next waits, so it can add listeners and parts first. */
  static async open(options: HostDeviceOptions): Promise<HostDevice> {
    const link = await UdpLink.open(options.listen);
    try {
      return new HostDevice(link, options);
    } catch (error) {
      await link.close();
      throw error instanceof RangeError ? new InputError(`Cannot start: ${error.message}`) : error;
    }
  }

  call<T>(work: () => T): T {
    return this.runner.call(work);
  }

  nameOf(deviceId: number): string | undefined {
    const home = this.subscriptions.find(({ roster }) => roster.slotOf(deviceId) >= 0);
    return home ? home.roster.nameAt(home.roster.slotOf(deviceId)) : this.names.get(deviceId);
  }

  /** The name of the device at an address, or else the address. */
  nameAt(address: Address): string {
    const synapse = this.device.synapses.table.find((entry) => entry.peerId !== 0 && entry.address === address);
    return (synapse && this.nameOf(synapse.peerId)) ?? formatEndpoint(fromAddress(address));
  }

  /** Unix time, except that when the wall clock is set back it runs on. */
  private traceMs(): number {
    // In the other order, a pause between the two readings would put every later stamp ahead.
    const wallMs = Date.now();
    const nowMs = this.runner.clock.nowMs();
    this.traceLeadMs = Math.max(this.traceLeadMs, wallMs - nowMs);
    return nowMs + this.traceLeadMs;
  }

  /** Adds the time and this device's name. */
  stamp(event: HostEvent, subscription?: { name: string }): TraceLine {
    return {
      t: Math.floor(this.traceMs()),
      device: this.name,
      ...event,
      ...(subscription && { subscription: subscription.name }),
    };
  }

  trace(event: HostEvent, subscription?: { name: string }): void {
    this.emit("trace", this.stamp(event, subscription));
  }

  traceMessage(subscription: Subscription, { from, to, body }: Message): void {
    this.trace({ event: "message", from: from.device, type: to.type, body: body.toString("utf8") }, subscription);
  }

  /** Gives up its floors and leaves each subscription, ceding where it is the possessor. Then it stops. */
  close(): Promise<void> {
    return (this.closing ??= this.leave().then(() => this.halt()));
  }

  /** Stops without a word to the others. */
  halt(): Promise<void> {
    this.neighbours.stop();
    this.runner.stop();
    this.emit("stopped");
    return this.link.close();
  }

  private async leave(): Promise<void> {
    if (this.runner.isStopped) return;
    this.call(() => {
      for (const subscription of this.subscriptions) {
        for (const floor of subscription.floors.all) floor.release();
        subscription.leave();
      }
    });
    const deadlineMs = performance.now() + LEAVE_MS_MAX;
    while (this.subscriptions.some((subscription) => subscription.isMember()) && performance.now() < deadlineMs)
      await sleep(LEAVE_CHECK_MS);
  }

  private setUp({ key, subscriptions, sensors = [], settings = [], program }: HostDeviceOptions): Upkeep {
    const description = { program, sensors: sensors.map((sensor) => sensor.name), outputs: [] };
    try {
      return this.call(() => {
        for (const config of subscriptions)
          subscribe(this.device, config).floors.onChange = (floor, change) => this.onFloor(floor, change);
        return new Upkeep(this.device, HostBytes.copyOf(key), settings, () => description);
      });
    } catch (error) {
      this.runner.stop();
      throw error;
    }
  }

  /** Stored keys are void once the given key has been replaced, yet others may already have only the next one. */
  private accept(nextKey: Uint8Array): void {
    const [primary, other] = this.keys;
    if (other || Buffer.compare(primary, nextKey) === 0) return;
    this.call(() => this.device.setKeys(HostBytes.copyOf(primary), HostBytes.copyOf(nextKey)));
  }

  private send(to: Address, datagram: Uint8Array): void {
    this.emit("datagram", to, datagram.length);
    if (!this.divert?.(to, datagram)) this.link.send(to, datagram);
  }

  private observe(zone?: Zone): Observer {
    return {
      pulse: (subscription) => {
        // A host can afford to poll its parts after every pulse.
        subscription.context.wakeNow();
        const dating = zone?.datingAt(Date.now());
        if (dating) tellTime(subscription.round, dating, 0);
        this.trace(pulseEvent(subscription), subscription);
      },
      receipt: (subscription) => this.trace(receiptEvent(subscription), subscription),
      view: (subscription) => {
        const view = viewEvent(subscription, (id) => this.names.get(id));
        this.trace(view, subscription);
        this.emit("view", subscription, view);
      },
      verdict: (subscription, verdict) => {
        this.trace(verdictEvent(verdict), subscription);
        this.emit("verdict", subscription, verdict);
      },
      drop: (reason, deviceId, from) => {
        this.trace({ event: "drop", reason: dropName(reason) });
        this.emit("drop", reason, deviceId, from);
      },
    };
  }

  private onFloor(floor: UsedFloor, change: FloorChange): void {
    const { name, carrier: subscription } = floor;
    const until = Math.floor(this.traceMs() + floor.untilMs() - this.runner.clock.nowMs());
    if (change === "lost") this.trace({ event: "floor", name, held: false }, subscription);
    else if (change !== "denied")
      this.trace({ event: "floor", name, held: true, fence: floor.fence(), until, place: floor.place() }, subscription);
    this.emit("floor", floor, change);
  }
}
