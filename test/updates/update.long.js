import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { bytecodeOf } from "../../src/flash/shelf.js";
import { updateKeyOf } from "../../src/gateway/updates/keys.js";
import { sign } from "../../src/gateway/updates/signed.js";
import { cleanUp, startSystole } from "../host/support/processes.js";
import { until } from "../support/until.js";
import { dial } from "./dial.js";
import { assertTookTurns, farm } from "./farm.js";
import { tap } from "./tap.js";

describe("two emulated boards and their gateway", () => {
  const line = tap();
  let site, first, edited, crashing, bed;
  const settingOf = async (name) =>
    (await site.gateway.desk.status()).devices.find((one) => one.name === name).settings.dry;

  before(async () => {
    site = await farm({ beds: 2, intervalMs: 400, dial: line.dial });
    const built = (program) => (site.use(program), site.build());
    [crashing, edited, first] = [
      await built("crashes-pumping.ts"),
      await built("bed-edited.ts"),
      await built("bed.ts"),
    ];
    await site.start();
    bed = site.boards["bed-1"];
    await site.gateway.desk.set({ device: "bed-1", setting: "dry", value: 44 });
  });
  after(cleanUp);

  it("follow a board's console, with a handler's error at its line, and restart it", async () => {
    const logs = startSystole(["logs", "BED-1"], { cwd: site.folder });
    await until("it shows the start", () => logs.stdout.includes("first program"));
    await site.gateway.desk.send({ type: "throw", body: "on purpose", to: "bed-1" });
    await until("it shows the error", () => /error: on purpose \(at bed.ts:8\)/.test(logs.stdout));
    assert.equal((await site.run("restart", "bed-1")).stdout, "bed-1 has restarted\n");
    assert.equal(site.report("bed-1").lastRestart.reason, "systole restart");
    await until("it shows the second start", () => logs.stdout.match(/first program/g).length === 2);
    assert.equal(logs.stdout.match(/on purpose/g).length, 1);
    await logs.kill();
  });

  it("update the board that is on, name the one that is off, and catch it up though the command is cut", async () => {
    site.use("bed-edited.ts");
    assert.match((await site.run("status")).stdout, /out of date +its program has changed/);
    await until("its pump is off", () => !site.boards["bed-2"].isPumping && (site.boards["bed-2"].cutPower(), true));
    await until("it is missed", () => site.report("bed-2").standing === "off");
    const { status, stdout } = await site.run("update", "--trial", "1s");
    assert.match(stdout, /bed-1 +updated\nbed-2 +off, and out of date/);
    assert.equal(status, 1);
    site.boards["bed-2"].powerOn();
    await site.runs("bed-2", first[1].build.id);
    const command = startSystole(["update", "--trial", "1s"], { cwd: site.folder });
    await until("it has begun", () => command.stdout.includes("bed-2: "));
    await command.kill();
    assert.deepEqual(
      (await site.updated()).steps.map(({ state }) => state),
      ["current", "updated"],
    );
    assert.equal(await settingOf("bed-1"), 44);
    assert.ok(assertTookTurns(site.switches).length > 0);
  });

  it("refuse what is not this board's build under this fleet's key, and run on", async () => {
    const { updates } = site.gateway.desk;
    const { key } = site.secrets();
    const [{ build, image }] = first;
    const lines = bed.lines.length;
    const short = { ...image, bytecode: bytecodeOf(image).subarray(0, -256).toString("base64") };
    assert.throws(() => updates.keepBuild(sign({ build, image }, randomBytes(32))), /does not have the key/);
    assert.throws(() => updates.keepBuild(sign({ build, image: short }, key)), /cut short/);
    assert.throws(() => updates.keepBuild(sign({ build: { ...build, fleet: "other" }, image }, key)), /for the fleet/);
    const swapped = [{ device: "bed-1", build: first[1].build.id, isAsked: true }];
    await assert.rejects(site.update(first, { boards: swapped }), /is for "bed-2", and not for "bed-1"/);
    const { challenge } = updates.offer();
    await site.update(first, { isDryRun: true });
    await assert.rejects(site.update(first, { challenge }), /made before/);
    await site.runs("bed-1", edited[0].build.id);
    assert.equal(bed.lines.length, lines);
  });

  it("take no notice of a recorded update, at either end", async () => {
    const { fromBoard, fromGateway } = line.recordings.find((recording) => recording.fromGateway.length > 100);
    const replay = connect(site.port, "127.0.0.1").on("error", () => {});
    replay.resume().write(Buffer.concat(fromBoard));
    await once(replay, "close");
    assert.equal(site.gateway.desk.updates.boards.of("bed-1").session, undefined);
    let replays = 0;
    line.impostor = (socket) => (replays++, socket.write(Buffer.concat(fromGateway)));
    await site.gateway.desk.updates.restart("bed-1");
    line.impostor = undefined;
    assert.ok(replays > 0);
    await site.runs("bed-1", edited[0].build.id);
  });

  it("after a change of key, undo a program that crashes with its pump on, though the gateway is cut", async () => {
    const oldKey = site.secrets().key;
    assert.equal((await site.run("rekey", "--wait", "60s")).status, 0);
    const otherLines = site.boards["bed-2"].lines.length;
    await site.update(crashing, { trialMs: 120_000 });
    const step = () => site.gateway.desk.updates.current().steps[0];
    await until("it is being undone", () => step().state === "undoing" && step().percent > 0, 120_000);
    await site.cutGateway();
    assert.equal(bed.isPumping, false);
    await site.startGateway();
    await sleep(200);
    bed.skip(34_000);
    const { steps } = await site.updated();
    assert.deepEqual(
      steps.map(({ state }) => state),
      ["undone", "skipped"],
    );
    assert.equal(steps[0].detail, "Error: failed with the pump on at crashes-pumping.ts:8");
    assert.equal(site.report("bed-1").lastPanic.text, steps[0].detail);
    assert.equal(site.boards["bed-2"].lines.length, otherLines);
    await site.runs("bed-1", edited[0].build.id);
    assert.equal(await settingOf("bed-1"), 44);
    assert.equal(await dial(site.port, "bed-1", updateKeyOf(oldKey, "bed-1")), undefined);
    const secrets = [oldKey.toString("hex"), site.secrets().key.toString("hex"), "hay and straw"];
    for (const folder of [".systole/builds", ".systole/state/gw.json.updates/builds"].map((path) =>
      join(site.folder, path),
    ))
      for (const name of readdirSync(folder))
        for (const secret of secrets) assert.ok(!readFileSync(join(folder, name), "utf8").includes(secret));
  });

  it("take a board that `systole emulate` runs, and keep its flash in a file", async () => {
    site.boards["bed-2"].cutPower();
    const state = join(site.folder, "bed-2.flash");
    const emulate = (...more) => startSystole(["emulate", "bed-2", "--state", state, ...more], { cwd: site.folder });
    const run = emulate("--reading", "soil=0.25");
    const soil = async () => (await site.gateway.desk.status()).devices[1].readings.soil;
    await until("the gateway has its reading", async () => (await soil()) === 0.25);
    await site.gateway.desk.set({ device: "bed-2", setting: "dry", value: 12 });
    assert.match(run.stdout, /newly flashed[^]*second program/);
    await run.kill();
    emulate();
    await until("it is back", async () => (await soil()) === 0.5 && (await settingOf("bed-2")) === 12);
    assert.match((await site.run("emulate", "bed-1", "--state", state)).stderr, /is the flash of "bed-2"/);
    writeFileSync(join(site.folder, "notes.txt"), "mine");
    assert.match((await site.run("emulate", "bed-1", "--state", "notes.txt")).stderr, /not a board's flash/);
  });
});
