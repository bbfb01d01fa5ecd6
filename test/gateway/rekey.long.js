import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadSecrets } from "../../src/fleet/secrets.js";
import { fingerprint } from "../../src/host/key.js";
import { moreRounds, together } from "../host/support/members.js";
import { cleanUp, freePort, KEY, startSystole, systole } from "../host/support/processes.js";
import { loopbackBoard } from "../links/support/node-board.js";
import { until } from "../support/until.js";
import { build, vmBoard, WATERED_BED } from "./support/boards.js";
import { ask } from "./support/http.js";
import { BED, bed, gateway, gatewayProcess, site } from "./support/site.js";

const NAMES = Array.from({ length: 14 }, (_, i) => `bed-${i + 1}`);

describe("a systole rekey that is refused", () => {
  after(cleanUp);

  it("leaves secrets.yaml as it was", async () => {
    const farm = site({ gateway: { http: { listen: "127.0.0.1:0" } } });
    const started = await gateway(farm);
    await together([await bed(farm, "bed-1", [started])], 2);
    for (const [{ folder }, args, status, cause] of [
      [farm, ["--without", "bed-l"], 2, /Did you mean "bed-1"/],
      [farm, ["--without", "x".repeat(25)], 2, /1 to 24 bytes/],
      [farm, ["--without", "bed-1"], 1, /is a member now/],
      [farm, ["--without", "gw"], 1, /gw is this gateway/],
      [site({ key: "22".repeat(32) }), [], 1, /does not have the key/],
    ]) {
      const secrets = () => readFileSync(join(folder, "secrets.yaml"), "utf8");
      const before = secrets();
      const run = await systole(["rekey", "--gateway", started.url, ...args], { cwd: folder });
      assert.match(run.stderr, cause);
      assert.deepEqual([run.status, secrets()], [status, before]);
    }
  });

  it("is the second of two at once, and the first one's staged key stays", async () => {
    const farm = site({ gateway: { http: { listen: "127.0.0.1:0" } } });
    const { url } = await gateway(farm);
    // The fleet file's board is off, so a change cannot end.
    const rekey = () => startSystole(["rekey", "--gateway", url, "--wait", "1m"], { cwd: farm.folder });
    const staged = () => loadSecrets({ file: join(farm.folder, "fleet.yaml") }).nextKey;
    const runs = [rekey(), rekey()];
    const second = await until("one is refused", () => runs.find(({ stderr }) => /Another key change/.test(stderr)));
    const first = runs.find((run) => run !== second);
    await until("the other goes on", () => first.stdout.includes("have the new key"));
    const key = staged();
    await first.kill();
    const third = rekey();
    await until("a killed run blocks nobody", () => third.stdout.includes("have the new key"));
    assert.deepEqual(staged(), key);
  });
});

