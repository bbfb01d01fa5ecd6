import { asUint8Array, HostBytes } from "../../src/host/bytes.js";
import { hostPrimitives } from "../../src/host/cryptography.js";
import { pulseEvent, receiptEvent, type SensorNames, verdictEvent, viewEvent } from "../../src/host/trace.js";
import { Zone } from "../../src/host/zone.js";
import { hashOf } from "../../src/protocol/base/bytes.js";
import { Device } from "../../src/protocol/device.js";
import { dropName } from "../../src/protocol/base/drops.js";
import { RuledOutput } from "../../src/protocol/floor/ruled-output.js";
import { boardCapacity, hostCapacity } from "../../src/protocol/base/limits.js";
import type { Observer } from "../../src/protocol/observer.js";
import type { Address, Platform } from "../../src/protocol/base/platform.js";
import { subscribe } from "../../src/protocol/parts.js";
import type { Subscription } from "../../src/protocol/subscription.js";
import { tellTime } from "../../src/protocol/time/clock.js";
import { NODE_PRICES_US } from "../chip/prices.js";
import type { Command } from "../command.js";
import { Driver } from "../driver.js";
import type { Board, DeviceSpec, EngineFactory, Program } from "../engine.js";
import type { ProgramEvent } from "../../src/trace/events.js";
import { sharedCipher } from "./cipher.js";

const NO_PUMP = { want: (): void => undefined, isOn: (): boolean => false };

/** Offered each datagram first. True means that it has taken it. */
type Divert = (to: Address, datagram: Uint8Array) => boolean;

export interface NodeEngine {
  boot: (board: Board, divert?: Divert) => NodeProgram;
}

export const createNodeEngine: EngineFactory = async (devices) => nodeEngine(devices);

/** Runs the protocol's source directly, with real cryptography, and the limits of a board or a host. */
export function nodeEngine(devices: DeviceSpec[]): NodeEngine {
  const names = new Map<number, string>();
  for (const { name } of devices.flatMap((device) => device.sensors)) {
    const bytes = hostPrimitives.encode(name);
    names.set(hashOf(bytes, 0, bytes.length), name);
  }
  const cipher = sharedCipher();
  const sensorNames: SensorNames = (id) => names.get(id);
  return {
    boot: (board, divert) =>
      new NodeProgram(board, { ...platformOf(board, divert), ...cipher }, observerOf(board, sensorNames)),
  };
}

function platformOf(board: Board, divert?: Divert): Platform {
  return {
    ...hostPrimitives,
    random: (length) => HostBytes.copyOf(board.random(length)),
    send: (to, datagram) => void (divert?.(to, asUint8Array(datagram)) || board.send(to, asUint8Array(datagram))),
    save: (key, record) => board.save(key, asUint8Array(record)),
    load(key) {
      const record = board.load(key);
      return record && HostBytes.copyOf(record);
    },
  };
}

function observerOf(board: Board, sensorNames: SensorNames): Observer {
  const first = board.spec.subscriptions[0].name;
  const tell = ({ name }: Subscription, event: ProgramEvent): void =>
    board.report(name === first ? event : { ...event, subscription: name });
  return {
    pulse: (subscription) => tell(subscription, pulseEvent(subscription)),
    receipt: (subscription) => tell(subscription, receiptEvent(subscription)),
    view: (subscription) => tell(subscription, viewEvent(subscription, sensorNames)),
    verdict: (subscription, verdict) => tell(subscription, verdictEvent(verdict)),
    drop: (reason) => board.report({ event: "drop", reason: dropName(reason) }),
  };
}

export class NodeProgram implements Program {
  /** How often it has done each thing that has a price. */
  readonly work = { datagram: 0, turn: 0, pulse: 0, derivation: 0 };
  private readonly device: Device;
  private readonly driver: Driver;
  private readonly readAtMs: number[];

