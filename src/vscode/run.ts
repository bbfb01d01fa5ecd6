import { type ChildProcessByStdio, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { findCommand, NODE } from "./project.js";

export interface Ending {
  /** Null if it was stopped, or could not start. */
  status: number | null;
  errorLines: string[];
}

export interface Run {
  ended: Promise<Ending>;
  stop(): void;
}

export interface RunOptions {
  env?: Record<string, string>;
  onLine(line: string, isError: boolean): void;
}

/** A run may last for days. */
const ERROR_LINES_MAX = 200;

/** Runs the project's own `systole` in a folder. Once it is stopped, no more lines come. */
export function runSystole(cwd: string, args: string[], { env, onLine }: RunOptions): Run {
  const child: ChildProcessByStdio<null, Readable, Readable> = spawn(NODE.path, [findCommand(cwd), ...args], {
    cwd,
    env: { ...process.env, ...NODE.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const errorLines: string[] = [];
  let isStopped = false;
  createInterface(child.stdout).on("line", (line) => isStopped || onLine(line, false));
  createInterface(child.stderr).on("line", (line) => {
    if (line !== "" && !isProgress(line) && errorLines.push(line) > ERROR_LINES_MAX) errorLines.shift();
    if (!isStopped) onLine(line, true);
  });
  child.on("error", (error) => errorLines.push(error.message));
  return {
    ended: new Promise((resolve) =>
      child.on("close", (status) => resolve({ status: isStopped ? null : status, errorLines })),
    ),
    stop() {
      isStopped = true;
      child.kill();
    },
  };
}

export function isProgress(line: string): boolean {
  return line.startsWith("Building ");
}

/** Why a run failed, in its own last words. */
export function causeOf({ errorLines }: Ending, linesMax = 3): string {
  return errorLines
    .filter((line) => !line.startsWith("Warning: "))
    .slice(-linesMax)
    .join("\n");
}