describe("systole rekey on 16 devices: a gateway, 14 hosts and a tethered VM", () => {
  let farm, started, hosts, vm, tetherPort;
  const secrets = () => loadSecrets({ file: join(farm.folder, "fleet.yaml") });
  const rekey = async (...args) => {
    const { status, stdout, stderr } = await systole(["rekey", "--json", ...args], { cwd: farm.folder });
    return { status, stderr, ...JSON.parse(stdout || "{}") };
  };
  /** A host has the first key, as a board was flashed with it. Later ones are in its state file. */
  const boot = (name) => bed(farm, name, [started], { stateFile: join(farm.folder, `${name}.json`) });

  async function assertAllUse(key) {
    await until("each says so", async () => {
      const { devices } = (await ask(started, "status")).body;
      return devices.filter(({ present, health }) => present && health?.key === fingerprint(key)).length === 16;
    });
  }

  before(async () => {
    tetherPort = await freePort();
    const [address, http] = [`127.0.0.1:${tetherPort}`, `127.0.0.1:${await freePort()}`];
    const devices = { ...Object.fromEntries(NAMES.map((name) => [name, BED])), vm: WATERED_BED };
    const parts = { listen: address, tether: address, http: { listen: http } };
    farm = site({ intervalMs: 1000, gateways: [address], devices, gateway: parts });
    const image = await build(farm, "vm");
    started = await gatewayProcess(farm);
    vm = vmBoard(image);
    hosts = await Promise.all(NAMES.map(boot));
    await together(hosts, 16);
    await moreRounds(hosts[0], 2);
  });
  after(cleanUp);

  it("misses no pulse, and afterwards the old key opens nothing", async () => {
    const since = hosts.map(({ rounds }) => rounds.length);
    const { status, stderr, devices } = await rekey();
    assert.equal(status, 0, stderr);
    assert.deepEqual(
      devices.map(({ stage }) => stage),
      Array(16).fill("retired"),
    );
    await moreRounds(hosts[0], 3);
    for (const rounds of hosts.map((host, i) => host.rounds.slice(since[i])))
      for (const [i, round] of rounds.entries())
        assert.deepEqual([round.number, round.heard().length], [rounds[0].number + i, 16]);
    const { key, nextKey } = secrets();
    assert.deepEqual([key.toString("hex") === KEY, nextKey], [false, undefined]);
    await assertAllUse(key);

    const outsider = await bed(farm, "outsider", [started, ...hosts]);
    const tethered = loopbackBoard(tetherPort, "outsider-2", { keys: [Buffer.from(KEY, "hex")] });
    await moreRounds(outsider, 3);
    assert.ok(outsider.rounds.every(({ alone }) => alone));
    assert.match(tethered.client.failure, /another key/);
    await outsider.close();
    assert.ok(![started.stdout, started.stderr].join().includes(key.toString("hex")));
  });

  it("keeps the old key while a board is off, says which, and finishes when it is back", async () => {
    const before = secrets().key;
    vm.cutPower();
    const first = await rekey("--wait", "3s");
    assert.equal(first.status, 1);
    assert.deepEqual(
      first.devices.filter(({ stage }) => stage !== "staged").map(({ name }) => name),
      ["vm"],
    );
    const { key, nextKey } = secrets();
    assert.deepEqual(key, before);
    vm.powerOn();
    assert.equal((await rekey()).status, 0);
    assert.deepEqual(secrets().key, nextKey);
    await assertAllUse(nextKey);
  });

  it("survives a power cut of the desk, the gateway and boards, after each of the three steps", async () => {
    // The gateway's own stored keys show how far the change has come, and change once at each step.
    const storedKeys = () => JSON.parse(readFileSync(join(farm.folder, ".systole/state/gw.json"))).records.keys;
    let nextKey;
    for (const step of ["stage", "switch", "retire"]) {
      const before = storedKeys();
      const desk = startSystole(["rekey"], { cwd: farm.folder });
      await until(
        `the gateway has taken the step ${step}`,
        () => storedKeys() !== before || desk.child.exitCode === 0,
        90_000,
      );
      await Promise.all([desk.kill("SIGKILL"), started.kill("SIGKILL")]);
      nextKey ??= secrets().nextKey;
      vm.cutPower();
      await Promise.all(hosts.splice(0).map((host) => host.close()));
      started = await gatewayProcess(farm);
      vm.powerOn();
      hosts = await Promise.all(NAMES.map(boot));
      await together(hosts, 16);
      if (!secrets().nextKey) break;
    }
    if (secrets().nextKey) assert.equal((await rekey()).status, 0);
    assert.deepEqual(secrets().key, nextKey);
    await assertAllUse(nextKey);
    assert.deepEqual(vm.panics, []);
  });

  it("leaves out a dead board only when told to, and never a member", async () => {
    assert.match((await rekey("--without", "bed-1")).stderr, /bed-1 is a member now/);
    await hosts.shift().close();
    await together(hosts, 15);
    const { status, without } = await rekey("--without", "bed-1");
    assert.deepEqual([status, without], [0, ["bed-1"]]);
  });
});
