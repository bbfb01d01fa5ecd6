// What one gateway costs with a full subscription of tethered boards. Alone: node --import tsx sim/bench/gateway.ts
import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { loadFleet } from "../../src/fleet/fleet.js";
import { loadSecrets } from "../../src/fleet/secrets.js";
import { OperationError } from "../../src/base/errors.js";
import { packagePath } from "../../src/base/package-root.js";
import { type Figure, markdownOf } from "./figure.js";
import { startTetheredBoard } from "./gateway-board.js";

const BOARDS = 63;
const SENSOR_PINS = { a: 32, b: 33, c: 34, d: 35 };
const SETTLED_ROUNDS = 10;
const SETTLE_MS_MAX = 120_000;
/** Linux counts processor time in hundredths of a second. */
const TICK_MS = 10;

/** The gateway's rounds, from its event stream. */
interface Rounds {
  all: number;
  /** Those in which every board replied. */
  whole: number;
}

/** Boards with 4 changing readings each, and `systole gateway` in a process of its own. It needs Linux and Mosquitto. */
export async function gatewayFigure(seconds = 60): Promise<Figure> {
  const folder = mkdtempSync(join(tmpdir(), "systole-bench-"));
  const children: ChildProcess[] = [];
  const boardStoppers: (() => void)[] = [];
  try {
    const [tether, http, mqtt] = await freePorts(3);
    writeProject(folder, tether, http, mqtt);
    const fleet = loadFleet(folder);
    children.push(await launch("mosquitto", ["-c", "mosquitto.conf"], folder, "running"));
    const command = [await install(join(folder, "package")), "gateway", "--name", "gateway"];
    const gateway = await launch(process.execPath, command, folder, "listens on");
    children.push(gateway);
    const rounds = await followRounds(http);
    const board = {
      key: loadSecrets(fleet).key,
      subscription: fleet.subscriptions[0],
      sensors: Object.keys(SENSOR_PINS),
    };
    for (const { name } of fleet.devices) boardStoppers.push(startTetheredBoard({ ...board, name, port: tether }));
    return await measure(gateway.pid as number, rounds, seconds);
  } finally {
    for (const stop of boardStoppers) stop();
    for (const child of children) child.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true });
  }
}

async function measure(pid: number, rounds: Rounds, seconds: number): Promise<Figure> {
  for (const deadlineMs = performance.now() + SETTLE_MS_MAX; rounds.whole < SETTLED_ROUNDS; await sleep(100))
    if (performance.now() > deadlineMs) throw new OperationError("The boards did not all join. Is the machine busy?");
  const before = { ...rounds, atMs: performance.now(), busyMs: busyMsOf(pid) };
  await sleep(1000 * seconds);
  const share = (busyMsOf(pid) - before.busyMs) / (performance.now() - before.atMs);
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const peakMb = (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) * 1024) / 1e6;
  return {
    title: "One gateway with tethered boards at a 1 s interval, with MQTT, Home Assistant and an event stream",
    columns: ["boards", "rounds", "rounds with every reply", "peak memory, MB", "share of a core, %"],
    rows: [[BOARDS, rounds.all - before.all, rounds.whole - before.whole, peakMb, 100 * share]],
  };
}

function busyMsOf(pid: number): number {
  const [userTicks, systemTicks] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13);
  return (Number(userTicks) + Number(systemTicks)) * TICK_MS;
}

/** The command as JavaScript, as a package has it. In a checkout, the TypeScript loader would be measured too. */
async function install(folder: string): Promise<string> {
  await build({
    entryPoints: [packagePath("src/**/*.ts"), packagePath("devs/**/*.ts")],
    outbase: packagePath(),
    outdir: folder,
    format: "esm",
  });
  copyFileSync(packagePath("package.json"), join(folder, "package.json"));
  for (const name of ["node_modules", "boards"]) symlinkSync(packagePath(name), join(folder, name));
  return join(folder, "src/cli/main.js");
}

function writeProject(folder: string, tether: number, http: number, mqtt: number): void {
  const sensors = Object.entries(SENSOR_PINS).map(([name, pin]) => [name, { driver: "analog", pin, every: "1s" }]);
  const fleet = {
    version: 1,
    fleet: "bench",
    interval: "1s",
    gateways: [`127.0.0.1:${tether}`],
    kinds: { probe: { board: "esp32_devkit_c", sensors: Object.fromEntries(sensors) } },
    devices: Object.fromEntries(Array.from({ length: BOARDS }, (_, i) => [`d${i + 1}`, { kind: "probe" }])),
    gateway: {
      listen: "127.0.0.1:0",
      http: { listen: `127.0.0.1:${http}` },
      mqtt: { url: `mqtt://127.0.0.1:${mqtt}` },
      homeAssistant: true,
    },
  };
  writeFileSync(join(folder, "fleet.yaml"), JSON.stringify(fleet, null, 2));
  writeFileSync(join(folder, "secrets.yaml"), `version: 1\nkey: "${randomBytes(32).toString("hex")}"\n`);
  writeFileSync(join(folder, "mosquitto.conf"), `listener ${mqtt} 127.0.0.1\nallow_anonymous true\n`);
}

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** Resolves once the program has printed `sign`. */
function launch(program: string, args: string[], cwd: string, sign: string): Promise<ChildProcess> {
  // Debian keeps daemons in sbin, which an ordinary user's PATH lacks.
  const child = spawn(program, args, { cwd, env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` } });
  return new Promise((resolve, reject) => {
    let last = "";
    for (const input of [child.stdout, child.stderr])
      createInterface({ input }).on("line", (line) => (last = line).includes(sign) && resolve(child));
    child.on("error", () => reject(new OperationError(`${program} is not installed. Run: apt-get install ${program}`)));
    child.on("close", () => reject(new OperationError(`${program} ended: ${last}`)));
  });
}

async function followRounds(port: number): Promise<Rounds> {
  const rounds = { all: 0, whole: 0 };
  const [input] = await once(get(`http://127.0.0.1:${port}/api/v1/events`, { agent: false }), "response");
  const lines = createInterface({ input }).on("error", () => undefined);
  lines.on("line", (line) => {
    const event = line.startsWith("data: ") ? JSON.parse(line.slice("data: ".length)) : {};
    if (event.event !== "view") return;
    rounds.all++;
    if (event.heard.length === BOARDS + 1) rounds.whole++;
  });
  return rounds;
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) console.log(markdownOf(await gatewayFigure()));
