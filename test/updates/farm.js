// A project with a gateway and emulated boards, all in this process and on loopback. Call `cleanUp` afterwards.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Emulator } from "../../sim/emulator/emulator.js";
import { packagePath } from "../../src/base/package-root.js";
import { consoleReader } from "../../src/cli/common/board-console.js";
import { buildBoard, projectShelf, storeOf } from "../../src/flash/board-build.js";
import { sha256 } from "../../src/flash/shelf.js";
import { loadFleet } from "../../src/fleet/fleet.js";
import { loadSecrets } from "../../src/fleet/secrets.js";
import { sign } from "../../src/gateway/updates/signed.js";
import { gateway } from "../gateway/support/site.js";
import { freePort, KEY, later, systole, tempFolder } from "../host/support/processes.js";
import { until } from "../support/until.js";

/** A build is cached by its folder, so every farm builds in this one. Runs side by side need a SYSTOLE_FARM each. */
const WORKSHOP = join(tmpdir(), `systole-farm-${sha256(packagePath() + (process.env.SYSTOLE_FARM ?? "")).slice(0, 8)}`);
const SECRETS = { version: 1, key: KEY, wifi: { ssid: "barn", password: "hay and straw" } };

function emptied(folder) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  cpSync(packagePath("test/updates/programs"), folder, { recursive: true });
  return folder;
}

/**
 * Beds named `bed-1` and on, each with a pump, a probe and the setting `dry`, and a program from programs/. `content`
 * is the fleet file: change it, then `save`. Only one farm at a time can have `hasCommands`, for `run`.
 */
