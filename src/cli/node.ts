import type { Command } from "commander";
import { findFleetFile, loadFleet } from "../fleet/fleet.js";
import { loadSecrets } from "../fleet/secrets.js";
import { fleetMembership } from "../gateway/membership.js";
import { formatEndpoint, parseEndpoint } from "../base/address.js";
import { parseDuration } from "../base/duration.js";
import { DEFAULT_INTERVAL_MS } from "../base/defaults.js";
import { InputError } from "../base/errors.js";
import { HostDevice, type HostDeviceOptions } from "../host/host-device.js";
import { keyFromEnvironment } from "../host/key.js";
import { recordTrace, untilFailure, untilSignal } from "../host/run.js";
import { TraceFile } from "../trace/live-writer.js";
import { systoleVersion } from "../base/version.js";
import { quote } from "../base/words.js";
import { INTERVAL_MS_MAX, INTERVAL_MS_MIN } from "../protocol/base/limits.js";
import { collect } from "./common/arguments.js";
import { Narrator } from "./common/narrator.js";
import { print, warn } from "./common/output.js";

interface Options {
  name: string;
  listen: string;
  peer: string[];
  interval?: string;
  trace?: string;
  fleet?: string;
  state?: string;
}

export function register(program: Command): void {
  program
    .command("node")
    .description("run a member on this host, over UDP")
    .requiredOption("--name <name>", "its name in the fleet")
    .requiredOption("--listen <host:port>", "its UDP address")
    .option("--peer <host:port>", "a neighbour; may be repeated", collect, [])
    .option("--interval <time>", "the wait between pulses while it is the possessor (default: the fleet's, or 1s)")
    .option("--trace <file>", "write its trace there as it goes")
    .option("--fleet <path>", "the fleet file (default: the one in this folder, if there is one)")
    .option("--state <file>", "where it keeps removals, votes and changed keys")
    .action(run);
}

async function run(options: Options): Promise<void> {
  const listen = parseEndpoint(options.listen, "--listen", 0);
  const peers = options.peer.map((peer) => parseEndpoint(peer, "--peer"));
  const { sensorNames, ...membership } = membershipOf(options);
  const stopped = untilSignal();
  const host = await HostDevice.open({
    ...membership,
    name: options.name,
    listen,
    peers,
    program: `node ${systoleVersion()}`,
    warn,
  });
  // Only now that the port is ours: a second start by mistake must not empty the first one's trace.
  if (options.trace !== undefined) recordTrace(host, new TraceFile(options.trace, warn));
  host.names.learn(sensorNames);
  print(`${host.name} listens on ${formatEndpoint(host.link.endpoint)}`);
  const narrator = new Narrator(print);
  host.on("trace", (line) => narrator.tell(line));
  await Promise.race([stopped, untilFailure(host)]);
  await host.close();
  host.trace({ event: "down" });
}

type Membership = Pick<HostDeviceOptions, "key" | "nextKey" | "subscriptions" | "stateFile"> & {
  sensorNames: string[];
};

function membershipOf(options: Options): Membership {
  const intervalMs = options.interval === undefined ? undefined : parseInterval(options.interval);
  const file = options.fleet ?? findFleetFile(".");
  if (file === undefined) {
    const subscriptions = [{ name: "default", intervalMs: intervalMs ?? DEFAULT_INTERVAL_MS }];
    const key = keyFromEnvironment("Go to a folder with a fleet file");
    return { key, subscriptions, stateFile: options.state, sensorNames: [] };
  }
  const fleet = loadFleet(file);
  const { subscriptions, stateFile } = fleetMembership(fleet, options.name, options.state);
  const { key, nextKey } = loadSecrets(fleet);
  return {
    key,
    nextKey,
    subscriptions: subscriptions.map((config) => ({ ...config, intervalMs: intervalMs ?? config.intervalMs })),
    stateFile,
    sensorNames: fleet.devices.flatMap(({ sensors }) => sensors.map(({ name }) => name)),
  };
}

function parseInterval(text: string): number {
  const ms = parseDuration(text) ?? NaN;
  if (ms >= INTERVAL_MS_MIN && ms <= INTERVAL_MS_MAX) return Math.round(ms);
  throw new InputError(`--interval: ${quote(text)} is not an interval. Write a time from 100ms to 1h, as in 2s`);
}
