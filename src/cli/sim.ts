import { statSync } from "node:fs";
import type { Command } from "commander";
import type { EngineName } from "../../sim/engine.js";
import type { LiveOptions } from "../../sim/live/live.js";
import { isChipTimeTheCause } from "../../sim/report/cause.js";
import { Progress } from "../../sim/report/progress.js";
import { summaryOf, violationLines } from "../../sim/report/summary.js";
import { moment } from "../../sim/report/words.js";
import { loadScenario, projectScenario } from "../../sim/scenario/load.js";
import { runsProject, type Scenario } from "../../sim/scenario/scenario.js";
import { simulate } from "../../sim/simulate.js";
import type { Result, SimulationOptions } from "../../sim/simulation.js";
import { lineOf } from "../yaml/problems.js";
import { unknownNames } from "../toolchain/program-names.js";
import { InputError, OperationError } from "../base/errors.js";
import { printable, shellWord } from "../base/words.js";
import { cpuArgument, engineOption, interruption, timeArgument, wholeNumber } from "./common/sim-options.js";

interface Flags {
  engine: EngineName;
  seed?: number;
  duration?: number;
  cpu?: number;
  trace?: string;
  live?: boolean;
  port?: number;
}

export function register(program: Command): void {
  program
    .command("sim")
    .description("simulate a fleet, and check the guarantees")
    .argument("[scenario]", "a scenario file; without one, the project in this folder runs")
    .addOption(engineOption("vm"))
    .option("--seed <n>", "replaces the scenario's seed", wholeNumber(Number.MIN_SAFE_INTEGER))
    .option("--duration <time>", "replaces the scenario's duration, such as 90s or 1h", timeArgument)
    .option("--cpu <n>", "multiplies every board's computing time; 0 makes it instant", cpuArgument)
    .option("--trace <file>", "write every event to this file, as JSON Lines")
    .option("--live", "run in real time, in the terminal and on a web page")
    .option("--port <n>", "the page's port, with --live; 0 takes any", wholeNumber(0, 65535))
    .action(run);
}

async function run(path: string | undefined, flags: Flags): Promise<void> {
  if (flags.port !== undefined && !flags.live)
    throw new InputError("--port is for the page of a live run. Add --live.");
  if (path !== undefined && flags.trace !== undefined && isSameFile(path, flags.trace))
    throw new InputError(`${printable(path)}: the trace would overwrite the scenario. Give --trace another file.`);
  const scenario = path === undefined ? projectScenario(".") : loadScenario(path);
  if (flags.engine === "node" && runsProject(scenario))
    console.error("The node engine runs the fleet without its programs. Use --engine vm to run them.");
  const fleet = scenario.devices.find(({ project }) => project)?.project;
  for (const warning of fleet ? [...fleet.warnings.map(lineOf), ...unknownNames(fleet)] : [])
    console.error(`Warning: ${warning}`);
  const onBuild = (title: string): void => console.error(printable(`Building ${title}`));
  const durationMs = flags.duration ?? (flags.live && path === undefined ? Infinity : undefined);
  const options = { engine: flags.engine, seed: flags.seed, cpu: flags.cpu, trace: flags.trace, durationMs, onBuild };
  const signal = interruption();
  const result = flags.live
    ? await runLive(scenario, { ...options, port: flags.port }, signal)
    : await runVirtual(scenario, options, signal);
  console.log(summaryOf(result, !flags.live && (await isChipTimeTheCause(result, signal))));
  if (result.violations.length > 0)
    throw new OperationError(["", ...violationLines(result), ...howToLook(path, flags, result)].join("\n"));
  if (!flags.live && result.endMs < result.scenario.durationMs) throw new OperationError("The run was interrupted.");
}

async function runVirtual(scenario: Scenario, options: SimulationOptions, signal: AbortSignal): Promise<Result> {
  const progress = new Progress();
  const onProgress = (nowMs: number, endMs: number): void =>
    progress.update(nowMs / endMs, `${Math.floor(nowMs / 1000)}s of ${moment(endMs)} simulated`);
  return simulate(scenario, { ...options, onProgress, signal }).finally(() => progress.clear());
}

async function runLive(scenario: Scenario, options: LiveOptions, signal: AbortSignal): Promise<Result> {
  const [{ startLive }, { Narrator }] = await Promise.all([
    import("../../sim/live/live.js"),
    import("../../sim/live/narrator.js"),
  ]);
  const narrator = new Narrator(scenario.devices, console.log);
  const live = await startLive(scenario, { ...options, onEvent: (event) => narrator.observe(event) });
  const stop = (): void => void live.stop().catch(() => undefined);
  if (signal.aborted) stop();
  signal.addEventListener("abort", stop);
  console.log(
    `Watch and act on the fleet at ${live.url}\nPress Ctrl-C to stop.  ● replied  ○ silent  · not a member\n`,
  );
  return live.done.finally(() => console.log());
}

/** A run always repeats itself, so a trace that was not asked for can still be had. */
function howToLook(path: string | undefined, flags: Flags, { violations, engine, scenario, endMs }: Result): string[] {
  const trace = flags.trace ?? "trace.jsonl";
  const again = ["systole", "sim", ...(path ? [path] : []), "--engine", engine, "--seed", String(scenario.seed)];
  if (flags.duration !== undefined || flags.live) again.push("--duration", moment(endMs));
  if (flags.cpu !== undefined) again.push("--cpu", String(flags.cpu));
  const commands = [
    ...(flags.trace === undefined ? [[...again, "--trace", trace]] : []),
    ["systole", "view", trace, "--at", moment(violations[0].atMs)],
  ];
  return ["To see it:", ...commands.map((words) => printable(`  ${words.map(shellWord).join(" ")}`))];
}

function isSameFile(...paths: string[]): boolean {
  try {
    const [a, b] = paths.map((path) => statSync(path));
    return a.isFile() && a.dev === b.dev && a.ino === b.ino;
  } catch {
    return false;
  }
}
