import assert from "node:assert/strict";
import { hostCapacity } from "../../src/protocol/base/limits.js";
import { BenchFleet } from "../support/bench-fleet.js";
import { fleetWithFloors, floorAt, floorOf, holders } from "./bench.js";

const THREE = ["d1", "d2", "d3"];

describe("named floors", () => {
  it("are held apart, each by its own voters", () => {
    const floors = [floorOf(THREE), floorOf(["d3", "d4", "d5"], { name: "power é" })];
    const fleet = fleetWithFloors({ size: 5, floorsOf: () => floors });
    floorAt(fleet, "d1").request();
    floorAt(fleet, "d2", "power é").request();
    fleet.run(3000);
    floorAt(fleet, "d5", "power é").request();
    fleet.run(100);
    assert.deepEqual([holders(fleet), holders(fleet, "power é")], [["d1"], ["d5"]]);
    fleet.crash("d3");
    fleet.crash("d4");
    fleet.run(15000);
    assert.deepEqual([holders(fleet), holders(fleet, "power é")], [["d1"], []]);
  });

  it("work through a possessor and relays that do not have them", () => {
    const ends = ["d1", "d5"];
    const fleet = fleetWithFloors({
      size: 5,
      topology: "line",
      floorsOf: (name) => (ends.includes(name) ? [floorOf(ends)] : []),
    });
    fleet.at("d1").cede("d3");
    fleet.run(3000);
    floorAt(fleet, "d1").request();
    fleet.run(20000);
    assert.deepEqual([fleet.possessors(), holders(fleet)], [["d3"], ["d1"]]);
    floorAt(fleet, "d5").request();
    fleet.run(20000);
    assert.deepEqual(holders(fleet), ["d5"]);
  });

  it("tell every member who holds them, and whether there is a majority", () => {
    const fleet = fleetWithFloors({ size: 4, floorsOf: () => [floorOf(THREE)] });
    const known = (read) => fleet.running().map(({ name }) => read(floorAt(fleet, name)));
    assert.deepEqual(
      known((floor) => floor.holder()),
      ["", "", "", ""],
    );
    floorAt(fleet, "d4").request();
    fleet.run(2000);
    assert.deepEqual(
      known((floor) => floor.holder()),
      ["d4", "d4", "d4", "d4"],
    );
    floorAt(fleet, "d4").release();
    fleet.run(1100);
    assert.deepEqual(
      known((floor) => floor.holder()),
      ["", "", "", ""],
    );
    assert.deepEqual(
      known((floor) => floor.hasMajority()),
      [true, true, true, true],
    );
    fleet.partition(["d1", "d4"]);
    fleet.run(6000);
    assert.deepEqual(
      known((floor) => floor.hasMajority()),
      [false, true, true, false],
    );
  });

  it("let the holder's application choose among requesters", () => {
    const fleet = fleetWithFloors({ floorsOf: () => [floorOf(THREE)] });
    floorAt(fleet, "d1").decide = (requester) => requester === "d3";
    floorAt(fleet, "d3").decide = () => false;
    floorAt(fleet, "d1").request();
    fleet.run(3000);
    floorAt(fleet, "d2").request();
    fleet.run(10000);
    assert.ok(fleet.changes.some(({ device, change }) => device === "d2" && change === "denied"));
    floorAt(fleet, "d3").request();
    fleet.run(100);
    assert.deepEqual(holders(fleet), ["d3"]);
  });

  it("add nothing to pulses and replies while nobody wants one, and 5 bytes each to the result while held", () => {
    const fleet = fleetWithFloors({ floorsOf: () => [floorOf(THREE)] });
    const cargoes = () => THREE.map((name) => fleet.at(name).member.floors.replyCargo()?.length);
    floorAt(fleet, "d2").request();
    fleet.run(5000);
    fleet.runUntil(() => fleet.isFormed(), 1000);
    assert.deepEqual(cargoes(), [5, 5, 5]);
    floorAt(fleet, "d2").release();
    fleet.run(3000);
    assert.deepEqual(cargoes(), [undefined, undefined, undefined]);
    assert.equal(fleet.at(fleet.possessors()[0]).member.floors.pulseCargo(), undefined);
  });

  it("are refused past ten in use at once, with no harm to those that are held", () => {
    const floors = Array.from({ length: 12 }, (_, i) => floorOf(THREE, { name: `f${i}` }));
    const fleet = fleetWithFloors({ floorsOf: () => floors, configure: () => ({ capacity: hostCapacity() }) });
    for (const { name } of floors) {
      floorAt(fleet, "d2", name).request();
      fleet.run(2000);
    }
    fleet.run(10000);
    assert.deepEqual(
      floors.map(({ name }) => holders(fleet, name).length),
      [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0],
    );
    assert.ok(fleet.eventsOf("drop").some(({ reason }) => reason === "floors-full"));
  });

  for (const [what, floors, error] of [
    ["no voter", [floorOf([])], /"water" needs 1 to 64 different voters, and a lease/],
    ["a voter listed twice", [floorOf(["d1", "d2", "d1"])], /"water" needs 1 to 64 different voters, and a lease/],
    ["no lease", [floorOf(THREE, { leaseMs: NaN })], /"water" needs 1 to 64 different voters, and a lease/],
    ["no name", [floorOf(THREE, { name: "" })], /floor name "" has 0 bytes/],
    ["one name for two", [floorOf(THREE), floorOf(THREE)], /"water" is there twice/],
    [
      "one too many",
      [..."abcde"].map((name) => floorOf(THREE, { name })),
      /"e" .* one more than this device has room for/,
    ],
  ])
    it(`are refused at set-up with ${what}`, () => {
      assert.throws(() => new BenchFleet({ size: 1, configure: () => ({ floors }) }), error);
    });
});
