import assert from "node:assert/strict";
import { hostCapacity } from "../../src/protocol/base/limits.js";
import { floorAt, floorOf, fleetWithFloors, holders } from "../floor/bench.js";
import { BenchFleet } from "../support/bench-fleet.js";

/** The first `gateways` devices are hosts, and the rest followers. */
const roles = (gateways) => (name) =>
  Number(name.slice(1)) <= gateways ? { capacity: hostCapacity() } : { role: "follower" };
const followersOf = (fleet, gateways) => fleet.nodes.slice(gateways).map(({ name }) => name);

describe("a follower", () => {
  it("has rounds and receipts, and shakes hands with no other follower", () => {
    const fleet = new BenchFleet({ size: 6, configure: roles(1) }).form();
    assert.deepEqual(fleet.possessors(), ["d1"]);
    assert.equal(fleet.at("d6").round.reading("d3", "temperature"), 2);
    assert.deepEqual(
      fleet.nodes.map(({ device }) => device.synapses.count),
      [5, 1, 1, 1, 1, 1],
    );
  });

  it("relays nothing, so peers that share only a follower stay apart", () => {
    const fleet = new BenchFleet({
      topology: "line",
      configure: (name) => (name === "d2" ? { role: "follower" } : {}),
    });
    fleet.run(30_000);
    assert.deepEqual(fleet.possessors(), ["d1", "d3"]);
    assert.deepEqual(["d1", "d3"].map((name) => fleet.at(name).roster.members.count()).sort(), [1, 2]);
  });

  it("is refused as an heir, however far away, and passed over when the possessor leaves", () => {
    const configure = (name) => (["d1", "d4"].includes(name) ? { role: "follower" } : {});
    const fleet = new BenchFleet({ size: 4, topology: "line", configure }).form();
    fleet.at("d2").cede("d2");
    fleet.run(3000);
    fleet.at("d2").cede("d4");
    fleet.run(500);
    assert.equal(fleet.eventsOf("verdict").at(-1).outcome, "refused");
    const since = fleet.nowMs;
    fleet.at("d2").leave();
    fleet.run(3000);
    assert.equal(fleet.eventsOf("pulse", { since, device: "d4" }).length, 3, "no pulse was missed");
    assert.deepEqual(fleet.possessors(), ["d3"]);
  });

  it("has a view of its own readings each interval, from three intervals after its last pulse", () => {
    const fleet = new BenchFleet({ configure: roles(1) }).form();
    const lastMs = fleet.eventsOf("pulse", { device: "d3" }).at(-1).t;
    const since = fleet.nowMs;
    fleet.crash("d1");
    fleet.run(lastMs + 6500 - since);
    assert.deepEqual(
      fleet.eventsOf("view", { since, device: "d3" }).map(({ t, heard }) => [t - lastMs, heard]),
      [3000, 4000, 5000, 6000].map((t) => [t, ["d3"]]),
    );
    const { round } = fleet.at("d3");
    assert.deepEqual(
      [round.reading("d3", "temperature"), round.hasReceipt, fleet.at("d3").isAlone()],
      [2, false, true],
    );
    assert.deepEqual([fleet.eventsOf("pulse", { since }), fleet.possessors()], [[], []]);
  });

  it("has such views when it boots with no peer, and joins once there is one", () => {
    const fleet = new BenchFleet({ configure: (name) => ({ ...roles(1)(name), off: name === "d1" }) });
    fleet.run(5500);
    assert.equal(fleet.eventsOf("view", { device: "d2" }).length, 3);
    fleet.start("d1");
    fleet.until("they form", () => fleet.isFormed(), 4000);
  });

  it("takes a floor in turn with nine others, through their gateway's crash", () => {
    const floorsOf = () => [floorOf(["d2", "d3", "d4"])];
    const fleet = fleetWithFloors({ size: 11, floorsOf, configure: roles(1) });
    for (const name of followersOf(fleet, 1)) {
      if (name === "d7") {
        fleet.crash("d1");
        fleet.run(10_000);
        assert.deepEqual(holders(fleet), []);
        fleet.start("d1");
      }
      floorAt(fleet, name).request();
      fleet.until(`${name} holds`, () => holders(fleet)[0] === name, 15_000);
    }
    assert.deepEqual(fleet.overlaps, []);
  });

  it("follows a second gateway when the first dies, and is never alone", () => {
    const fleet = new BenchFleet({ size: 12, configure: roles(2) }).form();
    const since = fleet.nowMs;
    fleet.crash(fleet.possessors()[0]);
    fleet.until("the other succeeds", () => fleet.isFormed(), 3000);
    assert.ok(fleet.eventsOf("view", { since }).every(({ heard }) => heard.length === 11));
  });

  it("stays out when removed, and comes back when added", () => {
    const fleet = new BenchFleet({ configure: roles(1) }).form();
    fleet.at("d2").remove("d3");
    fleet.run(2000);
    fleet.reboot("d3");
    const since = fleet.nowMs;
    fleet.run(8000);
    assert.deepEqual(fleet.eventsOf("view", { since, device: "d3" }), []);
    fleet.at("d2").add("d3");
    fleet.until("it is back", () => fleet.isFormed(), 3000);
  });
});
