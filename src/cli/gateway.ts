import { hostname } from "node:os";
import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import { loadFleet } from "../fleet/fleet.js";
import { loadSecrets } from "../fleet/secrets.js";
import { startGateway } from "../gateway/gateway.js";
import { type Endpoint, formatEndpoint, parseEndpoint } from "../base/address.js";
import { recordTrace, untilFailure, untilSignal } from "../host/run.js";
import { TraceFile } from "../trace/live-writer.js";
import { NAME_BYTES_MAX } from "../protocol/base/limits.js";
import { lineOf } from "../yaml/problems.js";
import { collect } from "./common/arguments.js";
import { Narrator } from "./common/narrator.js";
import { print, warn } from "./common/output.js";

interface Options {
  fleet: string;
  name: string;
  listen?: string;
  tether?: string;
  http?: string;
  peer: string[];
  state?: string;
  trace?: string;
}

export function register(program: Command): void {
  program
    .command("gateway")
    .description("run a gateway: tethers, joined type-groups, MQTT and HTTP, as the fleet file asks")
    .option("--fleet <path>", "the fleet file, or its folder", ".")
    .option("--name <name>", "its name in the fleet", hostname().split(".")[0].slice(0, NAME_BYTES_MAX))
    .option("--listen <host:port>", "its UDP address, in place of the fleet file's")
    .option("--tether <host:port>", "where Wi-Fi boards connect, in place of the fleet file's")
    .option("--http <host:port>", "where it serves the API and the page, in place of the fleet file's")
    .option("--peer <host:port>", "one more neighbour; may be repeated", collect, [])
    .option("--state <file>", "where it keeps removals, votes and changed keys (default: under .systole/state)")
    .option("--trace <file>", "write its trace there as it goes")
    .action(run);
}

function optionalEndpoint(text: string | undefined, flag: string): Endpoint | undefined {
  return text === undefined ? undefined : parseEndpoint(text, flag, 0);
}

/** V8 lets garbage pile up to save time. A gateway has time to spare, and may share a small machine. */
function favourMemory(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=30");
}

async function run(options: Options): Promise<void> {
  favourMemory();
  const fleet = loadFleet(options.fleet);
  for (const warning of fleet.warnings) warn(`Warning: ${lineOf(warning)}`);
  const stopped = untilSignal();
  const narrator = new Narrator(print);
  const gateway = await startGateway({
    fleet,
    secrets: loadSecrets(fleet),
    name: options.name,
    listen: optionalEndpoint(options.listen, "--listen"),
    tether: optionalEndpoint(options.tether, "--tether"),
    http: optionalEndpoint(options.http, "--http"),
    peers: options.peer.map((peer) => parseEndpoint(peer, "--peer")),
    stateFile: options.state,
    log: print,
    prepare(host) {
      if (options.trace !== undefined) recordTrace(host, new TraceFile(options.trace, warn));
      // Bodies can be private and many, so they stay out of the log.
      host.on("trace", (line) => ["pulse", "verdict"].includes(line.event) && narrator.tell(line));
    },
  });
  const { host, tether, url } = gateway;
  if (tether) print(`Tethers: ${formatEndpoint(tether)}`);
  if (url) print(`Page and API: ${url}`);
  print(`${host.name} listens on ${formatEndpoint(host.link.endpoint)}, as a gateway of ${fleet.name}`);
  await Promise.race([stopped, untilFailure(host)]).finally(gateway.close);
  host.trace({ event: "down" });
}
