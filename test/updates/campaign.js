// The long trials of updating, in real time: `npm run test:updates`.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Random } from "../../sim/random.js";
import { loopbackRouter } from "../../sim/w5500/bridge.js";
import { W5500 } from "../../sim/w5500/chip.js";
import { w5500Circuit } from "../../sim/w5500/circuit.js";
import { Lan } from "../../sim/w5500/lan.js";
import { loadFleet } from "../../src/fleet/fleet.js";
import { updateKeyOf } from "../../src/gateway/updates/keys.js";
import { cleanUp, later } from "../host/support/processes.js";
import { until } from "../support/until.js";
import { atSteps, cut, cuttingFarm, KINDS, otherThanRunning, startCutting, updateAmidCuts } from "./cuts.js";
import { assertTookTurns, farm } from "./farm.js";

const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);
const tell = (text) => console.log(`      ${text}`);

describe("eight boards on chip time, whose pumps take turns", () => {
  const MAX_ON_MS = 2000;
  const beds = range(1, 9).map((n) => `bed-${n}`);
  let site;
  const settings = async () => (await site.gateway.desk.status()).devices.slice(0, 8).map((one) => one.settings.dry);
  const pumpsRun = async () => {
    const count = site.switches.length;
    await until("pumps run", () => site.switches.length > count + 4, 90_000);
  };

  before(async () => {
    const floor = { voters: beds.slice(0, 5), lease: "9s" };
    site = await farm({ beds: 8, intervalMs: 1000, floor, pump: { maxOn: `${MAX_ON_MS}ms`, rest: "10s" } });
    site.use("bed-edited.ts");
    await site.build();
    site.use("bed.ts");
    await site.start({ cpu: 1 });
    for (const [i, device] of beds.entries()) await site.gateway.desk.set({ device, setting: "dry", value: 40 + i });
    await pumpsRun();
  });
  after(cleanUp);

  it("are updated by one command, with no run cut short, and each is away for under 30 s", async () => {
    const heardAtMs = {};
    let awayMs = 0;
    site.gateway.host.on("view", (_, { heard }) => {
      for (const name of heard) {
        awayMs = Math.max(awayMs, performance.now() - (heardAtMs[name] ?? Infinity));
        heardAtMs[name] = performance.now();
      }
    });
    site.use("bed-edited.ts");
    const startMs = performance.now();
    const { status, stdout, stderr } = await site.run("update");
    assert.equal(status, 0, stdout + stderr);
    tell(
      `${Math.round((performance.now() - startMs) / 1000)} s in all; the longest absence was ${Math.round(awayMs)} ms`,
    );
    for (const name of beds) assert.ok(site.boards[name].lines.includes("second program"));
    await pumpsRun();
    const runs = assertTookTurns(site.switches);
    tell(`${runs.length} runs, the shortest of ${Math.round(Math.min(...runs))} ms`);
    assert.ok(Math.min(...runs) > 0.9 * MAX_ON_MS);
    assert.deepEqual(await settings(), range(40, 48));
    assert.ok(awayMs < 30_000);
  });

  for (const [change, terms] of Object.entries({
    "two voters are replaced": { voters: beds.slice(2, 7) },
    "a voter goes and the lease is shortened": { voters: beds.slice(0, 4), lease: "7s" },
    "holders changes": { holders: 2 },
  }))
    it(`are left alone when ${change}`, async () => {
      const { water } = site.content.floors;
      site.content.floors.water = { ...water, ...terms };
      site.save();
      const { status, stderr } = await site.run("update");
      site.content.floors.water = water;
      site.save();
      assert.equal(status, 1, stderr);
      assert.match(stderr, /more than one step.*add one voter, or remove one[^]*No board was touched/);
    });

  it("never pump two at once while the lease is shortened", async () => {
    site.content.floors.water.lease = "6s";
    site.save();
    const { status, stdout, stderr } = await site.run("update", "--trial", "3s");
    assert.equal(status, 0, stdout + stderr);
    assert.match(stderr, /restart every gateway/);
    await pumpsRun();
    tell(`${assertTookTurns(site.switches).length} runs so far`);
    assert.deepEqual(await settings(), range(40, 48));
  });
});

describe("a bad program", () => {
  let site, good;
  before(async () => {
    site = await farm({ beds: 3, intervalMs: 500 });
    good = await site.build();
    await site.start({ cpu: 1 });
  });
  after(cleanUp);

  for (const [program, fault, error] of [
    ["throws-at-start.ts", 0, /undone: Error: failed at the start at throws-at-start.ts:2/],
    ["loops.ts", 0, /undone: InfiniteLoop .*at loops.ts:4/],
    ["throws-later.ts", 0, /undone: Error: failed after a while at throws-later.ts:5/],
    ["misbehaves.ts", 1, /undone: it did not join the roster/],
    ["misbehaves.ts", 2, /undone: a handler failed \(at misbehaves.ts:7\)/],
  ])
    it(`reaches one board only, and is undone: ${program} ${fault || ""}`, async () => {
      const starts = () => ["bed-2", "bed-3"].map((name) => site.boards[name].lines.length);
      const before = starts();
      site.kind.settings.fault.default = fault;
      site.use(program);
      const { status, stdout, stderr } = await site.run("update");
      assert.equal(status, 1);
      assert.match(stdout, error, stdout + stderr);
      assert.deepEqual(starts(), before);
      for (const { build } of good) await site.runs(build.provision.name, build.id);
    });
});

