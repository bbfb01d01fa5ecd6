import assert from "node:assert/strict";
import { OperationError } from "../../src/base/errors.js";
import { cleanUp } from "../host/support/processes.js";
import { until } from "../support/until.js";
import { startBroker, subscriber } from "./support/broker.js";
import { BED, bed, gateway, site } from "./support/site.js";

const ROOT = "systole/farm";
const WAITING_MAX = 64;
const NAMES = Array.from({ length: 12 }, (_, i) => `s${i}`);
const settings = Object.fromEntries(NAMES.map((name) => [name, { default: 0, min: 0, max: 1000 }]));

describe("settings that are sent close together", () => {
  let client, desk, board, other;
  const set = (value, device = "bed-1") => desk.set({ device, setting: "s0", value });
  const publish = (name, value) => client.publish(`${ROOT}/device/bed-1/setting/${name}/set`, String(value));

  before(async function () {
    const broker = await startBroker(this);
    client = await subscriber(broker);
    const devices = { "bed-1": { ...BED, settings }, "bed-2": { ...BED, settings } };
    const farm = site({ intervalMs: 300, devices, gateway: { mqtt: { url: broker.url } } });
    const started = await gateway(farm);
    desk = started.desk;
    [board, other] = await Promise.all(Object.keys(devices).map((name) => bed(farm, name, [started], { settings })));
    for (const name of Object.keys(devices))
      await until(`${name} is published`, () => client.get(`${ROOT}/device/${name}/setting/s0`)?.value === 0);
  });
  after(cleanUp);

  it("are all stored", async () => {
    await Promise.all(NAMES.map((name) => publish(name, 5)));
    await until("all have ended", () => client.get(`${ROOT}/error`) ?? NAMES.every((one) => board.setting(one) === 5));
    assert.deepEqual(client.all(`${ROOT}/error`), []);
  });

  it("leave the last value, however the device is spelt and whatever is refused in between", async () => {
    const values = [41, 42, 43, 44, 5000, "x", 45, 46, 47, 48, 49, 50];
    const results = await Promise.allSettled(values.map((value, i) => set(value, i % 2 ? "BED-1" : "bed-1")));
    assert.deepEqual(
      results.map(({ value }) => value?.value),
      values.map((value) => (value <= 50 ? value : undefined)),
    );
    assert.equal(board.setting("s0"), 50);
  });

  it("are refused past a limit, which is for each device and frees itself", async () => {
    const taken = Array.from({ length: WAITING_MAX }, (_, i) => set(i + 1));
    const [excess, elsewhere] = await Promise.allSettled([set(999), set(7, "bed-2")]);
    assert.ok(excess.reason instanceof OperationError);
    assert.match(excess.reason.message, /bed-1 has 64 changes waiting, so this one was not made/);
    assert.deepEqual([elsewhere.status, other.setting("s0")], ["fulfilled", 7]);
    await Promise.all(taken);
    assert.equal(board.setting("s0"), WAITING_MAX);
    assert.equal((await set(100)).value, 100);
  });

  it("all end when the device goes", async () => {
    await board.close();
    const results = await Promise.allSettled(Array.from({ length: 20 }, (_, i) => set(i)));
    assert.match(results.at(-1).reason.message, /bed-1 is not here now, so nothing was changed/);
  });
});
