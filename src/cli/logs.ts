import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { findName } from "../base/spelling.js";
import { OperationError } from "../base/errors.js";
import { partsOfBuild } from "../flash/build-id.js";
import { consoleAdvice, consoleBaud, openConsole } from "../flash/cable-console.js";
import { projectBuilds, Shelf } from "../flash/shelf.js";
import { findDevice, findFleetFile, loadFleet } from "../fleet/fleet.js";
import { loadSecrets } from "../fleet/secrets.js";
import type { BoardReport, Updates } from "../gateway/updates/updates.js";
import { parseBaud } from "./common/arguments.js";
import { consoleReader, printLine } from "./common/board-console.js";
import { printJson, warn } from "./common/output.js";
import { handOver, lastBuildOf } from "./desk/builds.js";
import { deskCommand, type DeskOptions, GatewayClient, NoGateway } from "./desk/client.js";

type Options = DeskOptions & { port?: string; baud?: number };

/** Each question costs the board about as much as a round does. */
const POLL_MS = 500;

const STANDINGS = {
  member: "is back in the fleet",
  broken: "is not in the fleet, but its runtime is in reach",
  off: "is out of reach. If it has power, read it over its cable with --port",
};

export function register(program: Command): void {
  deskCommand(program, "logs", "follow a board's console, through the gateway or over its cable")
    .argument("<device>")
    .option("--port <port>", "read it from this serial port, with no gateway")
    .option("--baud <rate>", "the serial speed, if not the chip's usual one", parseBaud)
    .action((name: string, options: Options) =>
      options.port === undefined ? followGateway(name, options) : followCable(name, options.port, options),
    );
}

async function followCable(name: string, path: string, options: Options): Promise<void> {
  const fleet = loadFleet(options.fleet);
  const device = findDevice(fleet, name);
  const { chip } = device.board;
  const port = await openConsole(path, options.baud ?? consoleBaud(chip));
  const shelf = new Shelf(projectBuilds(fleet.folder));
  const read = consoleReader(shelf, lastBuildOf(shelf, device.name)?.image, options.json ? printJson : printLine);
  warn(consoleAdvice(chip));
  const lines = createInterface({ input: port });
  port.on("close", () => lines.close());
  for await (const line of lines) read(line);
  throw new OperationError("The port has closed. Was the board unplugged?");
}

/** So that the gateway can turn the board's stacks into lines. Without it they stay numbers. */
async function lendBuild(client: GatewayClient, report: BoardReport, options: Options): Promise<void> {
  if (report.isKept || (options.fleet === undefined && findFleetFile(".") === undefined)) return;
  const fleet = loadFleet(options.fleet);
  const shelf = new Shelf(projectBuilds(fleet.folder));
  const whole =
    shelf.whole(report.build ?? undefined) ?? shelf.whole(lastBuildOf(shelf, report.name, report.image)?.id);
  if (whole) await handOver(client, loadSecrets(fleet).key, [whole]);
}

async function followGateway(name: string, options: Options): Promise<void> {
  const client = new GatewayClient(options);
  const { boards } = await client.ask<{ boards: BoardReport[] }>("GET", "boards");
  const device = findName(
    name,
    boards.map((board) => board.name),
  );
  const report = boards.find((board) => board.name === device);
  if (report?.build && partsOfBuild(report.build).provision === undefined)
    warn(`${report.name} may have been flashed before Systole could read logs. Then only --port shows them`);
  if (report) await lendBuild(client, report, options).catch(() => undefined);
  let [after, standing, isAway] = [0, "member", false];
  for (; ; await sleep(POLL_MS)) {
    try {
      const query = new URLSearchParams({ device: name, after: String(after) });
      const log = await client.ask<Awaited<ReturnType<Updates["readLog"]>>>("GET", `log?${query}`);
      for (const line of log.lines) (options.json ? printJson : printLine)(line);
      if (log.standing !== standing) warn(`${device} ${STANDINGS[log.standing]}`);
      [after, standing, isAway] = [log.last, log.standing, false];
    } catch (error) {
      if (!(error instanceof NoGateway)) throw error;
      if (!isAway) warn("The gateway went away. Waiting for it to come back");
      [after, isAway] = [0, true];
    }
  }
}
