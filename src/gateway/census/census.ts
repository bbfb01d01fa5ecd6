import { EventEmitter } from "node:events";
import type { Fleet } from "../../fleet/model.js";
import type { HostDevice } from "../../host/host-device.js";
import { idOfName } from "../../host/names.js";
import type { Strain, Unstamped } from "../../trace/events.js";
import { isAddressable } from "../../protocol/groups/tuple.js";
import { SILENT_ROUNDS_MAX } from "../../protocol/base/limits.js";
import type { Subscription } from "../../protocol/subscription.js";
import { UpkeepClient } from "../../protocol/upkeep/client.js";
import type { Controls, Status } from "../../protocol/upkeep/reports.js";
import { ControlsWatch } from "../../protocol/upkeep/watch.js";

/** A device that is not in the fleet file is forgotten after this much silence, or once there are too many. */
const GUEST_MS = 24 * 3_600_000;
const SIGHTINGS_MAX = 1024;

/** A gateway gives this, and its version, as its program. */
export const GATEWAY_PROGRAM = "gateway ";

/** The last that was heard of one device. Times are on the host's clock. */
export interface Sighting {
  heardAtMs: number;
  /** Until then it counts as present: as long as its subscription would keep a silent member. */
  presentUntilMs: number;
  readings: Map<string, number | null>;
  controls?: Controls;
  status?: Status;
  statusAtMs?: number;
}

interface CensusEvents {
  /** A round ended, or a device told something. */
  change: [];
  controls: [device: string, now: Controls, before: Controls | undefined];
  status: [device: string, Status];
}

/** Who is in the fleet, and what each last said. It asks a member only when that appears, boots or changes. */
export class Census extends EventEmitter<CensusEvents> {
  readonly clients: UpkeepClient[];
  /** By subscription, why its last round was slowed. */
  readonly strains = new Map<string, Strain>();
  private readonly watches: ControlsWatch[];
  private readonly sightings = new Map<string, Sighting>();
  private readonly questions = new Map<string, Promise<void>>();

  constructor(
    readonly host: HostDevice,
    public fleet: Fleet,
  ) {
    super();
    this.clients = host.call(() => host.subscriptions.map((subscription) => new UpkeepClient(subscription)));
    this.watches = this.clients.map((client) => new ControlsWatch(client, (name, now) => this.hearControls(name, now)));
    for (const watch of this.watches) host.device.attach(watch);
    host.on("view", (subscription, view) => this.hearView(subscription, view));
    this.follow(fleet);
  }

  /** Takes the devices of a fleet file that has changed. */
  follow(fleet: Fleet): void {
    this.fleet = fleet;
    this.host.names.learn(this.listed());
    this.host.names.learn(fleet.devices.flatMap(({ sensors }) => sensors.map(({ name }) => name)));
  }

  nowMs(): number {
    return this.host.runner.clock.nowMs();
  }

  /** The fleet file's devices in its order, then every other that has been met. */
  names(): string[] {
    return [...new Set([...this.listed(), ...[this.host.name, ...this.sightings.keys()].sort()])];
  }

  sightingOf(name: string): Sighting | undefined {
    return this.sightings.get(name);
  }

  /** The subscriptions whose roster has this device. */
  homesOf(name: string): Subscription[] {
    const id = idOfName(name);
    return this.host.subscriptions.filter((one) => one.isMember() && one.roster.slotOf(id) >= 0);
  }

  /** False for a name that no message can carry: the wildcard, or one that is not UTF-8 and grew as it was read. */
  canAddress(name: string): boolean {
    return isAddressable(this.host.device.context.platform, name);
  }

  /** The way to ask a member, if there is one. */
  clientFor(name: string): UpkeepClient | undefined {
    if (!this.canAddress(name)) return undefined;
    const [home] = this.homesOf(name);
    return this.clients.find((client) => client.subscription === home);
  }

  isRemoved(name: string): boolean {
    const id = idOfName(name);
    return this.host.subscriptions.some(({ removals }) => removals.isRemoved(id)) && this.homesOf(name).length === 0;
  }

  isPresent(name: string): boolean {
    return this.nowMs() < (this.sightings.get(name)?.presentUntilMs ?? -Infinity) && !this.isRemoved(name);
  }

  isGateway(name: string): boolean {
    return name === this.host.name || this.sightings.get(name)?.status?.program.startsWith(GATEWAY_PROGRAM) === true;
  }

  /** Asks a member for its status, unless it has been asked already. It resolves with or without an answer. */
  askStatus(name: string): Promise<void> {
    const client = this.clientFor(name);
    const open = this.questions.get(name);
    if (open || !client?.hasRoom()) return open ?? Promise.resolve();
    const answered = new Promise<Status | undefined>((resolve) => this.host.call(() => client.status(name, resolve)));
    const question = answered.then((status) => {
      this.questions.delete(name);
      if (status) this.hearStatus(name, status);
    });
    this.questions.set(name, question);
    return question;
  }

  private listed(): string[] {
    return [...this.fleet.devices.map(({ name }) => name), ...this.fleet.hosts];
  }

  private sight(name: string): Sighting {
    const known = this.sightings.get(name);
    if (known) return known;
    const sighting = { heardAtMs: this.nowMs(), presentUntilMs: -Infinity, readings: new Map() };
    this.sightings.set(name, sighting);
    this.host.names.learn([name]);
    return sighting;
  }

  private hearView(subscription: Subscription, { heard, readings, slowed }: Unstamped<"view">): void {
    if (slowed) this.strains.set(subscription.name, slowed);
    else this.strains.delete(subscription.name);
    const nowMs = this.nowMs();
    for (const name of heard) {
      const isBack = nowMs >= (this.sightings.get(name)?.presentUntilMs ?? Infinity);
      const sighting = this.sight(name);
      sighting.heardAtMs = nowMs;
      sighting.presentUntilMs = Math.max(sighting.presentUntilMs, nowMs + SILENT_ROUNDS_MAX * subscription.waitMs());
      sighting.readings = new Map(Object.entries(readings[name]));
      if (isBack) this.askAgain(name, sighting, subscription);
      else if (sighting.controls && !sighting.status) void this.askStatus(name);
    }
    this.forgetGuests(nowMs);
    this.emit("change");
  }

  /** What a device said before it went away is no longer known to be true. */
  private askAgain(name: string, sighting: Sighting, subscription: Subscription): void {
    sighting.controls = undefined;
    this.watches[this.host.subscriptions.indexOf(subscription)].refresh(name);
  }

  private hearControls(name: string, controls: Controls): void {
    const sighting = this.sight(name);
    const before = sighting.controls;
    sighting.controls = controls;
    this.emit("controls", name, controls, before);
    this.emit("change");
    // It may have booted with another program.
    void this.askStatus(name);
  }

  private hearStatus(name: string, status: Status): void {
    Object.assign(this.sight(name), { status, statusAtMs: this.nowMs() });
    this.host.names.learn(status.sensors);
    this.emit("status", name, status);
    this.emit("change");
  }

  private forgetGuests(nowMs: number): void {
    for (const [name, { heardAtMs, presentUntilMs }] of this.sightings) {
      const isDue = nowMs > heardAtMs + GUEST_MS || (this.sightings.size > SIGHTINGS_MAX && nowMs > presentUntilMs);
      if (isDue && !this.listed().includes(name)) this.sightings.delete(name);
    }
  }
}
