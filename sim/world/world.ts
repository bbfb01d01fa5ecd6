import type { Address } from "../../src/protocol/base/platform.js";
import type { DeviceSpec, Engine } from "../engine.js";
import { Site } from "../links/site.js";
import { nodeEngine } from "../node/engine.js";
import {
  type Action,
  machinesOf,
  type Scenario,
  type ScenarioDevice,
  subscriptionNames,
} from "../scenario/scenario.js";
import type { DeviceEvent, TraceEvent } from "../../src/trace/events.js";
import { carryOut } from "./actions.js";
import { SimulatedBoard } from "./board.js";
import { keyOfLabel } from "./keys.js";
import { broadcastAddress, EVERYONE, firstAddress, Network } from "./network.js";
import { Roles } from "./roles.js";
import { Timeline } from "./timeline.js";

const MEASURE_PERIOD_MS = 10_000;

export interface WorldListener {
  event(event: TraceEvent): void;
  /** What someone without the key would see on the wire. */
  overhear(device: string, datagram: Uint8Array): void;
}

export function deviceSpecs(scenario: Scenario): DeviceSpec[] {
  return scenario.devices.map((device, place) => specOf(device, firstNeighbours(scenario, place)));
}

function specOf(device: ScenarioDevice, neighbours: Address[]): DeviceSpec {
  const { name, keyLabel, chip, link, role, subscriptions, sensors, outputs, interests, project } = device;
  const { programSensors, timezone, hasNoProbe } = device;
  const key = keyOfLabel(keyLabel);
  return {
    name,
    key,
    chip,
    link,
    role,
    subscriptions,
    sensors,
    programSensors,
    outputs,
    timezone,
    interests,
    neighbours,
    project,
    hasNoProbe,
  };
}

/** A board on a real link finds its own. A host knows the other hosts, and finds wired boards by broadcast. */
function firstNeighbours({ devices, links }: Scenario, place: number): Address[] {
  const { type } = devices[place].link;
  if (type !== "direct" && type !== "udp") return [];
  const known = neighboursOf(links, place).filter((peer) => devices[peer].link.type === type);
  const ports = devices.flatMap(({ link }) => (type === "udp" && link.type === "w5500" ? [link.port] : []));
  return [...known.map((peer) => firstAddress(peer, devices[peer].link)), ...ports.slice(0, 1).map(broadcastAddress)];
}

function neighboursOf(links: Scenario["links"], place: number): number[] {
  return [...new Set(links.flatMap(([a, b]) => (a === place ? [b] : b === place ? [a] : [])))];
}

/** A scenario's boards and network on one virtual clock. Running its timeline runs the scenario. */
export class World {
  readonly timeline = new Timeline();
  readonly network: Network;
  readonly site: Site;
  readonly boards: SimulatedBoard[];
  /** The boards, and after them the gateways that are no members. Nothing of those is in the trace. */
  readonly machines: SimulatedBoard[];
  readonly roles: Roles;

  constructor(
    readonly scenario: Scenario,
    specs: DeviceSpec[],
    engine: Engine,
    readonly listener: WorldListener,
  ) {
    const { timeline } = this;
    const network = (this.network = new Network(scenario, timeline, {
      sent: (from, to, datagram) => this.sent(from, to, datagram),
      deliver: (to, source, datagram) => site.deliver(to, source, datagram),
    }));
    const site: Site = (this.site = new Site(scenario, timeline, network, (place) => this.machines[place]));
    const hosts = nodeEngine(specs);
    const boot = (board: SimulatedBoard): ReturnType<Engine["boot"]> =>
      board.spec.chip ? engine.boot(board) : site.bootHost(board, hosts);
    const emit = (event: DeviceEvent): void => {
      this.roles.observe(event);
      listener.event(event);
    };
    const namesSubscriptions = subscriptionNames(scenario.devices).length > 1;
    const { seed, cpu, dateMs } = scenario;
    const around = { seed, cpu, dateMs, boot, site, timeline, network, namesSubscriptions, emit };
    this.machines = machinesOf(scenario).map((device, place) =>
      place < specs.length
        ? new SimulatedBoard(place, specs[place], device, around)
        : new SimulatedBoard(place, specOf(device, []), device, { ...around, emit: () => undefined }),
    );
    this.boards = this.machines.slice(0, specs.length);
    this.roles = new Roles(this.boards, this.machines);
    this.schedule(scenario);
  }

  /** Gives the reason if it had no effect. */
  act(action: Action & { origin?: "page" }): string | undefined {
    return carryOut(this, action);
  }

  private sent(from: number, to: number, datagram: Uint8Array): void {
    const sender = this.boards[from];
    // A gateway may pass on what a board wrote just before it went down.
    if (!sender?.isUp) return;
    const device = sender.name;
    const recipient = to === EVERYONE ? "all" : this.machines[to].name;
    this.listener.event({ t: this.timeline.nowMs, device, event: "datagram", to: recipient, bytes: datagram.length });
    this.listener.overhear(device, datagram);
  }

  private schedule({ devices, links, events }: Scenario): void {
    const { timeline, boards } = this;
    timeline.at(0, () =>
      devices.forEach(({ units }, place) => {
        boards[place].write({ event: "links", peers: neighboursOf(links, place).map((peer) => devices[peer].name) });
        if (units) boards[place].write({ event: "units", units });
      }),
    );
    for (const gateway of this.machines.slice(boards.length)) timeline.at(0, () => gateway.powerOn());
    devices.forEach(({ startMs }, place) => startMs < Infinity && timeline.at(startMs, () => boards[place].powerOn()));
    for (const { atMs, action } of events) timeline.at(atMs, () => void this.act(action));
    timeline.every(MEASURE_PERIOD_MS, () => boards.forEach((board) => board.measure(MEASURE_PERIOD_MS)));
  }
}
