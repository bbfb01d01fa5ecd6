// A reader of the manual, who types each shell block in turn and saves each block whose first line names a file. It
// runs in a network namespace of its own, so the default ports are free. It prints what each command did, as JSON.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse, stringify } from "yaml";
import { packagePath } from "../../src/base/package-root.js";
import { folderWith, standInRuntime } from "../fleet/project.js";
import { CLI } from "../support/commands.js";
import { until } from "../support/until.js";
import { blocksOf, merged, PAGES } from "./pages.js";

const { ip, mosquitto } = JSON.parse(process.argv[2]);
/** These go on until Ctrl-C. */
const ENDLESS = /^systole (logs|watch|view|node) |--live|^mosquitto_sub |^curl -fN /;
/** vscode/editor.long.js packs the extension and installs it. */
const FOR_THE_EDITOR = /^(npm run vsix|code )/;
const PATIENCE_MS = 120_000;

let cwd = folderWith({ "runtime.bin": standInRuntime() });
const standIns = ` --dry-run --runtime ${join(cwd, "runtime.bin")}`;
writeFileSync(join(cwd, "systole"), `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, { mode: 0o755 });
const env = { ...process.env, PATH: cwd + delimiter + process.env.PATH };
const background = new Map();
const results = [];

function start(line, folder = cwd) {
  const child = spawn("sh", ["-c", `exec ${line}`], {
    cwd: folder,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const job = { output: "", status: undefined, ended: once(child, "close").then(([code]) => (job.status = code)) };
  job.stop = () => (job.status === undefined && process.kill(-child.pid), job.ended);
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (job.output += text));
  return job;
}

async function startEndless(line) {
  const job = start(line);
  await until(`a word from: ${line}`, () => job.output !== "" || job.status !== undefined, PATIENCE_MS);
  await sleep(1000);
  return job;
}

/** A reader takes a while between steps, in which the boards come in. */
async function awaitFleet() {
  const isWhole = async () => {
    const { devices } = await (await fetch("http://127.0.0.1:7480/api/v1/status")).json();
    return devices.every(({ present, health }) => present && health);
  };
  await until("the whole fleet", () => isWhole().catch(() => false), PATIENCE_MS);
}

async function type(line) {
  if (FOR_THE_EDITOR.test(line)) return;
  if (line.startsWith("cd ")) return void (cwd = join(cwd, line.slice(3)));
  const command = line.replace(/ &$/, "");
  let job;
  if (command !== line) {
    await background.get(command)?.stop();
    background.set(command, (job = await startEndless(command)));
    if (command.includes("emulate tank") || (command.includes("gateway") && background.size > 3)) await awaitFleet();
  } else if (ENDLESS.test(line)) {
    const endless = await startEndless(line);
    job = { ...endless };
    await endless.stop();
  } else {
    if (line.startsWith("systole set bed-1")) {
      const bed = [...background].find(([started]) => started.includes("emulate bed-1"))[1];
      await until(
        () => `the pump: ${bed.output}`,
        () => /pump.* on\b/.test(bed.output),
        PATIENCE_MS,
      );
    }
    job = start(line.startsWith("systole flash ") ? line + standIns : line);
    await job.ended;
  }
  results.push({ line, status: job.status ?? 0, output: job.output.slice(-2000) });
}

function save(name, code) {
  const path = join(cwd, name);
  const isFragment = name.endsWith(".yaml") && existsSync(path);
  writeFileSync(path, isFragment ? stringify(merged(parse(readFileSync(path, "utf8")), parse(code))) : code);
}

execFileSync(ip, ["link", "set", "lo", "up"]);
try {
  background.set("broker", await startEndless(mosquitto));
  const demo = start("npm start", packagePath());
  background.set("demo", demo);
  await until(
    () => `the page of npm start: ${demo.output}`,
    () => /http:\/\/127/.test(demo.output),
    PATIENCE_MS,
  );
  await demo.stop();
  // Flashing sets a Wi-Fi network, after which boards that were started without it cannot be updated.
  const turnOf = ({ name }) => ({ "docs/getting-started.md": -1, "docs/flashing.md": 1 })[name] ?? 0;
  const pages = PAGES.filter(({ name }) => /^docs\/[^/]+$/.test(name)).sort((a, b) => turnOf(a) - turnOf(b));
  for (const { language, code } of pages.flatMap(blocksOf)) {
    const name = /^(?:#|\/\/) ([\w-]+\.\w+)\n/.exec(code)?.[1];
    if (language === "sh") for (const line of code.trim().split("\n")) await type(line.replace(/ # .*/, "").trim());
    else if (name) save(name, code);
  }
  console.log(JSON.stringify(results));
} finally {
  await Promise.all([...background.values()].map((job) => job.stop()));
}
