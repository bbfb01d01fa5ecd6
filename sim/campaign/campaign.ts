import type { Violation } from "../checks/judge.js";
import type { EngineName } from "../engine.js";
import { planOf } from "./generate.js";
import { type Path, PATHS } from "./paths.js";
import { localRunner, type Runner, workerRunner } from "./runners.js";
import { type Failure, shrink, TRIES_MAX } from "./shrink.js";
import { kindOf, type Trial, tryPlan } from "./trial.js";

export interface CampaignOptions {
  runs: number;
  /** The first run's; the others count up from it. */
  seed: number;
  engine: EngineName;
  /** Every run's floor has several holders. */
  holders?: boolean;
  /** With more than one, the runs are shared among that many processes. */
  workers?: number;
  /** Starts no more runs after a failure. */
  bail?: boolean;
  signal?: AbortSignal;
  onProgress?(report: CampaignReport): void;
}

/** The runs that first went wrong in one way. */
export interface Finding {
  kind: string;
  /** Rising. */
  seeds: number[];
  /** That of the first seed. */
  violation: Violation;
}

export interface CampaignReport {
  runs: number;
  failedRuns: number;
  simulatedMs: number;
  findings: Finding[];
  /** How many runs took each recovery path. */
  paths: Record<Path, number>;
}

/** Runs seeded random fleets under random faults, and checks every guarantee and the recovery. */
export async function runCampaign(options: CampaignOptions): Promise<CampaignReport> {
  const { runs, seed, engine, workers = 1, bail, signal } = options;
  const paths = Object.fromEntries(Object.keys(PATHS).map((path) => [path, 0])) as Record<Path, number>;
  const report: CampaignReport = { runs: 0, failedRuns: 0, simulatedMs: 0, findings: [], paths };
  let started = 0;

  async function work(runner: Runner): Promise<void> {
    while (started < runs && !signal?.aborted && !(bail && report.failedRuns > 0)) {
      record(report, await runner.run(seed + started++, options.holders));
      options.onProgress?.(report);
    }
  }

  const count = Math.min(workers, runs);
  const runners = count > 1 ? Array.from({ length: count }, () => workerRunner(engine)) : [localRunner(engine)];
  await Promise.all(runners.map(work)).finally(() => runners.forEach((runner) => runner.close()));
  report.findings.sort((a, b) => a.seeds[0] - b.seeds[0]);
  return report;
}

/** A small plan that fails as the finding's first run did. */
export function shrinkFinding(
  { kind, seeds, violation }: Finding,
  { engine, signal, holders }: Pick<CampaignOptions, "engine" | "signal" | "holders">,
  onProgress: (share: number) => void,
): Promise<Failure> {
  let tries = 0;
  return shrink({ plan: planOf(seeds[0], holders), violation }, async (plan) => {
    if (signal?.aborted) return undefined;
    onProgress(++tries / TRIES_MAX);
    return (await tryPlan(plan, engine)).violations.find((found) => kindOf(found) === kind);
  });
}

function record(report: CampaignReport, { seed, violations, paths, simulatedMs }: Trial): void {
  report.runs++;
  report.simulatedMs += simulatedMs;
  for (const path of paths) report.paths[path]++;
  const [violation] = violations;
  if (!violation) return;
  report.failedRuns++;
  const kind = kindOf(violation);
  const finding = report.findings.find((known) => known.kind === kind);
  if (!finding) return void report.findings.push({ kind, seeds: [seed], violation });
  if (seed < finding.seeds[0]) finding.violation = violation;
  finding.seeds = [...finding.seeds, seed].sort((a, b) => a - b);
}
