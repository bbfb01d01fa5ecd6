// Firmware and a gateway of the first release, with today's, on real sockets.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withRecordsOf } from "../../src/flash/records.js";
import { STORE_BYTES } from "../../src/flash/layout.js";
import { flashImage } from "../../src/toolchain/runtime.js";
import { cleanUp, freePort, start } from "../host/support/processes.js";
import { fromRelease, releaseFolder } from "../support/release.js";
import { until } from "../support/until.js";
import { build, vmBoard, WATERED_BED } from "./support/boards.js";
import { gateway, shows, site } from "./support/site.js";

const PUMPED = { ...WATERED_BED, outputs: { pump: { pin: 26, floor: "water" } } };

describe("a released board and gateway", () => {
  let farm, tether, images, old, fresh, released, started;
  const possessor = () => started.host.subscriptions[0].round.name().split("/")[0];
  const hasReceiptFrom = (count) => {
    const [{ round }] = started.host.subscriptions;
    return round.hasReceipt && round.heard.count() === count;
  };
  const dry = (device, value) => started.desk.set({ device, setting: "dry", value });

  before(async function () {
    tether = `127.0.0.1:${await freePort()}`;
    const floors = { water: { voters: ["old", "new", "gw"] } };
    const devices = { old: PUMPED, new: PUMPED };
    farm = site({ intervalMs: 500, gateways: [tether], hosts: ["gw", "first"], floors, devices });
    images = { new: await build(farm, "new"), reflashed: await build(farm, "old") };
    const [{ loadFleet }, { loadSecrets }, { buildDevice }] = await Promise.all(
      ["fleet", "secrets", "build"].map((name) => fromRelease(this, `src/fleet/${name}.ts`)),
    );
    const fleet = loadFleet(farm.folder);
    images.old = await buildDevice(fleet, fleet.devices[0], loadSecrets(fleet));
    const cli = join(releaseFolder(this), "src/cli/systole.mjs");
    const flags = ["--name", "first", "--listen", tether, "--tether", tether];
    released = start(process.execPath, [cli, "gateway", ...flags], { cwd: farm.folder });
    await until("it listens", () => released.stdout.includes("listens on"));
    started = await gateway(farm, "gw", [{ address: tether }]);
    [old, fresh] = [vmBoard(images.old), vmBoard(images.new)];
    await until("all four are one fleet", () => hasReceiptFrom(4));
  });
  after(cleanUp);

  it("share rounds with new ones, under each of the four as possessor", async () => {
    for (const heir of ["old", "new", "first", "gw"]) {
      await until(`${heir} possesses`, async () => {
        if (possessor() === heir) return true;
        await started.desk.assert("cede", { device: heir }).catch(() => undefined);
      });
      await until("all reply", () => possessor() === heir && hasReceiptFrom(4));
    }
    for (const name of ["old", "new"]) await shows(started, name, ({ readings }) => Math.round(readings.soil) === 50);
  });

  it("are named by the status once the fleet file uses what they hold back", async () => {
    const meter = { board: "esp32_devkit_c", sensors: { water: { driver: "counter", pin: 13 } } };
    const devices = { ...farm.content.devices, meter };
    writeFileSync(join(farm.folder, "fleet.yaml"), JSON.stringify({ ...farm.content, devices }));
    const named = async () =>
      (await started.desk.status()).warnings.flatMap(
        (text) => /^(\S+) .* holds back exact totals/.exec(text)?.[1] ?? [],
      );
    await until("they are named", async () => (await named()).length > 0);
    assert.deepEqual(await named(), ["old", "first"]);
  });

  it("take turns at a floor with them", async () => {
    await dry("old", 55);
    await until("the released board pumps", () => old.relays.pump);
    await dry("new", 55);
    old.sensors.soil = 0.6;
    await until("the new board pumps", () => fresh.relays.pump);
    assert.equal(old.relays.pump, false);
  });

  it("leave records that today's firmware and gateway open", async () => {
    await started.desk.assert("remove", { device: "new" });
    const state = join(farm.folder, ".systole/state/first.json");
    await until("it has stored the removal", () => existsSync(state) && /"r/.test(readFileSync(state, "utf8")));
    await until("the roster is without it", () => hasReceiptFrom(3));
    await Promise.all([released.kill(), started.close()]);
    for (const board of [old, fresh]) board.cutPower();

    writeFileSync(
      join(farm.folder, "fleet.yaml"),
      JSON.stringify({ ...farm.content, gateway: { tether, listen: tether } }),
    );
    started = await gateway(farm, "first");
    await shows(started, "new", ({ problem }) => problem?.reason === "removed");
    const { bytecode, settings } = images.reflashed;
    const board = vmBoard({ flash: withRecordsOf(old.flash(), flashImage(bytecode, settings, STORE_BYTES)) });
    const { health } = await shows(started, "old", ({ settings, health }) => settings.dry === 55 && health);
    assert.deepEqual([health.restarts, board.panics, old.panics, fresh.panics], [1, [], [], []]);
  });
});
