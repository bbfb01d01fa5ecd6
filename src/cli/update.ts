import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { InputError, OperationError } from "../base/errors.js";
import { counted, shellWord } from "../base/words.js";
import { projectShelf } from "../flash/board-build.js";
import { findDevice, loadFleet } from "../fleet/fleet.js";
import { loadSecrets, type Secrets } from "../fleet/secrets.js";
import type { FleetStatus } from "../gateway/desk/status.js";
import { isUnderWay, type Step, type Update } from "../gateway/updates/progress.js";
import type { UpdateRequest } from "../gateway/updates/requests.js";
import { sign } from "../gateway/updates/signed.js";
import type { BoardReport } from "../gateway/updates/updates.js";
import { fingerprint } from "../host/key.js";
import { unknownNames } from "../toolchain/program-names.js";
import { parseTime } from "./common/arguments.js";
import { print, printJson, printTable, warn } from "./common/output.js";
import { buildFleet, handOver, lastBuildOf } from "./desk/builds.js";
import { deskCommand, type DeskOptions, GatewayClient, NoGateway } from "./desk/client.js";

interface Options extends DeskOptions {
  dryRun?: boolean;
  stop?: boolean;
  wait: string;
  trial?: string;
  undo: boolean;
  majority: boolean;
}

const POLL_MS = 250;
const GATEWAY_PATIENCE_MS = 120_000;
const TRIAL_MS = 30_000;
const TRIAL_INTERVALS = 3;
const TIME_MS_MAX = 24 * 3_600_000;
const PERCENT_STEP = 25;

export function register(program: Command): void {
  deskCommand(program, "update", "build, and update the boards that are out of date through the gateway")
    .argument("[devices...]", "only these boards")
    .option("--dry-run", "list the boards that are out of date, and why")
    .option("--wait <time>", "how long to wait for a board's outputs to go off, and for a floor's voters", "5m")
    .option("--trial <time>", "how long the first board must run a new program (default: 30s, or 3 intervals)")
    .option("--no-undo", "also update boards whose present build is not kept, and so cannot be put back")
    .option("--no-majority", "also update a voter whose floor then has no majority")
    .option("--stop", "end the update that is under way, after the board in hand")
    .action(run);
}

function timeOf(text: string, flag: string): number {
  const ms = parseTime(text, flag);
  if (ms > TIME_MS_MAX) throw new InputError(`${flag}: the longest is 24h`);
  return ms;
}

async function run(names: string[], options: Options): Promise<void> {
  const client = new GatewayClient(options);
  if (options.stop) return stop(client, options);
  const fleet = loadFleet(options.fleet, { checkSources: true });
  const asked = names.length > 0 ? names.map((name) => findDevice(fleet, name)) : fleet.devices;
  const usualMs = Math.max(TRIAL_MS, ...fleet.subscriptions.map(({ intervalMs }) => TRIAL_INTERVALS * intervalMs));
  const trialMs = options.trial === undefined ? usualMs : Math.max(1, timeOf(options.trial, "--trial"));
  const waitMs = timeOf(options.wait, "--wait");
  const secrets = loadSecrets(fleet);
  // A gateway that is missing shows before the slow build.
  await client.ask("GET", "update");
  for (const warning of unknownNames(fleet, asked)) warn(`Warning: ${warning}`);
  const builds = await buildFleet(fleet, secrets);
  const shelf = projectShelf(fleet);
  const { boards: reports } = await client.ask<{ boards: BoardReport[] }>("GET", "boards");
  const boards = fleet.devices.map((device, i) => {
    const report = reports.find(({ name }) => name === device.name);
    const flashed = lastBuildOf(shelf, device.name, report?.image)?.id;
    return { device: device.name, build: builds[i].build.id, flashed, isAsked: asked.includes(device) };
  });
  const earlier = [...reports.map(({ build }) => build ?? undefined), ...boards.map(({ flashed }) => flashed)];
  const key = await keyThatServes(client, secrets);
  const challenge = await handOver(client, key, [...earlier.map((id) => shelf.whole(id)), ...builds]);
  const request: UpdateRequest = {
    challenge,
    boards,
    isDryRun: options.dryRun === true,
    waitMs,
    trialMs,
    withoutUndo: !options.undo,
    withoutMajority: !options.majority,
  };
  const { update: plan } = await client.ask<{ update: Update }>("POST", "update", sign(request, key));
  const update = await follow(client, plan, options);
  for (const { build, image } of builds)
    if (update.steps.some(({ to, state }) => to === build.id && state === "updated")) shelf.keep(build, image);
  const isDone = ({ state, why }: Step): boolean =>
    state === "updated" || state === "current" || (names.length === 0 && why.length === 0);
  if (update.phase === "refused" || (update.phase !== "planned" && !update.steps.every(isDone))) process.exitCode = 1;
  if (options.json) printJson(update);
  else showEnd(update);
}

