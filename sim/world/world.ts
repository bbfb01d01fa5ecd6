import type { DeviceSpec, Engine } from "../engine.js";
import { type Action, type Scenario, subscriptionNames } from "../scenario/scenario.js";
import type { DeviceEvent, TraceEvent } from "../../src/trace/events.js";
import { carryOut } from "./actions.js";
import { SimulatedBoard } from "./board.js";
import { keyOfLabel } from "./keys.js";
import { firstAddress, Network } from "./network.js";
import { Roles } from "./roles.js";
import { Timeline } from "./timeline.js";

const MEASURE_PERIOD_MS = 10_000;

export interface WorldListener {
  event(event: TraceEvent): void;
  /** What someone without the key would see on the wire. */
  overhear(device: string, datagram: Uint8Array): void;
}

export function deviceSpecs({ devices, links }: Scenario): DeviceSpec[] {
  return devices.map(({ name, keyLabel, subscriptions, sensors, outputs, interests, project }, place) => {
    const neighbours = neighboursOf(links, place).map(firstAddress);
    return { name, key: keyOfLabel(keyLabel), subscriptions, sensors, outputs, interests, neighbours, project };
  });
}

function neighboursOf(links: Scenario["links"], place: number): number[] {
  return [...new Set(links.flatMap(([a, b]) => (a === place ? [b] : b === place ? [a] : [])))];
}

/** A scenario's boards and network on one virtual clock. Running its timeline runs the scenario. */
export class World {
  readonly timeline = new Timeline();
  readonly network: Network;
  readonly boards: SimulatedBoard[];
  readonly roles: Roles;

  constructor(
    scenario: Scenario,
    specs: DeviceSpec[],
    engine: Engine,
    readonly listener: WorldListener,
  ) {
    const { timeline } = this;
    this.network = new Network(scenario, timeline, {
      sent: (from, to, datagram) => {
        const device = specs[from].name;
        listener.event({ t: timeline.nowMs, device, event: "datagram", to: specs[to].name, bytes: datagram.length });
        listener.overhear(device, datagram);
      },
      deliver: (to, source, datagram) => this.boards[to].receive(source, datagram),
    });
    const emit = (event: DeviceEvent): void => {
      this.roles.observe(event);
      listener.event(event);
    };
    const namesSubscriptions = subscriptionNames(scenario.devices).length > 1;
    const { seed, cpu } = scenario;
    const around = { seed, cpu, engine, timeline, network: this.network, namesSubscriptions, emit };
    this.boards = specs.map((spec, place) => new SimulatedBoard(place, spec, scenario.devices[place], around));
    this.roles = new Roles(this.boards);
    this.schedule(scenario);
  }

  /** Gives the reason if it had no effect. */
  act(action: Action): string | undefined {
    return carryOut(this, action);
  }

  private schedule({ devices, links, events }: Scenario): void {
    const { timeline, boards } = this;
    timeline.at(0, () =>
      devices.forEach(({ units, interests }, place) => {
        boards[place].write({ event: "links", peers: neighboursOf(links, place).map((peer) => devices[peer].name) });
        if (units) boards[place].write({ event: "units", units });
        if (interests.length > 0) boards[place].write({ event: "interests", types: interests });
      }),
    );
    devices.forEach(({ startMs }, place) => startMs < Infinity && timeline.at(startMs, () => boards[place].powerOn()));
    for (const { atMs, action } of events) timeline.at(atMs, () => void this.act(action));
    timeline.every(MEASURE_PERIOD_MS, () => boards.forEach((board) => board.measure(MEASURE_PERIOD_MS)));
  }
}