describe("a wired board with a Wi-Fi network", () => {
  after(cleanUp);

  it("is read over its wire and updated over Wi-Fi, under a key that follows the fleet's", async () => {
    const site = await farm({ intervalMs: 1000 });
    const link = { type: "w5500", address: "10.0.0.2/24", router: "10.0.0.1", peers: [`127.0.0.1:${site.port}`] };
    Object.assign(site.kind, {
      board: "waveshare_esp32s3_eth",
      link,
      sensors: {},
      outputs: { pump: { pin: 2, maxOn: "2s" } },
    });
    site.use("bed.ts");
    const lan = new Lan(setImmediate);
    later(() => router.close());
    const router = loopbackRouter(lan, "10.0.0.1");
    const { pins } = loadFleet(site.folder).devices[0].link;
    await site.start({ circuit: () => w5500Circuit(new W5500(lan, () => performance.now()), pins) });
    const { updates } = site.gateway.desk;
    await site.gateway.desk.send({ type: "say", body: "hello" });
    await until("its line comes", async () =>
      (await updates.readLog("bed-1", 0)).lines.some(({ text }) => text === "said hello"),
    );
    assert.equal((await site.run("rekey", "--wait", "60s")).status, 0);
    const key = updateKeyOf(site.secrets().key, "bed-1");
    await until("it has the new key", () => updates.boards.of("bed-1").session?.key.equals(key));
    site.use("crashes-pumping.ts");
    assert.match((await site.run("update")).stdout, /undone: Error: failed with the pump on at crashes-pumping.ts:8/);
    site.use("bed-edited.ts");
    assert.match((await site.run("update", "--trial", "3s")).stdout, /bed-1 +updated/);
    assert.ok(site.boards["bed-1"].lines.includes("second program"));
  });
});

describe("a board that was flashed with a program that crashes", () => {
  after(cleanUp);

  it("reaches the gateway by itself, and is updated with its pump off", async () => {
    const site = await farm({ program: "crashes-pumping.ts", floor: null });
    site.use("bed.ts");
    const good = await site.build();
    site.use("crashes-pumping.ts");
    await site.start({ awaitsRoster: false });
    const board = site.boards["bed-1"];
    await until("it has crashed with its pump on", () => board.isPumping && !board.isRunning);
    await until("it connects", () => site.gateway.desk.updates.boards.of("bed-1").session);
    assert.equal(board.isPumping, false);
    await until("the gateway knows why", () =>
      /pump on at crashes-pumping.ts:8/.test(site.report("bed-1").lastPanic?.text),
    );
    const pumping = [];
    site.gateway.desk.updates.on(
      "progress",
      ({ steps }) => steps[0].state === "writing" && pumping.push(board.isPumping),
    );
    await site.update(good);
    assert.equal((await site.updated()).steps[0].state, "updated");
    assert.deepEqual(new Set(pumping), new Set([false]));
  });
});

describe("cuts", () => {
  afterEach(cleanUp);

  it("at each step of the exchange strand no board, and lose nothing", async () => {
    const rigs = [await cuttingFarm(), await cuttingFarm(), await cuttingFarm()];
    const trial = async (rig, kind) => {
      await startCutting(rig);
      const target = otherThanRunning(rig);
      await updateAmidCuts(rig, target, () => {});
      const last = Math.max(...rig.line.recordings.map(({ fromGateway }) => fromGateway.length)) - 1;
      // Between these lie only more of the image's pieces.
      for (const steps of [
        range(0, 9),
        range(9, 17),
        [...range(17, 24), 150],
        [...range(last - 4, last + 1), Infinity],
      ])
        await updateAmidCuts(rig, otherThanRunning(rig), atSteps(rig, kind, steps, last));
    };
    await Promise.all(rigs.map((rig, i) => trial(rig, KINDS[i])));
    tell(`${rigs.reduce((sum, { cuts }) => sum + cuts, 0)} cuts`);
  });

  /** Up to `most` cuts, each after a random time. */
  const atRandom = (rig, random, most, spanMs) => async (hasEnded) => {
    for (let cuts = 0; cuts < most; cuts++) {
      await sleep(random.fraction() * spanMs);
      if (hasEnded()) return;
      await cut(rig, KINDS[Math.floor(random.fraction() * KINDS.length)]);
    }
  };

  it("at 200 random moments strand no board, and lose nothing", async () => {
    const rigs = [];
    while (rigs.length < 5) rigs.push(await cuttingFarm());
    const ends = { updated: 0, undone: 0 };
    const count = () => rigs.reduce((sum, { cuts }) => sum + cuts, 0);
    const trial = async (rig, seed) => {
      const random = new Random(seed + 1);
      await startCutting(rig);
      while (count() < 200) ends[await updateAmidCuts(rig, otherThanRunning(rig), atRandom(rig, random, 6, 4000))]++;
    };
    await Promise.all(rigs.map(trial));
    tell(`${count()} cuts; ${JSON.stringify(ends)}`);
  });

  it("during a bad update and its undoing, after a change of key, leave the new key in force", async () => {
    const rigs = [];
    while (rigs.length < 3) rigs.push(await cuttingFarm(["bed.ts", "throws-at-start.ts"]));
    const trial = async (rig, seed) => {
      const random = new Random(seed + 100);
      await startCutting(rig);
      const oldKey = rig.site.secrets().key;
      const { status, stderr } = await rig.site.run("rekey", "--wait", "60s");
      assert.equal(status, 0, stderr);
      assert.notDeepEqual(rig.site.secrets().key, oldKey);
      while (rig.cuts < 12)
        assert.equal(await updateAmidCuts(rig, rig.builds[1], atRandom(rig, random, 6, 3000)), "undone");
      assert.deepEqual(rig.site.gateway.host.keys.map(Buffer.from), [rig.site.secrets().key]);
    };
    await Promise.all(rigs.map(trial));
    tell(`${rigs.reduce((sum, { cuts }) => sum + cuts, 0)} cuts`);
  });
});
