import type { Command } from "commander";
import { InputError } from "../base/errors.js";
import { quote } from "../base/words.js";
import { serveTrace } from "../view/serve-trace.js";
import { readTraceFile } from "../view/trace-file.js";
import { parseTime } from "./common/arguments.js";

const DEFAULT_PORT = 7411;
const PORT_MAX = 65535;

export function register(program: Command): void {
  program
    .command("view")
    .description("replay a trace in the browser")
    .argument("<trace>", "a file that --trace wrote")
    .option("--at <time>", "open paused at this time, such as 31.25s")
    .option("--port <number>", `the page's port on this computer (default: ${DEFAULT_PORT}, or any if that is taken)`)
    .action(view);
}

async function view(path: string, options: { at?: string; port?: string }): Promise<void> {
  const atMs = options.at === undefined ? undefined : parseTime(options.at, "--at");
  const port = Number(options.port ?? DEFAULT_PORT);
  if (!/^\d+$/.test(options.port ?? "0") || port > PORT_MAX) {
    throw new InputError(`--port: ${quote(String(options.port))} is not a port. Give 1 to ${PORT_MAX}, or 0 for any.`);
  }
  if (process.stderr.isTTY) console.error("Reading the trace…");
  const trace = await readTraceFile(path);
  if (trace.note) console.error(trace.note);
  const server = await serveTrace(trace, atMs, { port, orAnyPort: options.port === undefined });
  console.log(`Open ${server.url} to replay it. Ctrl-C ends this.`);
}
