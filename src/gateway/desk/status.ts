import { systoleVersion } from "../../base/version.js";
import type { Census } from "../census/census.js";
import { diagnose, type Problem, slowdownsOf, warningsOf } from "../census/diagnosis.js";
import type { Clue } from "../census/evidence.js";
import { heldBack } from "../census/held-back.js";
import { itemsOf, stateOf } from "../census/snapshot.js";
import type { ItemKind, ItemValue, SubscriptionState } from "../items.js";
import type { BoardReport } from "../updates/updates.js";
import { awaitAnswers } from "./patience.js";

/** What a device last said of itself. For one that is missing, that was before it went. */
export interface Health {
  /** How long ago it said so. */
  ageMs: number;
  program: string;
  uptimeMs: number;
  restarts: number;
  lastError: string | null;
  signalDbm: number | null;
  /** Means over its synapses. */
  loss: number | null;
  rttMs: number | null;
  synapses: { peer: string; loss: number; rttMs: number }[];
  drops: Record<string, number>;
  /** The fingerprint of its key. */
  key: string;
}

export interface DeviceStatus {
  name: string;
  role: "board" | "gateway" | "other";
  present: boolean;
  subscriptions: string[];
  problem: Problem | null;
  readings: Record<string, ItemValue | null>;
  outputs: Record<string, ItemValue | null>;
  settings: Record<string, ItemValue | null>;
  /** For each setting that has them. */
  choices: Record<string, string[]>;
  buttons: string[];
  health: Health | null;
  /** For a board of the fleet file: its build, its last panic and why it last restarted. */
  board: BoardReport | null;
}

export interface FleetStatus {
  fleet: string;
  gateway: { name: string; version: string };
  subscriptions: SubscriptionState[];
  devices: DeviceStatus[];
  warnings: string[];
}

/** Asks every member afresh. `warnings` are those of the gateway's other parts. */
export async function fleetStatus(
  census: Census,
  clues: Clue[],
  warnings: string[],
  boards: () => BoardReport[],
): Promise<FleetStatus> {
  const { host, fleet } = census;
  await awaitAnswers(census.names().map((name) => census.askStatus(name)));
  const reports = boards();
  return {
    fleet: fleet.name,
    gateway: { name: host.name, version: systoleVersion() },
    subscriptions: host.call(() => host.subscriptions.map(stateOf)),
    devices: deviceStatuses(census, clues, reports),
    warnings: [...warnings, ...slowdownsOf(census), ...warningsOf(census, clues), ...heldBack(census)],
  };
}

/** By what each device last said. */
export function deviceStatuses(census: Census, clues: Clue[], reports: BoardReport[]): DeviceStatus[] {
  return census.names().map((name) => deviceStatus(census, clues, name, reports));
}

function deviceStatus(census: Census, clues: Clue[], name: string, reports: BoardReport[]): DeviceStatus {
  const { isPresent, items } = itemsOf(census, name);
  const valuesOf = (kind: ItemKind): DeviceStatus["readings"] =>
    Object.fromEntries(items.filter((item) => item.kind === kind).map((item) => [item.name, item.value]));
  const isBoard = census.fleet.devices.some((device) => device.name === name);
  return {
    name,
    role: isBoard ? "board" : census.isGateway(name) ? "gateway" : "other",
    present: isPresent,
    subscriptions: census.homesOf(name).map((home) => home.name),
    problem: diagnose(census, clues, name) ?? null,
    readings: valuesOf("reading"),
    outputs: valuesOf("output"),
    settings: valuesOf("setting"),
    choices: Object.fromEntries(items.flatMap((item) => (item.choices ? [[item.name, item.choices]] : []))),
    buttons: items.filter(({ kind }) => kind === "button").map((item) => item.name),
    health: healthOf(census, name),
    board: reports.find((report) => report.name === name) ?? null,
  };
}

function healthOf(census: Census, name: string): Health | null {
  const { status, statusAtMs = 0 } = census.sightingOf(name) ?? {};
  if (!status) return null;
  const synapses = status.synapses.map(({ peer, peerId, loss, rttMs }) => ({
    peer: peer || (census.host.nameOf(peerId) ?? ""),
    loss: rounded(loss),
    rttMs: rounded(rttMs),
  }));
  return {
    ageMs: Math.round(census.nowMs() - statusAtMs),
    program: status.program,
    uptimeMs: Math.round(status.uptimeMs),
    restarts: status.restarts,
    lastError: status.lastError || null,
    signalDbm: Number.isNaN(status.signalDbm) ? null : status.signalDbm,
    loss: mean(synapses.map(({ loss }) => loss)),
    rttMs: mean(synapses.map(({ rttMs }) => rttMs)),
    synapses,
    drops: status.drops,
    key: status.keys.primary,
  };
}

function rounded(value: number): number {
  return Math.round(value * 1000) / 1000;
}

function mean(values: number[]): number | null {
  return values.length === 0 ? null : rounded(values.reduce((sum, value) => sum + value) / values.length);
}
