import assert from "node:assert/strict";
import { PASSES_MAX } from "../../src/protocol/floor/rules.js";
import { RuledOutput } from "../../src/protocol/floor/ruled-output.js";
import { releasedProtocol } from "../support/release.js";
import { fleetWithFloors, floorAt, floorOf, gains, holders } from "./bench.js";

const VOTERS = ["d1", "d2", "d3"];

/** Each device has a pump with `rulesOf(name)`, which it wants in every round while it is in `fleet.wishing`. */
function fleetWithPumps(floor, rulesOf = () => ({}), options = {}) {
  const [wishing, running, starts] = [new Set(), new Set(), []];
  const peak = { on: 0 };
  const onBoot = (node) => {
    const onSwitch = (on) => {
      running[on ? "add" : "delete"](node.name);
      if (on) starts.push(node.name);
      peak.on = Math.max(peak.on, running.size);
    };
    const pump = new RuledOutput(
      node.subscription,
      { name: "pump", floor: "water", ...rulesOf(node.name) },
      onSwitch,
      [],
    );
    node.device.attach(pump);
    node.onView = () => pump.want(wishing.has(node.name));
  };
  const fleet = fleetWithFloors({ size: 6, floorsOf: () => [{ ...floorOf(VOTERS), ...floor }], onBoot, ...options });
  const wish = (...names) => names.forEach((name) => wishing.add(name));
  return Object.assign(fleet, { wishing, wish, on: running, starts, peak, names: fleet.nodes.map(({ name }) => name) });
}

describe("a floor of several holders", () => {
  for (const count of [2, 3, 4])
    it(`runs ${count} of six pumps at once and no more, and gives each its turns`, () => {
      const fleet = fleetWithPumps({ holders: count }, () => ({ maxOnMs: 6000, restMs: 1000 }));
      fleet.wish(...fleet.names);
      fleet.run(90_000);
      const turns = fleet.names.map((name) => fleet.starts.filter((one) => one === name).length);
      assert.equal(fleet.peak.on, count);
      assert.ok(Math.min(...turns) >= 3 && Math.max(...turns) - Math.min(...turns) <= 2, turns.join());
    });

  it("gives each holder a place of its own, and tells everyone who they are", () => {
    const fleet = fleetWithPumps({ holders: 3 });
    for (const name of ["d2", "d5"]) floorAt(fleet, name).request();
    fleet.run(10_000);
    assert.deepEqual(holders(fleet), ["d2", "d5"]);
    assert.notEqual(floorAt(fleet, "d2").place(), floorAt(fleet, "d5").place());
    for (const name of fleet.names) assert.deepEqual(floorAt(fleet, name).holders().sort(), ["d2", "d5"]);
  });

  it("gives a dead holder's place to a waiter, and leaves the other holder alone", () => {
    const fleet = fleetWithPumps({ holders: 2 });
    fleet.wish("d4", "d5");
    fleet.run(10_000);
    fleet.wish("d6");
    fleet.run(10_000);
    const [place, fence] = [floorAt(fleet, "d4").place(), floorAt(fleet, "d4").fence()];
    fleet.crash("d4");
    fleet.on.delete("d4");
    fleet.until("the waiter runs", () => fleet.on.has("d6"), 20_000);
    assert.deepEqual([fleet.starts.length, [...fleet.on]], [3, ["d5", "d6"]]);
    assert.ok(floorAt(fleet, "d6").place() === place && floorAt(fleet, "d6").fence() > fence);
  });

  it("has no holder on the side of a split that lacks the voters", () => {
    const fleet = fleetWithPumps({ holders: 2 });
    fleet.wish("d3", "d4");
    fleet.run(10_000);
    fleet.wish(...fleet.names);
    fleet.partition(["d3", "d4", "d5", "d6"]);
    fleet.run(30_000);
    assert.deepEqual([[...fleet.on].sort(), fleet.peak.on], [["d1", "d2"], 2]);
  });

  it("counts no vote of a voter that has another number of holders", () => {
    const floorsOf = (name) => [{ ...floorOf(VOTERS), holders: name === "d1" ? 3 : 2 }];
    const fleet = fleetWithFloors({ floorsOf });
    floorAt(fleet, "d1").request();
    fleet.run(20_000);
    assert.deepEqual(gains(fleet), []);
    assert.ok(fleet.eventsOf("drop").some(({ reason }) => reason === "floor-mismatch"));
  });

  it("is carried by relays and a possessor of the first release", async function () {
    const protocol = await releasedProtocol(this);
    const isOld = (name) => ["d2", "d4"].includes(name);
    const fleet = fleetWithFloors({
      size: 5,
      topology: "line",
      configure: (name) => (isOld(name) ? { protocol } : {}),
      floorsOf: (name) => (isOld(name) ? [] : [{ ...floorOf(["d1", "d3", "d5"]), holders: 2 }]),
    });
    fleet.at("d3").cede("d2");
    for (const name of ["d1", "d5"]) floorAt(fleet, name).request();
    fleet.run(30_000);
    assert.deepEqual([fleet.possessors(), holders(fleet), gains(fleet).length], [["d2"], ["d1", "d5"], 2]);
  });

  it("refuses a number of holders that cannot be", () => {
    for (const count of [0, 1.5, 9]) assert.throws(() => fleetWithPumps({ holders: count }), /needs 1 holder or more/);
  });
});

describe("a priority", () => {
  it("serves the higher first, however late it came, and ends no run", () => {
    const priorities = { d2: 0, d3: 1, d4: 2, d5: 100 };
    const rulesOf = (name) => ({ priority: priorities[name], maxOnMs: name === "d1" ? 30_000 : 4000, restMs: 600_000 });
    const fleet = fleetWithPumps({ ranked: true }, rulesOf);
    for (const name of ["d1", "d2", "d3", "d4", "d5"]) {
      fleet.wish(name);
      fleet.run(6000);
    }
    assert.deepEqual([...fleet.on], ["d1"]);
    fleet.run(40_000);
    assert.deepEqual(fleet.starts, ["d1", "d5", "d4", "d3", "d2"]);
  });

  for (const count of [1, 2])
    it(`starves nobody, though higher ones always wait for ${count === 1 ? "the place" : "both places"}`, () => {
      const rulesOf = (name) => ({ priority: name === "d6" ? 0 : 100, maxOnMs: 5000, restMs: 100 });
      const fleet = fleetWithPumps({ holders: count, ranked: true }, rulesOf);
      fleet.wish(...fleet.names.slice(0, count + 2));
      fleet.run(20_000);
      fleet.wish("d6");
      const before = fleet.starts.length;
      fleet.until("the lowest runs", () => fleet.on.has("d6"), 120_000);
      const passes = fleet.starts.length - before - 1;
      assert.ok(passes >= PASSES_MAX - 1 && passes <= count * (PASSES_MAX + 2), `it was passed ${passes} times`);
    });
});
