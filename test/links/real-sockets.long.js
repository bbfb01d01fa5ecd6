import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { LiveVm } from "../../sim/vm/live.js";
import { loopbackRouter } from "../../sim/w5500/bridge.js";
import { W5500 } from "../../sim/w5500/chip.js";
import { Lan } from "../../sim/w5500/lan.js";
import { until } from "../support/until.js";
import { memberSettings } from "./support/members.js";
import { Project } from "./support/processes.js";
import { circuitOf, PORT } from "./support/wired.js";
import { program } from "./support/world.js";

describe("every kind of link, over real sockets", () => {
  let project, cleanUps;
  beforeEach(() => ([project, cleanUps] = [new Project(), []]));
  afterEach(async () => {
    for (const cleanUp of cleanUps) cleanUp();
    await project.close();
  });

  const gateway = (name, ...args) => project.member("gateway", name, "--tether", "127.0.0.1:0", ...args);

  function boot(options) {
    const logs = [];
    const vm = new LiveVm({ onLog: (line) => logs.push(line), onPanic: assert.fail, ...options });
    cleanUps.push(() => vm.stop());
    return { vm, logs, count: (line) => logs.filter((each) => each.startsWith(line)).length };
  }

  it("joins a stock devs VM, a W5500 board and a systole node in one subscription, and all get receipts", async () => {
    const trace = join(project.folder, "node.jsonl");
    const node = await project.member("node", "desk", "--trace", trace);
    const pi = await gateway("pi", "--peer", `127.0.0.1:${node.port}`);
    const stock = project.start(
      "--import",
      "tsx",
      "sim/app.ts",
      "--fleet",
      project.folder,
      "--gateway",
      `127.0.0.1:${pi.tetherPort}`,
    );

    const lan = new Lan(setImmediate);
    const router = loopbackRouter(lan, "192.168.7.1", [node.port, pi.port]);
    cleanUps.push(() => router.close());
    const chip = new W5500(lan, () => performance.now());
    const link = { port: PORT, address: { ip: "192.168.7.2", mask: "255.255.255.0", router: "192.168.7.1" } };
    const wired = boot({
      bytecode: await program("wired-member"),
      settings: memberSettings("wired", link),
      circuit: circuitOf(chip),
    });

    const nodeReceipts = () => {
      const events = readFileSync(trace, "utf8").split("\n").slice(0, -1).map(JSON.parse);
      const full = events.filter(
        ({ event, members }) => event === "pulse" && members.toSorted().join() === "desk,pi,stock,wired",
      );
      return events.filter(({ event, round }) => event === "receipt" && full.some((pulse) => pulse.round === round))
        .length;
    };
    await until(
      () => `the stock VM: ${stock.output}`,
      () => stock.output.split(": 4 replied").length > 5,
      120_000,
    );
    await until(
      () => `the W5500 board: ${wired.logs}`,
      () => wired.count("round 4 true") >= 5,
    );
    await until("the node", () => nodeReceipts() >= 5);
    assert.deepEqual(chip.faults, []);
  });

  it("brings tethered boards to the second gateway after kill -9 of the first", async () => {
    const first = await gateway("pi");
    const second = await gateway("nas", "--peer", `127.0.0.1:${first.port}`);
    const link = { gateways: [first, second].map(({ tetherPort }) => ({ host: "127.0.0.1", port: tetherPort })) };
    const bytecode = await program("tethered-member");
    const boards = ["bed-1", "bed-2", "tank"].map((name) => boot({ bytecode, settings: memberSettings(name, link) }));
    const all = (line) =>
      until(
        () => `${line}: ${boards.map(({ logs }) => logs)}`,
        () => boards.every((board) => board.count(line) >= 2),
      );
    await all("round 5 true");
    first.child.kill("SIGKILL");
    for (const { logs } of boards) logs.length = 0;
    await all("round 4 true");
  });
});
