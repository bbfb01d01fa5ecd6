import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { gateway, site } from "../gateway/support/site.js";
import { cleanUp } from "./support/processes.js";
import { Clock } from "../../src/host/clock.js";

function machine() {
  const time = { monotonic: 500, wall: 1.7e12, uptime: 90_000 };
  const clock = new Clock({ monotonic: () => time.monotonic, wall: () => time.wall, uptime: () => time.uptime });
  const pass = (ms, ...clocks) => clocks.forEach((name) => (time[name] += ms));
  return { clock, pass };
}

describe("a host's clock", () => {
  it("counts the time that the machine was suspended, once", () => {
    const { clock, pass } = machine();
    const before = clock.nowMs();
    pass(3_600_000, "wall", "uptime");
    pass(10, "monotonic", "wall", "uptime");
    assert.equal(clock.nowMs() - before, 3_600_010);
    pass(-5000, "wall");
    assert.equal(clock.nowMs() - before, 3_600_010);
  });

  it("does not move when someone sets the time", () => {
    const { clock, pass } = machine();
    const before = clock.nowMs();
    for (const stepMs of [86_400_000, -172_800_000]) {
      pass(stepMs, "wall");
      assert.equal(clock.nowMs(), before);
    }
  });
});

describe("a host's trace", () => {
  const wall = Date.now;
  afterEach(() => ((Date.now = wall), cleanUp()));

  it("runs on when the wall clock is set back", async () => {
    const { host } = await gateway(site());
    const timeOf = () => host.stamp({ event: "heartbeat" }).t;
    const before = timeOf();
    Date.now = () => wall() - 3_600_000;
    await setTimeout(50);
    assert.ok(timeOf() - before >= 40 && timeOf() <= wall() + 5);
  });

  it("does not run ahead after a pause in the middle of a stamp", async () => {
    const { host } = await gateway(site());
    Date.now = () => {
      Date.now = wall;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
      return wall();
    };
    host.stamp({ event: "heartbeat" });
    assert.ok(host.stamp({ event: "heartbeat" }).t <= wall() + 5);
  });
});
