import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { needs } from "../support/programs.js";

const run = promisify(execFile);

export const checkModel = (test, ...options) => search(test, "floor.pml", options);
export const checkPlaces = (test, ...options) => search(test, "places.pml", options);

/** Exhaustive. The fault is "two holders", "too many outputs", "a fence that does not rise" or undefined. */
async function search(test, file, options) {
  const model = fileURLToPath(new URL(`../../sim/model/${file}`, import.meta.url));
  const spin = needs(test, "spin", "apt-get install spin");
  const compiler = needs(test, "gcc", "apt-get install gcc");
  const cwd = await mkdtemp(join(tmpdir(), "systole-spin-"));
  try {
    await run(spin, ["-a", ...options.map((option) => `-D${option}`), model], { cwd });
    await run(compiler, ["-O1", "-w", "-DSAFETY", "-DNOREDUCE", "-o", "pan", "pan.c"], { cwd });
    const { stdout } = await run(join(cwd, "pan"), ["-m200000", "-w22", "-n"], { cwd });
    return { fault: faultIn(stdout), states: Number(/(?<!\S)(\S+) states, stored/.exec(stdout)[1]) };
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

function faultIn(report) {
  const violated = /assertion violated (.*)/.exec(report)?.[1];
  if (violated?.endsWith("<=2)", violated.indexOf(" (at depth"))) return "too many outputs";
  if (violated) return violated.includes("lastFence") ? "a fence that does not rise" : "two holders";
  if (!/errors: 0/.test(report) || /too small|not completed|out of memory/.test(report))
    throw new Error(`the search did not finish:\n${report}`);
  return undefined;
}