/** Late in an unfinished key change, the gateway has only the next key. */
async function keyThatServes(client: GatewayClient, { key, nextKey }: Secrets): Promise<Uint8Array> {
  if (!nextKey) return key;
  const { gateway, devices } = await client.ask<FleetStatus>("GET", "status");
  return devices.find(({ name }) => name === gateway.name)?.health?.key === fingerprint(nextKey) ? nextKey : key;
}

async function stop(client: GatewayClient, options: Options): Promise<void> {
  const { update } = await client.ask<{ update: Update | null }>("DELETE", "update");
  const ended = isUnderWay(update) ? await follow(client, update, options) : null;
  if (options.json) printJson(ended);
  else if (ended) showEnd(ended);
  else print("No update is under way");
}

/** The gateway does the work, so it goes on if this command is cut, and when a gateway that was cut is back. */
async function follow(client: GatewayClient, first: Update, { json }: Options): Promise<Update> {
  const shown = new Map<string, string>();
  let [update, heardAtMs, isAway] = [first, performance.now(), false];
  for (; isUnderWay(update); await sleep(POLL_MS)) {
    for (const step of json ? [] : update.steps) {
      const text = progressOf(step);
      if (text !== undefined && text !== shown.get(step.device)) print(`${step.device}: ${text}`);
      shown.set(step.device, text ?? "");
    }
    try {
      const { update: now } = await client.ask<{ update: Update | null }>("GET", "update");
      if (now?.startedAt !== first.startedAt)
        throw new OperationError("The gateway has lost this update. Run it again");
      [update, heardAtMs, isAway] = [now, performance.now(), false];
    } catch (error) {
      if (!(error instanceof NoGateway)) throw error;
      if (performance.now() > heardAtMs + GATEWAY_PATIENCE_MS)
        throw new OperationError("The gateway has not come back. It carries on with the update when it does");
      if (!isAway) warn("The gateway went away. Waiting for it to come back");
      isAway = true;
    }
  }
  return update;
}

function progressOf({ state, detail, percent }: Step): string | undefined {
  const share = `${percent - (percent % PERCENT_STEP)}%`;
  if (state === "waiting") return `waiting ${detail}`;
  if (state === "writing") return `writing, ${share}`;
  if (state === "trial") return `on trial, ${share}`;
  if (state === "undoing") return `undoing, because of: ${detail}`;
  return state === "updated" ? state : undefined;
}

function resultOf({ device, state, detail, why }: Step): string {
  const reasons = why.join("; ");
  if (state === "current") return "up to date";
  if (state === "updated") return state;
  if (state === "queued") return `out of date: ${reasons}`;
  if (state === "cable") return `needs the cable: ${detail || reasons}. Run: systole flash ${shellWord(device)}`;
  if (state === "off") return why.length > 0 ? `off, and out of date: ${reasons}. Update it when it is back` : "off";
  return `${state === "skipped" ? "not updated" : state}: ${detail}`;
}

function showEnd({ steps, notes, phase }: Update): void {
  if (steps.length > 0) printTable(steps.map((step) => [step.device, resultOf(step)]));
  const count = (wanted: Step["state"]): string =>
    counted(steps.filter(({ state }) => state === wanted).length, "board");
  if (phase === "ended") print(`Updated ${count("updated")}`);
  if (phase === "planned") print(`It would update ${count("queued")}`);
  for (const note of notes) warn(note);
  if (phase === "refused") warn("No board was touched");
}
