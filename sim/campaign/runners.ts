import { fork } from "node:child_process";
import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import { OperationError } from "../../src/base/errors.js";
import type { EngineName } from "../engine.js";
import { planOf } from "./generate.js";
import { type Trial, tryPlan } from "./trial.js";

/** Does one run at a time. */
export interface Runner {
  run(seed: number, holders?: boolean): Promise<Trial>;
  close(): void;
}

export function localRunner(engine: EngineName): Runner {
  return { run: (seed, holders) => tryPlan(planOf(seed, holders), engine), close: () => undefined };
}

export function workerRunner(engine: EngineName): Runner {
  const extension = extname(fileURLToPath(import.meta.url));
  const execArgv = extension === ".ts" ? ["--import", import.meta.resolve("tsx")] : [];
  const child = fork(fileURLToPath(new URL(`worker${extension}`, import.meta.url)), { execArgv });
  return {
    run: (seed, holders) =>
      new Promise((resolve, reject) => {
        const fail = (cause: string): void =>
          reject(new OperationError(`The run of seed ${seed} could not finish: ${cause}`));
        child.removeAllListeners();
        child.on("message", (answer: Trial | { error: string }) =>
          "error" in answer ? fail(answer.error) : resolve(answer),
        );
        child.on("error", (error) => fail(error.message));
        child.on("exit", (code, signal) => fail(`its worker ended with ${signal ?? `status ${code}`}.`));
        child.send({ seed, engine, holders });
      }),
    close: () => void child.kill(),
  };
}
