import assert from "node:assert/strict";
import { Recent } from "../../src/protocol/following/recent.js";
import { BenchFleet } from "../support/bench-fleet.js";

function set(fleet, name, sensor, value) {
  fleet.at(name);
  fleet.node(name).device.setReading(sensor, value);
}

describe("a whole count", () => {
  const COUNTS = [16777216, 16777217, 33554435, 2147483649, 4294967167, 4294967295, 4294967296];

  it("arrives exactly up to 2^32, across hops and under loss", () => {
    const sensors = COUNTS.map((_, i) => ({ name: `meter${i}`, staleMs: Infinity }));
    const fleet = new BenchFleet({ size: 6, topology: "ring", configure: () => ({ sensors }) }).form();
    for (const { name } of fleet.nodes) COUNTS.forEach((count, i) => set(fleet, name, i, count));
    fleet.run(1000);
    fleet.loss = 0.3;
    let checked = 0;
    for (const node of fleet.nodes)
      node.onView = ({ round, roster }) => {
        for (const name of roster.namesOf(round.heard)) {
          assert.deepEqual(
            sensors.map((sensor) => round.reading(name, sensor.name)),
            COUNTS,
          );
          checked++;
        }
      };
    fleet.run(30_000);
    assert.ok(checked > 900);
  });

  it("leaves fractions and negative readings as 32-bit floats", () => {
    const fleet = new BenchFleet({ size: 2 }).form();
    for (const value of [16777217.5, -16777217, 21.3, 2 ** 33 + 1]) {
      set(fleet, "d1", 0, value);
      fleet.run(1000);
      assert.equal(fleet.at("d2").round.reading("d1", "temperature"), Math.fround(value));
    }
  });
});

describe("a recent reading", () => {
  /** d3 is read in each of its views, until it falls silent. It gives what d1 has for it in each later view. */
  function afterSilence(staleMs, { lastValue = 5, meanwhile = () => {} } = {}) {
    const sensors = [{ name: "level", staleMs }];
    const fleet = new BenchFleet({ size: 4, configure: () => ({ sensors }) }).form();
    fleet.at("d1").cede("d1");
    const recent = new Recent(fleet.at("d1").member);
    let value = 4;
    fleet.node("d3").onView = () => fleet.node("d3").device.setReading(0, value);
    fleet.run(3000);
    value = lastValue;
    fleet.run(2000);
    fleet.crash("d3");
    meanwhile(fleet);
    const seen = [];
    fleet.node("d1").onView = ({ roster, round }) => {
      assert.ok(Number.isNaN(round.reading("d3", "level")));
      const slot = roster.slotNamed("d3");
      seen.push(recent.value(slot, roster.sensorNamed(slot, "level")));
    };
    fleet.runUntil(() => seen.length === 9, 12_000);
    return seen;
  }
  const standsFor = (rounds, value = 5) => Array.from({ length: 9 }, (_, i) => (i < rounds ? value : NaN));

  it("outlasts one lost reply of a sensor that is read each interval", () =>
    assert.deepEqual(afterSilence(2000), standsFor(1)));
  it("stands until it is stale", () => assert.deepEqual(afterSilence(5500), standsFor(4)));
  it("stands for 7 intervals at most", () => assert.deepEqual(afterSilence(60_000), standsFor(7)));
  it("ends at once with a fault", () => assert.deepEqual(afterSilence(60_000, { lastValue: NaN }), standsFor(0)));

  it("keeps an exact count, and outlasts a change of roster", () => {
    const meanwhile = (fleet) => fleet.at("d1").remove("d2");
    assert.deepEqual(afterSilence(5500, { lastValue: 16777217, meanwhile }), standsFor(4, 16777217));
  });
});
