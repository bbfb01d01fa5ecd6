import { spawn } from "node:child_process";
import { once } from "node:events";
import { packagePath } from "../../src/base/package-root.js";

export const CLI = packagePath("src/cli/systole.mjs");

/** Runs a program with no terminal, and gives its status and output. */
export async function run(program, args, { cwd, env } = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  const result = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (result[name] += text));
  const [status] = await once(child, "close");
  return { ...result, status };
}

/** Runs a command to its end. `cli` names another copy of Systole. */
export function systole(args, { cli = CLI, ...options } = {}) {
  return run(process.execPath, [cli, ...args], options);
}
