import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { packagePath } from "../../src/base/package-root.js";
import { findDevice, loadFleet } from "../../src/fleet/fleet.js";
import { loadSecrets } from "../../src/fleet/secrets.js";
import { buildDevice } from "../../src/toolchain/build.js";
import { cleanUp, freePort, systole } from "../host/support/processes.js";
import { until } from "../support/until.js";
import { vmBoard } from "./support/boards.js";
import { startBroker, subscriber } from "./support/broker.js";
import { DISCOVERY_SCHEMAS } from "./support/discovery-schemas.js";
import { entities, entity, stateOf } from "./support/home-assistant.js";
import { ask } from "./support/http.js";
import { gateway, shows, site } from "./support/site.js";

describe("what is announced to Home Assistant", () => {
  afterEach(cleanUp);

  async function announced(test, keys, count) {
    const broker = await startBroker(test);
    const client = await subscriber(broker);
    await gateway(
      site({ ...keys, gateways: ["127.0.0.1"], gateway: { mqtt: { url: broker.url }, homeAssistant: true } }),
    );
    await until("all are announced", () => entities(client.latest).length >= count);
    const all = entities(client.latest);
    for (const { component, ...config } of all) DISCOVERY_SCHEMAS[component].parse(config);
    assert.equal(new Set(all.map(({ unique_id }) => unique_id)).size, count);
    return all;
  }

  const COUNTS = {
    irrigation: { sensor: 8, binary_sensor: 6, select: 6, number: 6, button: 6 },
    "load-shedding": { sensor: 1, binary_sensor: 4, switch: 4, number: 8 },
    alarm: { sensor: 1, binary_sensor: 4, button: 2 },
  };
  for (const [example, counts] of Object.entries(COUNTS))
    it(`is valid for every entity of the ${example} example`, async function () {
      const keys = parse(readFileSync(packagePath("devs/examples", example, "fleet.yaml"), "utf8"));
      const all = await announced(
        this,
        keys,
        Object.values(counts).reduce((sum, count) => sum + count),
      );
      for (const [component, count] of Object.entries(counts))
        assert.equal(all.filter((one) => one.component === component).length, count, component);
    });

  it("has meters as totals that only grow, so that one which starts again is not booked as negative use", async function () {
    const sensors = {
      electricity: { driver: "analog", pin: 32, class: "energy", unit: "kWh" },
      water: { driver: "analog", pin: 33, class: "water", unit: "L" },
      gas: { driver: "analog", pin: 34, class: "gas", unit: "m³" },
      turns: { driver: "counter", pin: 13 },
    };
    const all = await announced(this, { devices: { cellar: { board: "esp32_devkit_c", sensors } } }, 4);
    assert.deepEqual(
      all.map(({ state_class }) => state_class),
      Array(4).fill("total_increasing"),
    );
  });
});

const PROGRAM = `import type { Member } from "systole";
import { startMember } from "systole";
const member: Member = await startMember({ sensors: { presses: () => member.stored("presses") } });
member.onButton((name) => {
  member.store("presses", member.stored("presses") + 1);
  console.log("pressed " + name);
});
member.onSetting(() => console.log("mode " + member.choice("mode")));
member.onRound(() => {
  const now = member.time();
  if (now) console.log("time " + [now.year, now.month, now.day, now.hour, now.minute, now.second].join(" "));
});
`;

describe("real firmware with a choice, a button, a stored number and the time", () => {
  let farm, started, board, client;
  const run = (...args) => systole(args, { cwd: farm.folder });
  const logged = (line, count = 1) => until(line, () => board.logs.filter((one) => one === line).length === count);

  before(async function () {
    const broker = await startBroker(this);
    const tether = `127.0.0.1:${await freePort()}`;
    const settings = {
      mode: { choices: ["eco", "auto", "boost"], default: "auto" },
      dry: { default: 30, min: 10, step: 5 },
    };
    const bed = {
      board: "esp32_devkit_c",
      role: "follower",
      program: "bed.ts",
      settings,
      buttons: ["flush"],
      stored: { presses: 0 },
    };
    const parts = {
      tether,
      http: { listen: `127.0.0.1:${await freePort()}` },
      mqtt: { url: broker.url },
      homeAssistant: true,
    };
    farm = site({ intervalMs: 400, timezone: "Asia/Kathmandu", gateways: [tether], devices: { bed }, gateway: parts });
    writeFileSync(join(farm.folder, "bed.ts"), PROGRAM);
    const fleet = loadFleet(farm.folder);
    const image = await buildDevice(fleet, findDevice(fleet, "bed"), loadSecrets(fleet));
    [started, client] = [await gateway(farm), await subscriber(broker)];
    board = vmBoard(image);
    await until("Home Assistant shows it", () => stateOf(client.latest, "bed", "mode") === "auto");
  });
  after(cleanUp);

  it("takes a choice from the command line, the HTTP API and Home Assistant", async () => {
    assert.equal((await run("set", "bed", "mode", "Eco")).status, 0);
    await logged("mode eco");
    const { body } = await ask(started, "set", { device: "bed", setting: "mode", value: "auto" });
    assert.deepEqual(body, { device: "bed", setting: "mode", value: "auto" });
    await logged("mode auto");
    await client.publish(entity(client.latest, "bed", "mode").command_topic, "boost");
    await logged("mode boost");
    await until("it shows", () => stateOf(client.latest, "bed", "mode") === "boost");
    assert.match((await run("status")).stdout, /mode boost[^]*buttons:? +flush/);
  });

  it("takes a press from each of them, once", async () => {
    assert.equal((await run("press", "bed", "flush")).status, 0);
    await logged("pressed flush", 1);
    assert.equal((await ask(started, "press", { device: "bed", button: "flush" })).status, 200);
    await logged("pressed flush", 2);
    await client.publish(entity(client.latest, "bed", "flush").command_topic, "PRESS");
    await logged("pressed flush", 3);
  });

  it("is spared a wrong word, a wrong button and a number between steps", async () => {
    const refusal = async (path, request) =>
      JSON.stringify((await ask(started, path, { device: "bed", ...request })).body);
    assert.match(await refusal("set", { setting: "mode", value: "bost" }), /not a choice of mode.*boost/);
    assert.match(await refusal("set", { setting: "dry", value: 32 }), /steps of 5: write 30 or 35/);
    assert.match(await refusal("press", { button: "flish" }), /not a button of bed.*flush/);
  });

  it("has the gateway's time, in the fleet's zone", async () => {
    const sinceMs = Date.now();
    board.logs.length = 0;
    const lines = () => board.logs.filter((line) => line.startsWith("time "));
    const [year, month, ...rest] = (await until("two rounds", () => lines()[1])).split(" ").slice(1).map(Number);
    const utcMs = Date.UTC(year, month - 1, ...rest) - (5 * 60 + 45) * 60_000;
    assert.ok(utcMs > sinceMs - 20_000 && utcMs <= Date.now() + 1000);
  });

  it("keeps its choice and its stored number over a restart that is asked for at once", async () => {
    await started.desk.press({ device: "bed", button: "flush" });
    assert.equal((await run("restart", "bed")).status, 0);
    const isBack = ({ health, readings, settings }) =>
      health?.restarts === 1 && readings.presses === 4 && settings.mode === "boost";
    await shows(started, "bed", isBack);
  });
});
