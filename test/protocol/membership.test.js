import assert from "node:assert/strict";
import { hostPrimitives } from "../../src/host/cryptography.js";
import { idOf } from "../../src/protocol/base/context.js";
import { BenchFleet } from "../support/bench-fleet.js";

const reasons = (fleet, device) => new Set(fleet.eventsOf("drop", { device }).map((e) => e.reason));
const other = (fleet, ...not) =>
  fleet.running().find(({ name }) => !fleet.possessors().includes(name) && !not.includes(name)).name;
const sensors = (count) => Array.from({ length: count }, (_, i) => ({ name: `sensor-${i}`, staleMs: Infinity }));

describe("membership", () => {
  it("tells an asserter that is cut off that its assertion expired, within two intervals", () => {
    const fleet = new BenchFleet().form();
    const asserter = other(fleet);
    fleet.partition([asserter]);
    const since = fleet.nowMs;
    fleet.at(asserter).add("stranger");
    fleet.run(2000);
    const [verdict] = fleet.eventsOf("verdict");
    assert.equal(verdict.outcome, "expired");
    assert.ok(verdict.t - since >= 1000);
  });

  it("carries an assertion over many lossy hops", () => {
    const fleet = new BenchFleet({ size: 12, topology: "line", loss: 0.25 }).form();
    fleet.at("d1").remove("stranger");
    fleet.at("d12").remove("another");
    fleet.run(2000);
    assert.deepEqual(
      fleet.eventsOf("verdict").map((e) => e.outcome),
      ["accepted", "accepted"],
    );
  });

  it("makes a possessor that accepts its own removal cede, with no pulse missed", () => {
    const fleet = new BenchFleet({ size: 4 }).form();
    const [possessor] = fleet.possessors();
    const since = fleet.nowMs;
    fleet.at(other(fleet)).remove(possessor);
    fleet.run(5000);
    const pulses = fleet.eventsOf("pulse", { since });
    assert.equal(pulses.length, 15);
    assert.ok(pulses.every((e) => !e.members.includes(possessor)));
  });

  it("hands an accepted add to the heir", () => {
    const fleet = new BenchFleet().form();
    const possessor = fleet.at(fleet.possessors()[0]);
    possessor.add("stranger");
    possessor.cede(other(fleet));
    const since = fleet.nowMs;
    fleet.run(1000);
    assert.ok(fleet.eventsOf("pulse", { since })[0].members.includes("stranger"));
  });

  it("refuses a state that the heir would not get", () => {
    const fleet = new BenchFleet().form();
    const [possessor] = fleet.possessors();
    fleet.at(possessor).cede(other(fleet));
    fleet.run(1);
    assert.equal(fleet.at(possessor).setState("late"), false);
  });

  it("keeps pulsing when the heir is dead", () => {
    const fleet = new BenchFleet().form();
    const [possessor] = fleet.possessors();
    const heir = other(fleet);
    fleet.crash(heir);
    const since = fleet.nowMs;
    fleet.at(possessor).cede(heir);
    fleet.run(5000);
    assert.equal(fleet.eventsOf("pulse", { since, device: possessor }).length, 5);
  });

  it("lets a possessor leave just as it gives up a dead heir", () => {
    const fleet = new BenchFleet({ size: 4 }).form();
    const [possessor] = fleet.possessors();
    const heir = other(fleet);
    const { round } = fleet.at(possessor);
    const lastRound = round.number + 2;
    fleet.crash(heir);
    fleet.at(possessor).cede(heir);
    fleet.runUntil(() => round.number === lastRound, 3000);
    fleet.at(possessor).leave();
    fleet.run(10_000);
    assert.ok(!fleet.at(possessor).isMember());
    fleet.at(possessor).join();
    assert.ok(fleet.runUntil(() => fleet.isFormed(), 10_000));
  });

  it("keeps the state when the possessor reboots before anyone has missed it", () => {
    const fleet = new BenchFleet({ size: 4 }).form();
    const [possessor] = fleet.possessors();
    fleet.at(possessor).setState("night");
    fleet.run(1000);
    fleet.reboot(possessor);
    fleet.run(8000);
    assert.ok(fleet.isFormed());
    assert.equal(fleet.at(possessor).round.state(), "night");
  });

  it("takes back a dropped member at the fleet's pace, however long its own interval", () => {
    const configure = (name) => (name === "d3" ? { intervalMs: 3_600_000, off: true } : {});
    const fleet = new BenchFleet({ configure }).form();
    fleet.start("d3");
    fleet.form().partition(["d3"]);
    fleet.run(12_000);
    fleet.heal();
    assert.ok(fleet.runUntil(() => fleet.isFormed(), 10_000));
  });

  it("keeps the larger side's possessor and state after a split, and the smaller side's removals", () => {
    const fleet = new BenchFleet({ size: 6, configure: (name) => ({ off: name === "d6" }) }).form();
    fleet.partition(["d1", "d2"]);
    fleet.run(12_000);
    const [small, large] = fleet.possessors();
    fleet.at(small).setState("small");
    fleet.at(large).setState("large");
    fleet.at("d1").remove("d6");
    fleet.run(2000);
    fleet.start("d6");
    fleet.run(3000);
    fleet.heal();
    fleet.run(8000);
    assert.ok(fleet.isFormed(["d1", "d2", "d3", "d4", "d5"]));
    assert.deepEqual([fleet.possessors(), fleet.at("d1").round.state()], [[large], "large"]);
    assert.ok(fleet.at("d6").isRemoved());
  });

  for (const [earlier, later, isRemoved] of [
    [["remove", "add"], "remove", true],
    [["remove"], "add", false],
  ])
    it(`lets one side's ${later} outweigh the other side's earlier ${earlier.join(" and ")}`, () => {
      const fleet = new BenchFleet({ size: 4 }).form();
      fleet.partition(["d1", "d2"]);
      fleet.run(5000);
      for (const verb of earlier) fleet.at("d1")[verb]("stranger");
      fleet.run(6000);
      fleet.at("d3")[later]("stranger");
      fleet.run(1000);
      fleet.heal();
      fleet.run(8000);
      for (const { subscription } of fleet.nodes)
        assert.equal(subscription.removals.isRemoved(idOf(hostPrimitives, "stranger")), isRemoved);
    });

  it("does not revive a removal that was lifted while a member was off", () => {
    const fleet = new BenchFleet({ size: 4 }).form();
    fleet.at("d1").remove("d4");
    fleet.run(2000);
    fleet.crash("d3");
    fleet.run(4000);
    fleet.at("d1").add("d4");
    fleet.run(2000);
    fleet.start("d3");
    fleet.run(8000);
    assert.ok(fleet.isFormed());
  });

  it("keeps a removal through a power cut of the whole fleet", () => {
    const fleet = new BenchFleet().form();
    fleet.at("d1").remove("d3");
    fleet.run(2000);
    for (const name of ["d1", "d2", "d3"]) fleet.reboot(name, { erase: name === "d3" });
    fleet.run(8000);
    assert.ok(fleet.isFormed(["d1", "d2"]) && fleet.at("d3").isRemoved());
  });

  it("lets a member that left come back by its own wish, by an add, or by a reboot", () => {
    const fleet = new BenchFleet().form();
    for (const comeBack of [() => fleet.at("d3").join(), () => fleet.at("d1").add("d3"), () => fleet.reboot("d3")]) {
      fleet.at("d3").leave();
      fleet.run(10_000);
      assert.ok(fleet.isFormed(["d1", "d2"]) && !fleet.at("d3").isMember());
      comeBack();
      fleet.run(3000);
      assert.ok(fleet.isFormed());
    }
  });

  it("lets in an invited device that was added long before the one that leads to it", () => {
    const fleet = new BenchFleet({ topology: "line", configure: (name) => ({ invited: name !== "d1" }) });
    for (const name of ["d3", "d2"]) {
      fleet.run(15_000);
      fleet.at("d1").add(name);
    }
    assert.ok(fleet.runUntil(() => fleet.isFormed(), 10_000));
  });

  it("reunites two neighbours that left together and come back one by one", () => {
    const fleet = new BenchFleet({ topology: "line" }).form();
    fleet.at("d1").cede("d1");
    fleet.run(3000);
    for (const name of ["d2", "d3"]) fleet.at(name).leave();
    for (const name of ["d2", "d3"]) {
      fleet.run(10_000);
      fleet.at(name).join();
    }
    assert.ok(fleet.runUntil(() => fleet.isFormed(), 10_000));
  });

  it("asks the policy about a joiner, which still gets rounds of its own if refused", () => {
    const fleet = new BenchFleet({ configure: (name) => ({ off: name === "d3" }) }).form();
    fleet.at(fleet.possessors()[0]).policy = (assertion, subject) => assertion !== "join" || subject !== "d3";
    fleet.start("d3");
    fleet.run(10_000);
    assert.ok(fleet.isFormed(["d1", "d2"]) && fleet.isFormed(["d3"]));
    assert.ok(reasons(fleet, "d3").has("policy"));
  });

  it("shares a re-flashed member's new sensors, and never one's value as another's", () => {
    const fleet = new BenchFleet().form();
    const name = other(fleet);
    const watcher = fleet.node(fleet.possessors()[0]);
    const seen = [];
    fleet.node(name).config.sensors = sensors(2);
    fleet.reboot(name);
    watcher.onView = ({ round }) => seen.push(round.reading(name, "temperature"));
    fleet.run(4000);
    assert.ok(seen.every(Number.isNaN));
    assert.equal(watcher.subscription.round.reading(name, "sensor-1"), fleet.node(name).index + 1 / 8);
  });

  it("shares a board's interests, sends and assertions between its two subscriptions", () => {
    const subscriptions = ["air", "soil"].map((name) => ({ name, intervalMs: 1000 }));
    const fleet = new BenchFleet({ size: 2, configure: () => ({ subscriptions }) });
    fleet.run(8000);
    const air = fleet.at("d1");
    const both = fleet.node("d1").device.subscriptions;
    const nobody = { instance: 1, type: "nobody", device: "*" };
    for (let i = 0; i < 8; i++) both[i % 2].groups.listen(`type${i}`, () => true);
    assert.throws(() => air.groups.listen("more", () => true), /8 is the limit/);
    for (let i = 0; i < 4; i++) both[i % 2].groups.send(nobody, "");
    assert.throws(() => air.groups.send(nobody, ""), /4 reliable sends/);
    for (let i = 0; i < 16; i++) assert.ok(both[i % 2].add(`new${i}`));
    assert.equal(air.add("more"), false);
  });

  it("keeps two subscriptions of one device apart", () => {
    const of = { d1: ["air"], d2: ["air", "soil"], d3: ["soil", "air"], d4: ["soil"] };
    const fleet = new BenchFleet({
      size: 4,
      configure: (name) => ({
        subscriptions: of[name].map((name) => ({ name, intervalMs: name === "air" ? 1000 : 500 })),
      }),
    });
    fleet.run(8000);
    fleet.at("d1").remove("d2");
    fleet.run(3000);
    const rosterOf = (name) =>
      fleet
        .eventsOf("pulse")
        .findLast((e) => e.subscription === name)
        .members.toSorted();
    assert.deepEqual(
      [rosterOf("air"), rosterOf("soil")],
      [
        ["d1", "d3"],
        ["d2", "d3", "d4"],
      ],
    );
  });

  describe("at its limits", () => {
    it("refuses a 65th member and harms none of the 64, whose names and readings fill several pages", () => {
      const fleet = new BenchFleet({
        size: 65,
        topology: "grid",
        configure: (name) => ({
          name: name.padEnd(24, "x"),
          sensors: sensors(name === "d65" ? 0 : 3 + 2 * (name.slice(1) % 2)),
          off: name === "d65",
        }),
      }).form();
      const members = fleet.running().map((node) => node.name);
      fleet.start("d65");
      fleet.tap = true;
      fleet.run(6000);
      assert.ok(fleet.runUntil(() => fleet.isFormed(members), 1000));
      assert.ok(reasons(fleet, "d65").has("roster-full"));
      assert.equal(fleet.at("d1").round.reading("d64".padEnd(24, "x"), "sensor-2"), 63.25);
      assert.ok(fleet.datagrams.every(({ datagram }) => datagram.length <= 1200));
    });

    it("refuses the member that would bring the 257th reading", () => {
      const fleet = new BenchFleet({
        size: 33,
        topology: "grid",
        configure: (name) => ({ sensors: sensors(8), off: name === "d33" }),
      }).form();
      fleet.start("d33");
      fleet.run(3000);
      assert.ok(reasons(fleet, "d33").has("readings-full"));
      assert.equal(fleet.at("d1").roster.members.count(), 32);
    });

    it("refuses a 17th assertion at once, and a 65th removal with a reason", () => {
      const fleet = new BenchFleet().form();
      for (let batch = 0; batch < 4; batch++) {
        const taken = Array.from({ length: 17 }, (_, i) => fleet.at("d1").remove(`gone-${batch}-${i}`));
        assert.deepEqual(taken, [...Array(16).fill(true), false]);
        fleet.run(2100);
      }
      fleet.at("d1").remove("one-more");
      fleet.run(100);
      const verdicts = fleet.eventsOf("verdict");
      assert.equal(verdicts.filter((e) => e.outcome === "accepted").length, 64);
      assert.equal(verdicts.at(-1).reason, "removals-full");
      fleet.at("d1").add("gone-0-0");
      fleet.at("d1").remove("one-more");
      fleet.run(2000);
      assert.equal(fleet.eventsOf("verdict").at(-1).outcome, "accepted");
      assert.equal(new Set(fleet.nodes.map((node) => node.subscription.removals.digest)).size, 1);
    });

    it("names what is too long", () => {
      const fleet = new BenchFleet({ size: 1 }).form();
      assert.throws(() => fleet.at("d1").add("é".repeat(13)), /has 26 bytes; a name has 1 to 24/);
      assert.throws(() => fleet.at("d1").setState("x".repeat(65)), /65 bytes/);
      assert.throws(() => new BenchFleet({ configure: () => ({ sensors: sensors(9) }) }), /9 readings/);
      assert.throws(() => new BenchFleet({ configure: () => ({ intervalMs: 99 }) }), /100 ms to 1 hour/);
    });
  });
});
