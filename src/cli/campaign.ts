import { accessSync, constants, mkdirSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { type CampaignReport, type Finding, runCampaign, shrinkFinding } from "../../sim/campaign/campaign.js";
import { planOf } from "../../sim/campaign/generate.js";
import { type Path, PATHS } from "../../sim/campaign/paths.js";
import { scenarioText } from "../../sim/campaign/plan.js";
import type { EngineName } from "../../sim/engine.js";
import { Progress } from "../../sim/report/progress.js";
import { violationLines } from "../../sim/report/summary.js";
import { InputError, messageOf, OperationError } from "../base/errors.js";
import { counted, printable, shellWord } from "../base/words.js";
import { engineOption, interruption, wholeNumber } from "./common/sim-options.js";

/** Fewer runs than this take less time than a worker needs to start. */
const RUNS_PER_WORKER_MIN = 50;
const WORKERS_MAX = 64;
const SEEDS_SHOWN = 8;
const SEED_MAX = 2 ** 48;

interface Flags {
  runs: number;
  seed: number;
  engine: EngineName;
  workers?: number;
  holders?: boolean;
  bail?: boolean;
  shrink: boolean;
  out: string;
  show?: boolean;
}

export function register(program: Command): void {
  program
    .command("campaign")
    .description("run random fleets under random faults, and check every guarantee and the recovery")
    .option("--runs <n>", "how many runs", wholeNumber(1, SEED_MAX), 200)
    .option("--seed <n>", "the first run's seed; the others count up", wholeNumber(0, SEED_MAX), 1)
    .addOption(engineOption("node"))
    .option("--workers <n>", "processes that share the runs (default: one a core)", wholeNumber(1, WORKERS_MAX))
    .option("--holders", "give every run a floor of 2 to 4 holders, as only some have otherwise")
    .option("--bail", "stop at the first failure")
    .option("--no-shrink", "write a failed run's scenario as it is")
    .option("--out <folder>", "where the scenarios of failed runs go", ".")
    .option("--show", "print the scenario of --seed, and run nothing")
    .action(run);
}

async function run(flags: Flags): Promise<void> {
  if (flags.show) return void process.stdout.write(scenarioText(planOf(flags.seed, flags.holders)));
  if (flags.out !== ".") prepareFolder(flags.out);
  const workers = flags.workers ?? Math.min(availableParallelism(), Math.ceil(flags.runs / RUNS_PER_WORKER_MIN));
  const startedAtMs = performance.now();
  const progress = new Progress();
  const signal = interruption();
  const onProgress = ({ runs, failedRuns, findings }: CampaignReport): void => {
    const which = findings.length > 0 ? ` (seed ${findings.map(({ seeds }) => seeds[0]).join(", ")})` : "";
    progress.update(runs / flags.runs, `${counted(runs, "run")}, ${failedRuns} failed${which}`);
  };
  const report = await runCampaign({ ...flags, workers, signal, onProgress }).finally(() => progress.clear());
  console.log(reportLines(report, flags, performance.now() - startedAtMs).join("\n"));
  for (const finding of report.findings) await writeFinding(finding, flags, signal);
  if (report.failedRuns > 0)
    throw new OperationError(`\n${report.failedRuns} of ${counted(report.runs, "run")} failed.`);
  if (report.runs < flags.runs) throw new OperationError("The campaign was interrupted.");
}

/** Before the runs, so that none is wasted. */
function prepareFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
  } catch (error) {
    throw new InputError(
      printable(`${folder}: scenarios cannot be written there (${messageOf(error)}). Change --out.`),
    );
  }
}

function reportLines({ runs, failedRuns, simulatedMs, paths }: CampaignReport, flags: Flags, wallMs: number): string[] {
  const all = Object.keys(PATHS) as Path[];
  const rows = (chosen: Path[]): string[] => chosen.map((path) => `${String(paths[path]).padStart(8)}  ${PATHS[path]}`);
  const unreached = all.filter((path) => paths[path] === 0);
  return [
    `${counted(runs, "run")} on the ${flags.engine} engine, seeds ${flags.seed} to ${flags.seed + runs - 1}: ` +
      `${(simulatedMs / 3_600_000).toFixed(1)} h simulated in ${(wallMs / 1000).toFixed(1)} s.`,
    "",
    "Runs that took each recovery path:",
    ...rows(all.filter((path) => paths[path] > 0)),
    "",
    ...(unreached.length > 0
      ? ["Recovery paths that no run reached:", ...rows(unreached)]
      : ["Every recovery path was reached."]),
    ...(failedRuns === 0 ? ["", "Every guarantee held, and every fleet recovered."] : []),
  ];
}

async function writeFinding(finding: Finding, flags: Flags, signal: AbortSignal): Promise<void> {
  const { kind, seeds } = finding;
  const more = seeds.length > SEEDS_SHOWN ? ", ..." : "";
  console.error(
    `\n${kind}: broken in ${counted(seeds.length, "run")} (seed ${seeds.slice(0, SEEDS_SHOWN).join(", ")}${more})`,
  );
  const progress = new Progress();
  const { plan, violation } = flags.shrink
    ? await shrinkFinding(finding, { ...flags, signal }, (share) => progress.update(share, "shrinking"))
    : { plan: planOf(seeds[0], flags.holders), violation: finding.violation };
  progress.clear();
  const [line] = violationLines({ violations: [violation] });
  const file = join(flags.out, `campaign-${flags.engine}-${seeds[0]}.yaml`);
  writeFileSync(file, `# ${line}\n${scenarioText(plan)}`);
  console.error(`  ${line}`);
  console.error(
    `  To repeat it, with ${counted(plan.devices.length, "device")} and ${counted(plan.events.length, "event")}:`,
  );
  console.error(printable(`  systole sim ${shellWord(file)} --engine ${flags.engine}`));
}
