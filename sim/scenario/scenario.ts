import type { Endpoint } from "../../src/base/address.js";
import type { FleetDevice } from "../../src/fleet/model.js";
import type { Command } from "../command.js";
import type { DeviceSpec, SensorValue } from "../engine.js";

import type { LinkSettings } from "../link-settings.js";
import type { OwnChip, Signal } from "../sensors/rig.js";
import { hostOf } from "./hosts.js";

/** Words that stand for devices in an event, and so cannot name one. */
export const ROLES = ["possessor", "holder", "all"];

export type { LinkSettings };

export const SOUND_LINK: LinkSettings = { loss: 0, delayMs: 2, jitterMs: 0, duplicate: 0 };

export interface ScenarioDevice extends Omit<DeviceSpec, "key" | "neighbours"> {
  /** Devices with one label share a key. */
  keyLabel: string;
  /** `Infinity` waits for a `start` event. */
  startMs: number;
  uptimeMs: number;
  drift: number;
  /** The first value of each sensor. */
  values: Record<string, SensorValue>;
  units?: Record<string, string>;
  chips?: OwnChip[];
  /** Its fleet file gives it no link. */
  isUnlinked?: boolean;
}

/** A tether server, at the endpoint that boards dial. It is a member if one of the devices has its name. */
export interface Gateway extends Endpoint {
  name: string;
  place: number;
}

/** Something done to the network. Wherever a device is named, one of `ROLES` may stand. */
export type NetworkAction =
  | { verb: "partition"; sides: string[][] }
  | { verb: "cut"; ends: [string, string]; oneway?: boolean }
  | { verb: "heal" }
  | ({ verb: "network"; device?: string } & LinkSettings)
  | { verb: "replay"; spanMs: number };

/** Something done to a device from outside. */
export type BoardAction = { device: string } & (
  | { verb: "crash" | "start" | "halt" | "readdress" }
  | { verb: "reboot"; erase?: boolean }
  | { verb: "freeze"; forMs: number }
  | { verb: "sensor"; set: Record<string, SensorValue> }
  | { verb: "pin"; set: Record<string, Signal> }
  | { verb: "i2c"; address: number; registers?: Record<number, number[]> }
);

/** Something done at the desk. It reaches a running board at once, whatever the network does. */
export type DeskAction = { device: string } & (
  { verb: "setting"; set: Record<string, number | boolean | string> } | { verb: "press"; button: string }
);

/** Something that a device's program does. */
export type ProgramAction = { device: string; subscription?: string } & (
  | { verb: "add" | "remove" | "cede"; by: string }
  | { verb: "leave" }
  | { verb: "state"; state: string }
  | { verb: "interest"; type: string; drop?: boolean }
  | { verb: "send"; type: string; body: string; reliability: NonNullable<Command["reliability"]>; to?: string }
  | { verb: "request" | "release"; floor: string; keep?: boolean }
  | { verb: "want"; forMs: number }
);

export type Action = NetworkAction | BoardAction | DeskAction | ProgramAction;
export type ScenarioEvent = { atMs: number; action: Action };

export const OUTCOME_CHECKS = [
  "steady",
  "kept",
  "out",
  "traffic",
  "reading",
  "holds",
  "pumps",
  "on",
  "off",
  "heap",
  "count",
] as const;

/** What the scenario's author expects from `fromMs` until just before `toMs`. */
export interface Outcome {
  check: (typeof OUTCOME_CHECKS)[number];
  fromMs: number;
  toMs: number;
  devices: string[];
  options: Record<string, string>;
  /** How reports call it. */
  text: string;
}

/** A scenario file with its defaults filled in and its names checked. */
export interface Scenario {
  title: string;
  seed: number;
  durationMs: number;
  /** Multiplies every board's computing time. 0 makes it instant. */
  cpu: number;
  /** The true time at the start, in Unix milliseconds. */
  dateMs: number;
  devices: ScenarioDevice[];
  gateways: Gateway[];
  /** Who can hear whom, by place in `devices`. */
  links: [number, number][];
  network: LinkSettings;
  /** In order of time, and of the file where times are equal. */
  events: ScenarioEvent[];
  outcomes: Outcome[];
}

export function subscriptionNames(devices: ScenarioDevice[]): string[] {
  return [...new Set(devices.flatMap((device) => device.subscriptions.map(({ name }) => name)))];
}

/** The fleet file's entry for a project's board. */
export function entryOf({ project, name }: Pick<DeviceSpec, "project" | "name">): FleetDevice | undefined {
  return project?.devices.find((device) => device.name === name);
}

export function sensorNames({ sensors, programSensors = [] }: ScenarioDevice): string[] {
  return [...new Set([...sensors.map(({ name }) => name), ...programSensors])];
}

export function longestIntervalMs(devices: ScenarioDevice[]): number {
  return Math.max(...devices.flatMap((device) => device.subscriptions.map(({ intervalMs }) => intervalMs)));
}

export function shortestIntervalMs(devices: ScenarioDevice[]): number {
  return Math.min(...devices.flatMap((device) => device.subscriptions.map(({ intervalMs }) => intervalMs)));
}

/** The devices, and after them the gateways that are no members. */
export function machinesOf({ devices, gateways }: Pick<Scenario, "devices" | "gateways">): ScenarioDevice[] {
  return [...devices, ...gateways.filter(({ place }) => place >= devices.length).map(({ name }) => hostOf(name, []))];
}

/** Whether the devices run a project's own programs, which do things that no scenario event shows. */
export function runsProject({ devices }: Scenario): boolean {
  return devices.some((device) => device.project !== undefined);
}
