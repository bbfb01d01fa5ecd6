import type { Command } from "commander";
import type { DeviceStatus, FleetStatus } from "../gateway/desk/status.js";
import type { SubscriptionState } from "../gateway/items.js";
import { formatDuration, roughly } from "../base/duration.js";
import { messageOf } from "../base/errors.js";
import { BUILD_ID, differences } from "../flash/build-id.js";
import { findFleetFile, loadFleet } from "../fleet/fleet.js";
import { loadSecrets } from "../fleet/secrets.js";
import { counted } from "../base/words.js";
import { formatValues, print, printJson, printTable, warn } from "./common/output.js";
import { deskCommand, type DeskOptions, GatewayClient } from "./desk/client.js";

const HEADINGS = ["device", "state", "program", "up", "restarts", "signal", "loss", "round trip"];

export function register(program: Command): void {
  deskCommand(program, "status", "show each device of a running fleet, and why any is missing").action(run);
}

async function run(options: DeskOptions): Promise<void> {
  const status = await new GatewayClient(options).ask<FleetStatus>("GET", "status");
  const outdated = await findOutdated(status, options);
  const devices = status.devices.map((device) => ({ ...device, outOfDate: outdated.get(device.name) ?? null }));
  if (options.json) return printJson({ ...status, devices });
  status.subscriptions.forEach(showSubscription);
  print();
  printTable([HEADINGS, ...status.devices.map(rowOf)]);
  const details = devices.flatMap(detailsOf);
  const problems = [...status.devices.flatMap(({ problem }) => problem?.text ?? []), ...status.warnings];
  if (details.length > 0) print();
  if (details.length > 0) printTable(details);
  if (problems.length > 0) print();
  for (const text of problems) print(text);
}

/** Why each board is out of date with this folder, if the folder can tell. Builds that are cached cost no time. */
async function findOutdated(
  { fleet: name, devices }: FleetStatus,
  options: DeskOptions,
): Promise<Map<string, string[]>> {
  const runs = new Map(devices.map((device) => [device.name, device.board?.build ?? ""]));
  const hasProject = options.fleet !== undefined || findFleetFile(".") !== undefined;
  if (!hasProject || ![...runs.values()].some((id) => BUILD_ID.test(id))) return new Map();
  try {
    const fleet = loadFleet(options.fleet, { checkSources: true });
    const { buildFleet } = await import("./desk/builds.js");
    const builds = fleet.name === name ? await buildFleet(fleet, loadSecrets(fleet)) : [];
    const known = builds.map(({ build }) => build).filter(({ provision }) => runs.get(provision.name));
    return new Map(known.map(({ id, provision }) => [provision.name, differences(runs.get(provision.name) ?? "", id)]));
  } catch (error) {
    warn(`Which boards are out of date is not known: ${messageOf(error).split("\n")[0]}`);
    return new Map();
  }
}

const ago = (t: number): string => `${roughly(Math.max(0, Date.now() - t))} ago`;

function showSubscription({ name, possessor, members, intervalMs, state, floors }: SubscriptionState): void {
  if (possessor === null) return print(`${name}: the gateway is not a member now`);
  print(
    `${name}: ${counted(members.length, "member")}, possessor ${possessor}, a pulse every ${formatDuration(intervalMs)}`,
  );
  if (state !== "") print(`  state: ${state}`);
  for (const { name, holder, holders = [holder] } of floors)
    print(`  floor ${name}: ${holder ? `held by ${holders.join(", ")}` : "free"}`);
}

function rowOf({ name, role, present, problem, health }: DeviceStatus): string[] {
  const shown = (value: number | null | undefined, format: (value: number) => string): string =>
    present && typeof value === "number" ? format(value) : "-";
  const absence = problem?.reason === "removed" ? "removed" : "missing";
  return [
    name,
    present ? (role === "other" ? "present, not a listed board" : "present") : absence,
    health?.program || "-",
    shown(health && health.uptimeMs + health.ageMs, roughly),
    String(health?.restarts ?? "-"),
    shown(health?.signalDbm, (dbm) => `${Math.round(dbm)} dBm`),
    shown(health?.loss, (loss) => `${Math.round(100 * loss)}%`),
    shown(health?.rttMs, (ms) => `${Math.round(ms)} ms`),
  ];
}

function detailsOf({
  name,
  present,
  readings,
  outputs,
  settings,
  buttons = [],
  health,
  board,
  outOfDate,
}: DeviceStatus & { outOfDate: string[] | null }): string[][] {
  const rows = [
    ["readings", present ? formatValues(readings, "fault") : ""],
    ["outputs", present ? formatValues(outputs, "unknown") : ""],
    ["settings", present ? formatValues(settings, "unknown") : ""],
    ["buttons", present ? buttons.join(", ") : ""],
    ["last error", health?.lastError ?? ""],
    ["last panic", board?.lastPanic ? `${board.lastPanic.text} (${ago(board.lastPanic.t)})` : ""],
    [
      "last restart",
      board?.lastRestart && health?.restarts ? `${board.lastRestart.reason} (${ago(board.lastRestart.t)})` : "",
    ],
    ["out of date", outOfDate?.join("; ") ?? ""],
    ["drops", formatValues(health?.drops ?? {}, "")],
  ];
  return rows.filter(([, text]) => text !== "").map((row, index) => [index === 0 ? name : "", ...row]);
}