export async function farm({
  beds = 1,
  program = "bed.ts",
  intervalMs = 250,
  floor,
  pump,
  hasCommands = true,
  dial,
} = {}) {
  const folder = hasCommands ? emptied(WORKSHOP) : tempFolder();
  const [port, httpPort] = [await freePort(), await freePort()];
  const names = Array.from({ length: beds }, (_, i) => `bed-${i + 1}`);
  const kind = {
    board: "esp32c3_supermini",
    program: join(WORKSHOP, program),
    sensors: { soil: { driver: "analog", pin: 3 } },
    outputs: { pump: { pin: 4, maxOn: "1s", rest: "3s", floor: floor === null ? undefined : "water", ...pump } },
    settings: { dry: { default: 30 }, fault: { default: 0 } },
  };
  const content = {
    version: 1,
    fleet: "farm",
    interval: `${intervalMs}ms`,
    gateways: [`127.0.0.1:${(await dial?.(port)) ?? port}`],
    hosts: ["gw"],
    floors: { water: { voters: ["gw"], lease: `${12 * intervalMs}ms`, ...floor } },
    kinds: { bed: kind },
    devices: Object.fromEntries(names.map((name) => [name, { kind: "bed" }])),
    gateway: { listen: `127.0.0.1:${port}`, tether: `127.0.0.1:${port}`, http: { listen: `127.0.0.1:${httpPort}` } },
  };
  const save = () => writeFileSync(join(folder, "fleet.yaml"), JSON.stringify(content));
  const secrets = () => loadSecrets(loadFleet(folder));
  /** Compiling blocks this process, so build what a test will need before anything runs. */
  const build = async () => {
    const fleet = { ...loadFleet(folder), folder: WORKSHOP };
    const builds = [];
    for (const device of fleet.devices) builds.push(await buildBoard(fleet, device, secrets()));
    return builds;
  };
  writeFileSync(join(folder, "secrets.yaml"), JSON.stringify(SECRETS));
  if (!hasCommands) cpSync(packagePath("test/updates/programs"), WORKSHOP, { recursive: true });
  save();

  const self = {
    folder,
    port,
    content,
    kind,
    save,
    build,
    secrets,
    boards: {},
    /** Each switch of a relay, in order. */
    switches: [],
    url: `http://127.0.0.1:${httpPort}`,
    run: (...args) => systole(args, { cwd: folder }),
    use(file) {
      kind.program = join(WORKSHOP, file);
      save();
    },
    async startGateway() {
      return (self.gateway = await gateway({ folder }));
    },
    /** It stops without a word to anyone. */
    async cutGateway() {
      const { host, close } = self.gateway;
      await Promise.all([host.halt(), close()]);
    },
    /** Flashes every board, and starts them and the gateway. */
    async start({ cpu = 0, circuit, awaitsRoster = true } = {}) {
      const fleet = loadFleet(folder);
      const builds = await build();
      await self.startGateway();
      fleet.devices.forEach((device, i) => {
        projectShelf(fleet).keep(builds[i].build, builds[i].image);
        const flash = storeOf(fleet, device, secrets(), builds[i]);
        self.boards[device.name] = board({ device, flash, cpu, circuit }, projectShelf(fleet), self.switches);
      });
      if (awaitsRoster) for (const { build } of builds) await self.runs(build.provision.name, build.id);
      return self;
    },
    report: (name) => self.gateway.desk.updates.report(name),
    /** Until the board itself says, from within the roster, that it runs one of these builds. */
    runs(name, ids, patienceMs) {
      const what = () => `${name} runs ${ids}; it last said: ${self.boards[name].lines.slice(-5).join(" | ")}`;
      const board = () => self.gateway.desk.updates.boards.of(name);
      return until(
        what,
        async () => board().isPresent() && [ids].flat().includes((await board().status())?.build),
        patienceMs,
      );
    },
    /** Starts an update as the command does. */
    async update(builds, options) {
      const { updates } = self.gateway.desk;
      const { key } = secrets();
      for (const { build, image } of builds) updates.keepBuild(sign({ build, image }, key));
      const boards = builds.map(({ build }) => ({ device: build.provision.name, build: build.id, isAsked: true }));
      const usual = { isDryRun: false, waitMs: 60_000, trialMs: 500, withoutUndo: false, withoutMajority: false };
      return updates.start(sign({ challenge: updates.offer().challenge, boards, ...usual, ...options }, key));
    },
    async updated(patienceMs = 180_000) {
      const current = () => self.gateway.desk.updates.current();
      await until(
        () => `the update ends: ${JSON.stringify(current())}`,
        () => current().phase === "ended",
        patienceMs,
      );
      return current();
    },
  };
  return self;
}

/** `lines` is its console, and `skip` moves its clock on. */
function board({ device, flash, cpu, circuit }, shelf, switches) {
  let emulator;
  let skippedMs = 0;
  const self = {
    flash,
    lines: [],
    readings: {},
    isPumping: false,
    skip: (ms) => (skippedMs += ms),
    cutPower: () => emulator.stop(),
    powerOn() {
      self.isRunning = false;
      emulator = new Emulator({
        device,
        cpu,
        circuit,
        flash: self.flash,
        readings: self.readings,
        clockMs: () => performance.now() + skippedMs,
        onFlash: (written) => (self.flash = Buffer.from(written)),
        onConsole: consoleReader(shelf, undefined, ({ text }) => {
          self.lines.push(text);
          if (text.startsWith("The program ")) self.isRunning = text.endsWith("starts");
        }),
        onRelay(_, on) {
          self.isPumping = on;
          switches.push({ device: device.name, on, atMs: performance.now() });
        },
      });
    },
  };
  self.powerOn();
  later(self.cutPower);
  return self;
}

/** No two pumps were ever on together. It gives the length of each run. */
export function assertTookTurns(switches) {
  const runs = [];
  for (let i = 0; i + 1 < switches.length; i += 2) {
    const [start, end] = switches.slice(i, i + 2);
    assert.ok(start.on && !end.on && start.device === end.device, `${end.device} ran while ${start.device} did`);
    runs.push(end.atMs - start.atMs);
  }
  return runs;
}
