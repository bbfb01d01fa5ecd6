import assert from "node:assert/strict";
import { floorAt, floorOf, fleetWithFloors, holders } from "../floor/bench.js";
import { BenchFleet } from "../support/bench-fleet.js";
import { releasedProtocol } from "../support/release.js";

const NAMES = ["d1", "d2", "d3", "d4", "d5", "d6"];

describe("the first release's protocol, in one fleet with today's", () => {
  let protocol;
  before(async function () {
    protocol = await releasedProtocol(this);
  });
  /** Released, new, released and so on. The last is a follower. */
  const mixed = (name) => (name === "d6" ? { role: "follower" } : NAMES.indexOf(name) % 2 === 0 ? { protocol } : {});
  const refusals = (fleet) => fleet.eventsOf("drop").filter(({ reason }) => ["malformed", "version"].includes(reason));

  for (const topology of ["line", "mesh"])
    for (const possessor of ["d1", "d2"])
      it(`shares readings, messages and a floor in a ${topology} under ${possessor === "d1" ? "a released" : "a new"} possessor`, () => {
        const fleet = fleetWithFloors({
          size: 6,
          topology,
          configure: mixed,
          floorsOf: () => [floorOf(NAMES.slice(0, 5))],
        });
        fleet.at("d3").cede(possessor);
        const got = [];
        for (const name of ["d1", "d6"]) fleet.at(name).groups.listen("vent", () => got.push(name));
        fleet.run(4000);
        assert.deepEqual(fleet.possessors(), [possessor]);
        for (const name of NAMES)
          assert.deepEqual(
            NAMES.map((other) => fleet.at(name).round.reading(other, "temperature")),
            [0, 1, 2, 3, 4, 5],
          );
        fleet.at("d4").groups.send({ instance: 0, type: "vent", device: "*" }, "open", { reliability: "all" });
        for (const name of ["d6", "d1", "d2"]) {
          floorAt(fleet, name).request();
          fleet.until(`${name} holds`, () => holders(fleet)[0] === name, 6000);
          fleet.run(10_000);
          assert.deepEqual(holders(fleet), [name]);
        }
        assert.deepEqual([got.sort(), fleet.overlaps, refusals(fleet)], [["d1", "d6"], [], []]);
      });

  it("has each succeed the other", () => {
    const fleet = new BenchFleet({ size: 6, configure: mixed }).form();
    while (fleet.running().length > 2) {
      fleet.crash(fleet.possessors()[0]);
      fleet.run(1000);
      fleet.until("another has taken over", () => fleet.isFormed(), 6000);
    }
  });

  it("gets over a released possessor that leaves and picks a follower as its heir", () => {
    const configure = (name) => (name === "d1" ? { protocol } : name === "d2" ? { role: "follower" } : { off: true });
    const fleet = new BenchFleet({ configure }).form();
    fleet.start("d3");
    fleet.form();
    fleet.at("d1").leave();
    fleet.until("the peer has taken over", () => fleet.isFormed(["d2", "d3"]), 4000);
  });

  it("follows a new possessor that slows down", () => {
    const fleet = new BenchFleet({ size: 5, configure: mixed }).form();
    fleet.at("d2").cede("d2");
    fleet.run(3000);
    const since = fleet.nowMs;
    fleet.node("d2").config.costMs = 200;
    fleet.run(20_000);
    assert.ok(
      fleet.at("d1").waitMs() > 1000 && fleet.eventsOf("pulse", { since }).every((e) => e.members.length === 5),
    );
    assert.deepEqual(refusals(fleet), []);
  });

  it("leaves records that today's opens: removals, and a voter's fences", () => {
    const floorsOf = () => [floorOf(["d1", "d2"])];
    const fleet = fleetWithFloors({ floorsOf, configure: () => ({ protocol }) });
    floorAt(fleet, "d1").request();
    fleet.at("d1").remove("d3");
    fleet.run(5000);
    const fence = floorAt(fleet, "d1").fence();
    for (const node of fleet.nodes) {
      delete node.config.protocol;
      fleet.reboot(node.name);
    }
    floorAt(fleet, "d2").request();
    fleet.until("it holds", () => holders(fleet)[0] === "d2", 20_000);
    assert.ok(fence > 0 && floorAt(fleet, "d2").fence() > fence && fleet.at("d3").isRemoved());
  });
});
