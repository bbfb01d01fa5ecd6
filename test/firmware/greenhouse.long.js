import assert from "node:assert/strict";
import { loadScenario } from "../../sim/scenario/load.js";
import { simulate } from "../../sim/simulate.js";
import { packagePath } from "../../src/base/package-root.js";

describe("the vm engine", () => {
  it("runs the greenhouse: one pump at a time, before and after the possessor dies", async () => {
    const events = [];
    const options = { engine: "vm", durationMs: 60_000, onEvent: (event) => events.push(event) };
    const { violations } = await simulate(loadScenario(packagePath("sim/scenarios/greenhouse.yaml")), options);
    assert.deepEqual(violations, []);
    const only = (kind) => events.filter(({ event }) => event === kind);
    const running = new Set();
    for (const { device, on } of only("output")) {
      running[on ? "add" : "delete"](device);
      assert.ok(running.size <= 1);
    }
    const watered = new Set(only("output").map(({ device }) => device));
    assert.deepEqual([...watered].sort(), ["bed-2", "bed-4", "bed-5"]);
    assert.ok(only("output").some(({ t, on }) => on && t > 20_000));
    const dead = only("down")[0].device;
    assert.ok(only("pulse").some(({ t, possessor }) => t > 15_000 && t < 20_000 && possessor !== dead));
    const { heard, readings } = only("view").at(-1);
    assert.equal(heard.length, 8);
    assert.equal(Math.round(readings.tank.level), 80);
    assert.equal(readings.weather["outside.pressure"], 1013);
  });
});
