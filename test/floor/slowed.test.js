import assert from "node:assert/strict";
import { State } from "../../src/protocol/floor/state.js";
import { floorAt, floorOf, fleetWithFloors, gains, holders } from "./bench.js";

/** A line of five whose wait is longer than the lease, just after a round has begun. */
function slowedFleet() {
  const voters = ["d1", "d2", "d3", "d4", "d5"];
  const fleet = fleetWithFloors({ size: 5, topology: "line", floorsOf: () => [floorOf(voters)] });
  fleet.at("d1").cede("d1");
  fleet.run(3000);
  fleet.delayMs = 100;
  fleet.node("d1").config.costMs = 2900;
  fleet.run(40_000);
  assert.ok(fleet.at("d1").waitMs() > 7000);
  fleet.until("a round begins", () => !fleet.at("d5").round.hasReceipt, 20_000);
  fleet.run(1000);
  return fleet;
}

describe("a floor in a fleet that has slowed down", () => {
  it("is won and kept, though a claim that rides with the replies is a lease old", () => {
    const fleet = slowedFleet();
    floorAt(fleet, "d5").request();
    fleet.until("it holds the floor", () => holders(fleet).length === 1, 35_000);
    assert.ok(!fleet.runUntil(() => holders(fleet).length === 0, 60_000));
  });

  it("goes to the waiter on the ballot, though one with a head start has turned up", () => {
    const fleet = slowedFleet();
    const [first, second] = ["d5", "d4"].map((name) => floorAt(fleet, name));
    first.request();
    fleet.until("it is on the ballot", () => first.polling.ballots.length > 0, 15_000);
    floorAt(fleet, "d4").request();
    second.state[State.OriginMs] -= 600_000;
    fleet.until("somebody gains the floor", () => gains(fleet).length > 0, 35_000);
    assert.equal(gains(fleet)[0].device, "d5");
  });
});

describe("a holder whose rounds renew nothing", () => {
  const names = ["d1", "d2", "d3"];
  for (const voters of [names, names.toReversed(), ["d2", "d1", "d3"]])
    it(`keeps the floor by pleas with any one of the voters ${voters} dead`, () => {
      for (const holder of names)
        for (const dead of names.filter((name) => name !== holder)) {
          const fleet = fleetWithFloors({ size: 3, floorsOf: () => [floorOf(voters)] });
          fleet.at(holder).cede(holder);
          floorAt(fleet, holder).request();
          fleet.run(5000);
          fleet.crash(dead);
          floorAt(fleet, holder).polling.pulseCargo = () => undefined;
          assert.ok(!fleet.runUntil(() => holders(fleet).length === 0, 20_000), `${holder} lost it without ${dead}`);
        }
    });
});
