// `npm run targets` runs what a fleet must manage at a chip's speed, over several seeds. It exits with 1 if any is missed.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { packagePath } from "../../src/base/package-root.js";
import type { TraceEvent } from "../../src/trace/events.js";
import { violationLines } from "../report/summary.js";
import { loadScenario } from "../scenario/load.js";
import { parseScenario } from "../scenario/parse.js";
import type { Scenario } from "../scenario/scenario.js";
import { simulate } from "../simulate.js";
import { idleShare } from "./chip-time.js";
import { type Build, fleetScenario, FOLLOWERS, WIRED } from "./fleets.js";
import { devicesWith } from "./run.js";

const IDLE_SHARE_MAX = 0.03;

interface Target {
  name: string;
  scenario(): Scenario;
  /** From this time on, no pulse has a longer wait than the interval. */
  keepsIntervalFromMs?: number;
  /** From this time on, each member has a receipt at least this often. */
  receipts?: { fromMs: number; everyMs: number };
}

const forming = (bySeconds: number): object => ({
  duration: `${bySeconds + 60}s`,
  expect: [`steady ${bySeconds}s..${bySeconds + 60}s all receipts=0.99`],
});

function formingTarget(name: string, build: Build, size: number, interval: string, bySeconds: number): Target {
  const scenario = (): Scenario => fleetScenario(build, size, interval, forming(bySeconds));
  return { name: `${name}-${size}`, scenario, keepsIntervalFromMs: bySeconds * 1000 };
}

function overloadTargets(name: string, cpu: number, interval: string, everyMs?: number): Target[] {
  const sixteen = (document: object) => (): Scenario => fleetScenario(WIRED, 16, interval, { cpu, ...document });
  const crash = [
    { at: "60s", crash: "possessor" },
    { at: "90s", start: "all" },
  ];
  const split = [
    { at: "60s", partition: [["d1", "d2", "d3", "d4", "d5", "d6"]] },
    { at: "90s", heal: true },
  ];
  const comesBack = (events: object[]): object => ({ duration: "170s", events, expect: ["kept 140s..170s all"] });
  const receiptsFrom = (fromMs: number): Target["receipts"] => ({ fromMs, everyMs: everyMs ?? 10_000 });
  return [
    { name, scenario: sixteen({ duration: "2m", expect: ["kept 60s..2m all"] }), receipts: receiptsFrom(60_000) },
    { name: `${name}-crash`, scenario: sixteen(comesBack(crash)), receipts: receiptsFrom(140_000) },
    { name: `${name}-split`, scenario: sixteen(comesBack(split)), receipts: receiptsFrom(140_000) },
  ];
}

function fileTargets(folder: string): Target[] {
  const names = readdirSync(folder).filter((name) => name.endsWith(".yaml") && name !== "greenhouse.yaml");
  return names.flatMap((name) =>
    [0, 1].map((cpu) => ({
      name: `file-${name.replace(".yaml", "")}-cpu-${cpu}`,
      scenario: () => ({ ...loadScenario(join(folder, name)), cpu }),
    })),
  );
}

const FLEET_TARGETS: Target[] = [
  ...[8, 16].map((size) => formingTarget("wired", WIRED, size, "1s", 30)),
  ...[32, 64].map((size) => formingTarget("wired", WIRED, size, "2s", 60)),
  formingTarget("quick-wired", WIRED, 32, "1s", 60),
  formingTarget("followers", FOLLOWERS, 64, "1s", 60),
  {
    name: "tethered-64",
    scenario: () =>
      parseScenario(JSON.stringify({ ...forming(60), cpu: 1, link: "tether", devices: devicesWith(63, 4) })),
    keepsIntervalFromMs: 60_000,
  },
  ...overloadTargets("overload-1.5", 1.5, "1s", 2000),
  ...overloadTargets("overload-3", 3, "1s"),
  ...overloadTargets("overload-100ms", 1, "100ms", 2000),
];

/** What is wrong with one run, and when its last member first had a receipt from the whole fleet. */
async function attempt(target: Target, seed: number): Promise<{ faults: string[]; formedAtMs: number }> {
  const { keepsIntervalFromMs = Infinity, receipts = { fromMs: Infinity, everyMs: Infinity } } = target;
  const scenario = target.scenario();
  const { intervalMs } = scenario.devices[0].subscriptions[0];
  const receiptAtMs = new Map(scenario.devices.map(({ name }) => [name, receipts.fromMs]));
  const whole = new Set<string>();
  const faults = new Map<string, string>();
  let formedAtMs = NaN;
  const noteReceipt = (device: string, t: number): void => {
    const lastMs = receiptAtMs.get(device) as number;
    if (t - lastMs > receipts.everyMs) faults.set("gap", `${device} had no receipt from ${lastMs} to ${t} ms`);
    receiptAtMs.set(device, Math.max(t, lastMs));
  };
  const onEvent = (event: TraceEvent): void => {
    if (event.event === "pulse" && event.t >= keepsIntervalFromMs && event.wait > intervalMs)
      faults.set("wait", `the wait was ${event.wait} ms at ${event.t} ms`);
    if (
      event.event === "view" &&
      event.heard.length === receiptAtMs.size &&
      whole.add(event.device).size === receiptAtMs.size
    )
      formedAtMs ||= event.t;
    if (event.event === "receipt") noteReceipt(event.device, event.t);
  };
  const result = await simulate(scenario, { engine: "vm", seed, onEvent });
  for (const device of receiptAtMs.keys()) noteReceipt(device, result.endMs);
  return { faults: [...violationLines(result), ...faults.values()], formedAtMs };
}

function tell(name: string, isMet: boolean, text: string): void {
  console.log(`${isMet ? "met   " : "MISSED"}  ${name}: ${text}`);
  if (!isMet) process.exitCode = 1;
}

const command = new Command("npm run targets --")
  .argument("[names...]", "only the targets whose names start with one of these")
  .option("--seeds <n>", "runs for each target", Number, 10)
  .option("--files <folders...>", "scenario files, run at cpu 0 and 1", [packagePath("sim/scenarios")])
  .parse();
const { seeds, files } = command.opts<{ seeds: number; files: string[] }>();
const isAsked = (name: string): boolean =>
  command.args.length === 0 || command.args.some((start) => name.startsWith(start));

if (isAsked("idle")) {
  const share = await idleShare();
  tell("idle", share < IDLE_SHARE_MAX, `a W5500 takes ${(100 * share).toFixed(2)}% of an ESP32-S3`);
}
for (const target of [...FLEET_TARGETS, ...files.flatMap(fileTargets)].filter(({ name }) => isAsked(name))) {
  const runs = [];
  for (let seed = 1; seed <= seeds; seed++) runs.push({ seed, ...(await attempt(target, seed)) });
  const missed = runs.filter(({ faults }) => faults.length > 0);
  const formedS = Math.max(...runs.map(({ formedAtMs }) => formedAtMs)) / 1000;
  const formed = formedS > 0 ? `, whole after ${formedS.toFixed(1)} s at most` : "";
  tell(target.name, missed.length === 0, `${seeds - missed.length} of ${seeds} seeds${formed}`);
  for (const { seed, faults } of missed) console.log(`          seed ${seed}: ${faults[0]}`);
}
