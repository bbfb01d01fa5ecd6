// A campaign's worker process: it takes a seed, and answers with how that run went.
import { messageOf } from "../../src/base/errors.js";
import type { EngineName } from "../engine.js";
import { planOf } from "./generate.js";
import { tryPlan } from "./trial.js";

process.on("message", async ({ seed, engine, holders }: { seed: number; engine: EngineName; holders?: boolean }) => {
  const answer = await tryPlan(planOf(seed, holders), engine).catch((error) => ({ error: messageOf(error) }));
  if (process.connected) process.send?.(answer);
});
process.on("disconnect", () => process.exit());
// Ctrl-C reaches the whole process group, and it is the campaign that decides when to stop.
process.on("SIGINT", () => undefined);