  constructor(
    private readonly board: Board,
    platform: Platform,
    observer: Observer,
  ) {
    const { name, key, sensors, subscriptions, outputs, interests, neighbours } = board.spec;
    const config = {
      name,
      key: HostBytes.copyOf(key),
      sensors,
      capacity: board.spec.chip ? boardCapacity(board.spec.role === "follower") : hostCapacity(),
    };
    const zone = board.spec.timezone === undefined ? undefined : new Zone(board.spec.timezone);
    const pulse: Observer["pulse"] = (subscription) => {
      const dating = zone?.datingAt(board.dateMs());
      if (dating) tellTime(subscription.round, dating, 0);
      this.work.pulse++;
      observer.pulse(subscription);
    };
    const device = new Device(this.counted(platform), { ...observer, pulse }, config, this.nowMs());
    for (const subscription of subscriptions) subscribe(device, subscription);
    const pumps: RuledOutput[] = [];
    for (const output of outputs) {
      const home = device.subscriptions.find(({ floors }) => output.floor && floors.get(output.floor));
      pumps.push(
        new RuledOutput(home ?? device.subscriptions[0], output, (on) => board.setRelay(output.name, on), pumps),
      );
    }
    this.driver = new Driver(device.subscriptions, interests, pumps[0] ?? NO_PUMP, (event) => board.report(event));
    for (const part of [...pumps, this.driver]) device.attach(part);
    for (const address of neighbours) device.addNeighbour(address);
    this.readAtMs = sensors.map(() => this.nowMs());
    this.device = device;
  }

  step(): number {
    const { device } = this;
    const nowMs = this.nowMs();
    const nextReadAtMs = this.readSensors(nowMs);
    if (nowMs >= device.context.wakeAtMs) {
      this.work.turn++;
      device.poll(nowMs);
      device.context.busyMs += this.board.clockMs() - nowMs;
    }
    return Math.ceil(Math.min(device.context.wakeAtMs, nextReadAtMs));
  }

  receive(from: Address, datagram: Uint8Array): void {
    const [startMs, nowMs] = [this.board.clockMs(), this.nowMs()];
    this.work.datagram++;
    // The sender and the network keep theirs.
    this.device.receive(from, HostBytes.copyOf(datagram), nowMs);
    const spentMs = this.board.clockMs() - startMs;
    this.device.context.busyMs += spentMs;
    this.device.context.quietAtMs = nowMs + 2 * spentMs;
  }

  command(command: Command): void {
    this.device.setTime(this.nowMs());
    this.driver.command(command);
  }

  linkChanged(): void {
    this.device.setTime(this.nowMs());
    this.device.linkChanged();
  }

  workMs(): number {
    const { datagram, turn, pulse, derivation } = NODE_PRICES_US;
    const { work } = this;
    return (work.datagram * datagram + work.turn * turn + work.pulse * pulse + work.derivation * derivation) / 1000;
  }

  stop(): void {}

  synapseAddresses(): Address[] {
    return this.device.synapses.table.filter(({ peerId }) => peerId !== 0).map(({ address }) => address);
  }

  private counted(platform: Platform): Platform {
    return {
      ...platform,
      send: (to, datagram) => (this.work.datagram++, platform.send(to, datagram)),
      derive: (key, salt, info) => (this.work.derivation++, platform.derive(key, salt, info)),
    };
  }

  /** Whole milliseconds, as a board's clock gives them. */
  private nowMs(): number {
    return Math.floor(this.board.clockMs() + 1e-4);
  }

  /** Gives the time of the next read. */
  private readSensors(nowMs: number): number {
    const { board, device, readAtMs } = this;
    let nextAtMs = Infinity;
    for (let i = 0; i < readAtMs.length; i++) {
      if (nowMs >= readAtMs[i]) {
        const { name, everyMs } = board.spec.sensors[i];
        const value = board.readSensor(name);
        device.setTime(nowMs);
        device.setReading(i, value === "fail" ? NaN : value);
        readAtMs[i] = nowMs + everyMs;
      }
      nextAtMs = Math.min(nextAtMs, readAtMs[i]);
    }
    return nextAtMs;
  }
}
