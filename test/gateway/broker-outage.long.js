import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { together } from "../host/support/members.js";
import { cleanUp } from "../host/support/processes.js";
import { collectGarbage } from "../support/garbage.js";
import { until } from "../support/until.js";
import { startBroker, subscriber } from "./support/broker.js";
import { entities, stateOf } from "./support/home-assistant.js";
import { BED, bed, gateway, site } from "./support/site.js";

const INTERVAL_MS = 1000;
const NAMES = ["bed-1", "bed-2", "bed-3", "bed-4"];

function heldBytes() {
  collectGarbage();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

describe("a broker that is killed for a minute", () => {
  afterEach(cleanUp);

  it("disturbs no pulse, leaves memory bounded, and afterwards retains only what is true", async function () {
    const broker = await startBroker(this);
    const mqtt = { url: broker.url, every: "100ms", messages: ["log"], bridge: ["log"] };
    const devices = Object.fromEntries(NAMES.map((name) => [name, BED]));
    const farm = site({ intervalMs: INTERVAL_MS, devices, gateway: { mqtt, homeAssistant: true } });
    const started = await gateway(farm);
    const boards = await Promise.all(NAMES.map((name) => bed(farm, name, [started])));
    const early = await subscriber(broker);
    await until("all are published", () => NAMES.every((name) => stateOf(early.latest, name, "soil") === 25));
    await boards.pop().close();
    await together(boards, 4);

    await broker.kill();
    const rounds = [];
    boards[0].onRound(({ number, receipt, possessor }) => rounds.push({ number, receipt, possessor }));
    for (const board of boards.slice(1)) board.onRound(() => undefined);
    // Were they queued for the broker, these messages would take some 10 MB in the outage's last 45 s.
    async function chatter(seconds) {
      for (const end = Date.now() + 1000 * seconds; Date.now() < end; await sleep(50)) {
        for (const { sensor } of boards) sensor.soil += 0.5;
        for (let i = 0; i < 10; i++) void boards[1].send("log", "x".repeat(256), { reliability: "unreliable" });
      }
    }
    await chatter(15);
    const before = heldBytes();
    await chatter(45);
    assert.ok(heldBytes() - before < 3 * 2 ** 20, "the heap is flat");
    assert.ok(rounds.length >= 60_000 / INTERVAL_MS - 1);
    for (const [i, round] of rounds.entries())
      assert.deepEqual(round, { ...rounds[0], number: rounds[0].number + i, receipt: true });

    boards.forEach(({ sensor }, i) => (sensor.soil = i));
    await started.desk.set({ device: "bed-1", setting: "dry", value: 44 });
    await broker.restart();
    await until(
      "it is connected again",
      () => started.logs.filter((line) => line.startsWith("Connected")).length === 2,
    );
    const late = await subscriber(broker);
    const states = () => [
      ...NAMES.map((name) => stateOf(late.latest, name, "soil")),
      stateOf(late.latest, "bed-1", "dry"),
    ];
    await until(
      "all is right",
      () => states().join() === "0,1,2,unavailable,44" && entities(late.latest).length === 12,
    );
    assert.deepEqual(late.get("systole/farm/subscription/farm").members.sort(), ["bed-1", "bed-2", "bed-3", "gw"]);
    assert.equal(late.get("systole/farm/device/bed-4/reading/soil").value, null);
    assert.deepEqual(late.all("systole/farm/message/log"), []);
  });
});
