import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../../../src/base/package-root.js";
import { until } from "../../support/until.js";

export const KEY = "11".repeat(32);

const cleanups = [];

/** Runs at the next `cleanUp`, last in first out. */
export function later(cleanup) {
  cleanups.push(cleanup);
}

export async function cleanUp() {
  while (cleanups.length > 0) await cleanups.pop()();
}

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), "systole-host-"));
  later(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A loopback port that is free for TCP and for UDP. */
export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  const socket = createSocket("udp4").bind(port, "127.0.0.1");
  const isFree = await once(socket, "listening").then(Boolean, () => false);
  await Promise.all([once(server.close(), "close"), once(socket.close(), "close")]);
  return isFree ? port : freePort();
}

/** Starts a program, and keeps its output. `exit` resolves with its status. */
export function start(program, args, options) {
  const child = spawn(program, args, options);
  const run = { child, stdout: "", stderr: "", exit: once(child, "close").then(([status]) => status) };
  child.stdout.setEncoding("utf8").on("data", (text) => (run.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (run.stderr += text));
  run.kill = (signal = "SIGKILL") => {
    child.kill(signal);
    return run.exit;
  };
  later(run.kill);
  return run;
}

export function startSystole(args, { cwd = tempFolder(), env } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("SYSTOLE_"));
  const options = { cwd, env: { ...Object.fromEntries(inherited), ...env } };
  return start(process.execPath, [packagePath("src/cli/systole.mjs"), ...args], options);
}

export async function systole(args, options) {
  const run = startSystole(args, options);
  const status = await run.exit;
  return { status, stdout: run.stdout, stderr: run.stderr };
}

/** The UDP address that a node or a gateway says that it has. */
export async function addressOf(run) {
  const [, address] = await until("it listens", () => {
    if (run.child.exitCode !== null) throw new Error(`it ended: ${run.stderr}`);
    return /listens on ([\d.:]+)/.exec(run.stdout);
  });
  return address;
}
