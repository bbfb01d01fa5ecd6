import { randomBytes } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { lockUntilExit } from "../base/lock.js";
import { stateFolder } from "../fleet/state-folder.js";
import { loadFleet } from "../fleet/fleet.js";
import type { Fleet } from "../fleet/model.js";
import { type Keys, loadSecrets, saveKeys, secretsPath } from "../fleet/secrets.js";
import type { KeyChangeProgress, KeyChangeRequest } from "../gateway/desk/key-changes.js";
import { sealKey } from "../gateway/desk/key-envelope.js";
import type { FleetStatus } from "../gateway/desk/status.js";
import { InputError, messageOf, OperationError } from "../base/errors.js";
import { fingerprint, KEY_BYTES } from "../host/key.js";
import { printable, shellWord } from "../base/words.js";
import { collect, parseTime } from "./common/arguments.js";
import { print, printJson, printTable, warn } from "./common/output.js";
import { deskCommand, type DeskOptions, GatewayClient, NoGateway } from "./desk/client.js";

const POLL_MS = 250;
/** Renewing every synapse can take ten intervals, with nothing to show meanwhile. */
const PATIENCE_INTERVALS = 30;

const STAGES = {
  unknown: "has not answered",
  busy: "holds a key from another unfinished change",
  old: "has only the old key",
  staged: "has the new key, and uses the old",
  switched: "uses the new key, and accepts the old",
  retired: "has only the new key",
};

interface Options extends DeskOptions {
  without: string[];
  wait?: string;
}

export function register(program: Command): void {
  deskCommand(program, "rekey", "change the key of a running fleet, or carry on an unfinished change")
    .option(
      "--without <device>",
      "give up on an absent device, which then needs flashing; may be repeated",
      collect,
      [],
    )
    .option("--wait <time>", "how long to wait when nothing moves (default: 30 intervals)")
    .action(run);
}

async function run(options: Options): Promise<void> {
  const fleet = loadFleet(options.fleet);
  const client = new GatewayClient(options);
  const givenMs = options.wait === undefined ? undefined : parseTime(options.wait, "--wait");
  await lockSecrets(fleet);
  const { key, nextKey = randomBytes(KEY_BYTES) } = loadSecrets(fleet);
  const status = await client.ask<FleetStatus>("GET", "status");
  if (status.fleet !== fleet.name)
    throw new InputError(`That gateway serves another fleet than ${fleet.file}. Check --gateway`);
  const request = { key: fingerprint(nextKey), sealed: sealKey(nextKey, key), ...namesIn(fleet, options) };
  // A change that is refused must not look unfinished.
  await client.ask("POST", "key-change/check", request);
  // Stored before any device has it: whatever fails from here on, the next run carries on with the same key.
  store(fleet, { key, nextKey });
  const waitMs = givenMs ?? PATIENCE_INTERVALS * Math.max(...status.subscriptions.map(({ intervalMs }) => intervalMs));
  const progress = await follow(client, request, waitMs, options.json ? () => undefined : showCounts);
  if (progress.phase === "done") store(fleet, { key: nextKey });
  else process.exitCode = 1;
  // Unasked, the gateway stops by itself a little later.
  await client.ask("DELETE", "key-change").catch(() => undefined);
  if (options.json) printJson(progress);
  else showEnd(progress, fleet);
}

/** Two changes at once would each write their own staged key over the other's. */
async function lockSecrets(fleet: Fleet): Promise<void> {
  const path = secretsPath(fleet);
  const rival = await lockUntilExit(stateFolder(dirname(existsSync(path) ? realpathSync(path) : path), "rekey"));
  if (rival !== undefined)
    throw new OperationError(`Another key change is running in this project, as process ${rival}. Let it end first`);
}

function store(fleet: Fleet, keys: Keys): void {
  try {
    saveKeys(fleet, keys);
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new OperationError(printable(`${secretsPath(fleet)}: cannot be written (${messageOf(error)})`));
  }
}

function namesIn({ devices, hosts }: Fleet, { without }: Options): Pick<KeyChangeRequest, "devices" | "without"> {
  return { devices: [...devices.map(({ name }) => name), ...hosts], without };
}

/** Until the change is done, or has not moved for `waitMs`. A gateway that restarts meanwhile takes it up again. */
async function follow(
  client: GatewayClient,
  request: KeyChangeRequest,
  waitMs: number,
  onMove: (progress: KeyChangeProgress) => void,
): Promise<KeyChangeProgress> {
  let stages = "";
  let deadlineMs = performance.now() + waitMs;
  for (; ; await sleep(POLL_MS)) {
    const isLate = performance.now() >= deadlineMs;
    const progress = await client.ask<KeyChangeProgress>("PUT", "key-change", request).catch((error) => {
      if (!(error instanceof NoGateway) || isLate) throw error;
    });
    if (!progress) continue;
    const now = JSON.stringify(progress.devices.map(({ stage }) => stage));
    if (progress.phase === "done" || (isLate && now === stages)) return progress;
    if (now === stages) continue;
    stages = now;
    deadlineMs = performance.now() + waitMs;
    onMove(progress);
  }
}

function showCounts({ devices }: KeyChangeProgress): void {
  const count = (...stages: string[]): number => devices.filter(({ stage }) => stages.includes(stage)).length;
  const [have, use, only] = [count("staged", "switched", "retired"), count("switched", "retired"), count("retired")];
  print(`Of ${devices.length} devices, ${have} have the new key, ${use} use it and ${only} have retired the old one`);
}

function showEnd({ phase, devices, without }: KeyChangeProgress, fleet: Fleet): void {
  printTable([
    ...devices.map(({ name, stage, present }) => [
      name,
      STAGES[stage] + (present || phase === "done" ? "" : " (absent)"),
    ]),
    ...without.map((name) => [name, "was left out, and needs flashing"]),
  ]);
  if (phase === "done")
    return print(`The key has changed. Copy ${secretsPath(fleet)} to every other machine that has one`);
  const absent = devices.filter(({ present }) => !present).map(({ name }) => `--without ${shellWord(name)}`);
  warn("The change is unfinished, and the fleet runs on meanwhile. To carry on, run again: systole rekey");
  if (absent.length > 0) warn(`To give up on the absent devices instead, run: systole rekey ${absent.join(" ")}`);
}
