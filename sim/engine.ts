import type { Endpoint } from "../src/base/address.js";
import type { Fleet } from "../src/fleet/fleet.js";
import type { ChipId } from "../src/fleet/model.js";
import type { SensorConfig, SubscriptionConfig } from "../src/protocol/base/config.js";
import type { Address } from "../src/protocol/base/platform.js";
import type { RuledOutputConfig } from "../src/protocol/floor/ruled-output.js";
import type { Command } from "./command.js";
import type { TcpEnd } from "./links/tcp.js";
import type { Rig, SensorValue } from "./sensors/rig.js";
import type { Wire } from "./w5500/lan.js";
import type { ProgramEvent } from "../src/trace/events.js";

export type EngineName = "vm" | "node";

export type { SensorValue };

/** `direct` is the simulator's own link, and `udp` a host's socket. A W5500 with no `address` asks DHCP. */
export type LinkSpec =
  | { type: "direct" }
  | { type: "udp"; port: number }
  | { type: "tether"; gateways: Endpoint[] }
  | { type: "w5500"; port: number; address?: string };

export type Role = "peer" | "follower";

export interface Wifi {
  /** `connected` is called later, with nothing if the host refuses or stays silent. */
  connect(host: string, port: number, connected: (end: TcpEnd | undefined) => void): void;
}

/** What a device is provisioned with. */
export interface DeviceSpec {
  name: string;
  key: Uint8Array;
  /** A host has none. It runs on Node, and computes in no time. */
  chip?: ChipId;
  link: LinkSpec;
  /** Default: `peer`. */
  role?: Role;
  subscriptions: SubscriptionConfig[];
  sensors: (SensorConfig & { everyMs: number })[];
  /** Readings that its program may add. */
  programSensors?: string[];
  outputs: RuledOutputConfig[];
  /** A gateway's: it tells the time, in this zone. */
  timezone?: string;
  /** Types that it holds an interest in from boot, in its first subscription. */
  interests: string[];
  /** Its neighbours' first addresses, each `ip * 65536 + port`. */
  neighbours: Address[];
  /** If set, it runs its own program from this fleet, and not the scenario program. */
  project?: Fleet;
  /** It runs just what `systole flash` builds. Nothing then reports its pulses, so the run cannot be judged. */
  hasNoProbe?: boolean;
}

/** The hardware around a program. The simulator owns it, so it outlasts a reboot. */
export interface Board {
  readonly spec: DeviceSpec;
  /** Its present address. */
  readonly address: Address;
  /** Its work takes time. What it sends, stores and reports then happens when the work so far is done. */
  readonly isCharged: boolean;
  /** Its own clock in milliseconds, with uptime and drift. It has fractions, and moves on while the board works. */
  clockMs(): number;
  /** Seeded, and different at every boot. */
  random(length: number): Uint8Array;
  /** The network keeps `datagram`. */
  send(to: Address, datagram: Uint8Array): void;
  /** Gives `undefined` for what was never saved, or was erased since. */
  load(key: string): Uint8Array | undefined;
  /** Writes the `flash` event, for `bytesWritten` or else the whole record. */
  save(key: string, record: Uint8Array, bytesWritten?: number): void;
  /** The true time, in Unix milliseconds. */
  dateMs(): number;
  readonly rig: Rig;
  /** Writes the `pin` event if the level is new. */
  drivePin(gpio: number, isHigh: boolean): void;
  readSensor(name: string): SensorValue;
  /** A relay keeps its value through a halt, and drops without power. */
  isRelayOn(name: string): boolean;
  /** Writes the `output` event if the relay switches. */
  setRelay(name: string, on: boolean): void;
  /**
   * Writes a trace event. A floor's `until` is on this board's clock, and the board makes it true time.
   * After a `panic` the simulator stops the program and starts it again 5 s later.
   */
  report(event: ProgramEvent): void;
  /** What a real link plugs into. */
  wire(): Wire;
  wifi(): Wifi;
  /** Lets something happen once the work so far is done, unless the board goes down first. */
  whenDone(effect: () => void): void;
  /** The processor waits for hardware, and does nothing else. That is no load. */
  stall(ms: number): void;
  /** Calls `finish` after the work so far and then `afterMs`, and steps the program as soon as it can. */
  interrupt(afterMs: number, finish: () => void): void;
  /** Something has come that the program finds at its next tick. */
  alert(): void;
}

/**
 * One run of a device's program, from boot until it goes down. The simulator calls `step` after boot, after every
 * other call, and when the time that `step` last gave has come. It calls nothing while the device is frozen or busy.
 */
export interface Program {
  /** Does all that is due, and gives the time on the board's clock at which it next wants to run. */
  step(): number;
  receive(from: Address, datagram: Uint8Array): void;
  command(command: Command): void;
  /** The board has a new address. */
  linkChanged(): void;
  /** All that it has computed since boot, in milliseconds of an ESP32-C3. */
  workMs(): number;
  /** Live bytes after a collection. If it is there, the simulator writes a `heap` event every 10 s. */
  heapBytes?(): number;
  /** It must not touch the board from now on. */
  stop(): void;
}

export interface Engine {
  /** Virtual time stands still until a promise settles. */
  boot(board: Board): Program | Promise<Program>;
}

/** Does what is slow, such as compiling, once. It sees every device, so it knows the names behind all ids. */
export type EngineFactory = (devices: DeviceSpec[], onBuild?: (title: string) => void) => Promise<Engine>;
