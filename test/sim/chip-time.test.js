import assert from "node:assert/strict";
import { PaceMeter } from "../../sim/report/pace.js";
import { summaryOf } from "../../sim/report/summary.js";
import { simulate } from "../../sim/simulate.js";
import { Simulation } from "../../sim/simulation.js";
import { startProfile } from "../../sim/vm/profile.js";
import { deviceSpecs, World } from "../../sim/world/world.js";
import { COMPILE_MS, eventsOf, scenarioOf } from "./support.js";

/** Runs two made-up programs. `d1` does `work` at 1 s, and `d2` takes `receiveMs` over each datagram. */
async function runWorkers(document, work, receiveMs = 0) {
  const scenario = scenarioOf({ duration: "10s", devices: 2, cpu: 1, ...document });
  const [events, received] = [[], []];
  const boot = (board) => {
    let workMs = 0;
    let dueAtMs = board.spec.name === "d1" ? 1000 : Infinity;
    const tools = {
      board,
      compute: (ms) => (workMs += ms),
      send: (bytes = 1) => board.send(board.spec.neighbours[0], Buffer.alloc(bytes)),
    };
    return {
      step: () => (board.clockMs() < dueAtMs ? dueAtMs : (dueAtMs = work(tools) ?? Infinity)),
      receive: () => (received.push(world.timeline.nowMs), (workMs += receiveMs)),
      workMs: () => workMs,
      stop() {},
    };
  };
  const world = new World(
    scenario,
    deviceSpecs(scenario),
    { boot },
    { event: (one) => events.push(one), overhear() {} },
  );
  await world.timeline.runUntil(scenario.durationMs, Infinity);
  return { received, only: (kind) => events.filter(({ event }) => event === kind) };
}

const near = (actual, expected) => assert.ok(Math.abs(actual - expected) < 0.01, `${actual} is not ${expected}`);

describe("a board that is charged for its work", () => {
  it("sees its clock move, switches when it gets there, and sends when all is done", async () => {
    const clocks = [];
    const { only } = await runWorkers({ cpu: 1.5 }, ({ board, compute, send }) => {
      clocks.push(board.clockMs());
      send();
      compute(20);
      board.setRelay("pump", true);
      clocks.push(board.clockMs());
      compute(10);
    });
    near(clocks[1] - clocks[0], 30);
    near(only("output")[0].t, clocks[0] + 30);
    near(only("datagram")[0].t, clocks[0] + 45);
    assert.deepEqual(
      only("load").map(({ share }) => share),
      [0.0045, 0],
    );
  });

  it("notices its timers only every 10 ms", async () => {
    const clocks = [];
    await runWorkers({}, ({ board }) => (clocks.push(board.clockMs()) < 4 ? board.clockMs() + 1 : undefined));
    assert.ok(clocks[0] >= 1000 && clocks[0] < 1010);
    clocks.forEach((ms, i) => near(ms, clocks[0] + 10 * i));
  });

  it("takes one datagram at a time, and loses those that do not fit 8 KB", async () => {
    const { received } = await runWorkers({}, ({ send }) => void Array.from({ length: 20 }, () => send(1016)), 50);
    assert.equal(received.length, 1 + 8);
    received.forEach((ms, i) => near(ms, received[0] + 50 * i));
  });

  it("neither stores nor sends what a power cut interrupts", async () => {
    const { only } = await runWorkers({ events: [{ at: "1100ms", crash: "d1" }] }, ({ board, compute, send }) => {
      compute(50);
      board.save("early", Buffer.alloc(1));
      send();
      compute(100);
      board.save("late", Buffer.alloc(2));
    });
    assert.deepEqual([only("flash").map(({ bytes }) => bytes), only("datagram")], [[1], []]);
  });

  it("is instant, and has no load, unless a scenario of listed devices asks", async () => {
    const { only } = await runWorkers({ cpu: undefined }, ({ compute, send }) => void (compute(500), send()));
    assert.deepEqual([only("datagram")[0].t, only("load")], [1000, []]);
  });
});

describe("chip time on the engines", function () {
  this.timeout(COMPILE_MS);
  const fleet = { duration: "30s", devices: 4 };
  const loadOf = async (engine, cpu) => {
    const loads = await eventsOf({ ...fleet, cpu }, engine, "load");
    return loads.filter(({ t }) => t === 30_000).reduce((sum, { share }) => sum + share, 0);
  };

  it("doubles with cpu, and is about the same on node as on vm", async () => {
    const [once, twice, onNode] = [await loadOf("vm", 1), await loadOf("vm", 2), await loadOf("node", 1)];
    assert.ok(twice / once > 1.8 && twice / once < 2.2, `${once} and ${twice}`);
    assert.ok(onNode / once > 0.6 && onNode / once < 1.6, `${onNode} on node, ${once} on vm: refit the prices`);
  });

  it("counts every step of the firmware, and none of the few that the simulator's hooks take", async () => {
    const simulation = await Simulation.start(scenarioOf({ ...fleet, cpu: 1 }), { engine: "vm" });
    await simulation.advance(10_000, Infinity);
    const { vm, flashed } = simulation.world.boards[0].program;
    const before = vm.meter.read().steps;
    const profile = startProfile(vm.heap, flashed.debug);
    await simulation.advance(20_000, Infinity);
    const stepsOf = (isHook) => profile().reduce((sum, line) => (line.isHook === isHook ? sum + line.steps : sum), 0);
    assert.equal(vm.meter.read().steps - before, stepsOf(false));
    assert.ok(stepsOf(true) > 0 && stepsOf(true) < 0.05 * stepsOf(false), `${stepsOf(true)} in hooks`);
    simulation.close();
  });

  it("leaves a run the same for the same seed, over every link", async () => {
    for (const link of [undefined, "tether", "w5500"]) {
      const document = { ...fleet, duration: "12s", cpu: 1, link, network: { loss: 0.05, jitter: "5ms" } };
      const run = () => eventsOf(document, "vm", "datagram", "receipt", "load");
      assert.deepEqual(await run(), await run());
    }
  });

  it("is in the summary, with the busiest board and the shortest interval", async () => {
    const events = [{ at: "5s", cede: "d3" }];
    const result = await simulate(scenarioOf({ ...fleet, cpu: 1, events }), { engine: "node" });
    assert.match(summaryOf(result), /Load +d3 is the busiest board: \d+%.*\n +Interval .*shortest interval.* 0\.\d+s/);
  });

  it("gives the shortest interval of the whole fleet, however long it took to form", () => {
    const meter = new PaceMeter();
    meter.observe({ t: 0, device: "d1", event: "load", share: 0.01 });
    for (let round = 0; round < 20; round++) {
      const [members, tookMs] = round < 15 ? [["d1"], 5] : [["d1", "d2"], 700];
      const t = round * 1000;
      meter.observe({ t, device: "d1", event: "pulse", possessor: "d1", round, members, wait: 1000 });
      for (const device of members) meter.observe({ t: t + tookMs, device, event: "receipt", round });
    }
    assert.equal(meter.pace().shortestIntervalMs, 700);
  });
});
