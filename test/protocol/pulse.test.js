// One test for each statement of the text that the pulse comes from.
import assert from "node:assert/strict";
import { BenchFleet } from "../support/bench-fleet.js";

/** A formed line, d1 to d5, whose possessor is d1, half-way through a round. */
function line(configure) {
  const fleet = new BenchFleet({ size: 5, topology: "line", configure });
  fleet.run(8000);
  fleet.at("d2").cede("d1");
  fleet.run(4000);
  const { round } = fleet.node("d1").subscription;
  fleet.run(round.startedAtMs + 1500 - fleet.nowMs);
  assert.deepEqual(fleet.possessors(), ["d1"]);
  return fleet;
}

/** The events of the next `rounds` rounds. */
function next(fleet, event, rounds = 1) {
  const since = fleet.nowMs;
  fleet.run(rounds * 1000);
  return fleet.eventsOf(event, { since });
}

const devicesOf = (events) => [...new Set(events.map((e) => e.device))].sort();

describe("the pulse", () => {
  it("has a single possessor, known to every member", () => {
    const pulses = next(line(), "pulse");
    assert.deepEqual(
      pulses.map((e) => e.possessor),
      Array(5).fill("d1"),
    );
  });

  it("starts with the possessor as its first member", () => {
    const fleet = new BenchFleet({ size: 3, configure: (name) => ({ off: name !== "d2" }) });
    const [first] = next(fleet, "pulse", 2);
    assert.deepEqual([first.possessor, first.members], ["d2", ["d2"]]);
    assert.ok(fleet.at("d2").isAlone());
  });

  it("grows by acquiring members and shrinks by discarding them", () => {
    const fleet = line((name) => ({ off: name === "d5" }));
    assert.equal(next(fleet, "pulse")[0].members.length, 4);
    fleet.start("d5");
    assert.equal(next(fleet, "pulse", 2).at(-1).members.length, 5);
    fleet.at("d5").leave();
    assert.equal(next(fleet, "pulse")[0].members.length, 4);
  });

  it("ends with the possessor as its last member", () => {
    const fleet = new BenchFleet({ size: 3 }).form();
    for (let left = 3; left > 1; left--) {
      const [possessor] = fleet.possessors();
      fleet.at(possessor).leave();
      const pulses = next(fleet, "pulse");
      assert.equal(pulses.length, left - 1, "it ceded without missing a pulse");
      assert.ok(pulses.every((e) => !e.members.includes(possessor)));
    }
    fleet.at(fleet.possessors()[0]).leave();
    assert.deepEqual(next(fleet, "pulse", 10), []);
  });

  it("lets the possessor cede its authority, missing no pulse and keeping the state", () => {
    const fleet = line();
    fleet.at("d1").setState("night");
    fleet.at("d1").cede("d4");
    const pulses = next(fleet, "pulse", 3);
    assert.equal(pulses.length, 15);
    assert.ok(pulses.every((e) => e.possessor === "d4" && e.state === "night"));
  });

  it("is emitted at set intervals, without drift", () => {
    const times = next(line(), "pulse", 50)
      .filter((e) => e.device === "d1")
      .map((e) => e.t);
    assert.deepEqual(
      times,
      Array.from({ length: 50 }, (_, i) => times[0] + i * 1000),
    );
  });

  it("reaches the possessor's nearest members first, and is relayed until all have it", () => {
    const pulses = next(line(), "pulse");
    assert.deepEqual(
      pulses.map((e) => [e.device, e.t - pulses[0].t]),
      [
        ["d1", 0],
        ["d2", 2],
        ["d3", 4],
        ["d4", 6],
        ["d5", 8],
      ],
    );
  });

  it("carries the state, the membership and the wait until the next", () => {
    const fleet = line((name) => ({ intervalMs: name === "d5" ? 300 : 1000 }));
    fleet.at("d1").setState("nuit étoilée");
    const { state, members, wait } = next(fleet, "pulse").at(-1);
    assert.deepEqual([state, members.toSorted(), wait], ["nuit étoilée", ["d1", "d2", "d3", "d4", "d5"], 1000]);
  });

  it("is answered at once, so that a round takes three trips", () => {
    const fleet = line();
    const receipts = next(fleet, "receipt");
    assert.equal(receipts.at(-1).t - fleet.eventsOf("pulse", { device: "d1" }).at(-1).t, 3 * 4 * 2);
  });

  it("has replies that tell every member that every other got it, and what each one read", () => {
    const fleet = line();
    assert.equal(devicesOf(next(fleet, "receipt")).length, 5);
    for (const { name } of fleet.nodes)
      assert.deepEqual(
        fleet.nodes.map((other) => fleet.at(name).round.reading(other.name, "temperature")),
        [0, 1, 2, 3, 4],
      );
  });

  it("tells the others within the round who is silent, and gives no receipt", () => {
    const fleet = line();
    fleet.crash("d5");
    const since = fleet.nowMs;
    fleet.run(1490);
    assert.deepEqual(
      fleet.eventsOf("view", { since }).map((e) => e.heard.toSorted()),
      Array(4).fill(["d1", "d2", "d3", "d4"]),
    );
    assert.deepEqual(fleet.eventsOf("receipt", { since }), []);
    assert.ok(Number.isNaN(fleet.at("d1").round.reading("d5", "temperature")));
  });

  it("lets a member decide from the replies to remove another, or to leave", () => {
    const fleet = line();
    fleet.node("d2").onView = (subscription) => subscription.round.isComplete() || subscription.remove("d5");
    fleet.node("d4").onView = (subscription) => subscription.round.isComplete() || subscription.leave();
    fleet.crash("d5");
    assert.deepEqual(next(fleet, "pulse", 3).at(-1).members.toSorted(), ["d1", "d2", "d3"]);
  });

  it("lets any member assert an addition or a removal at any time", () => {
    const fleet = line((name) => ({ invited: name === "d5" }));
    for (const [turn, asserter] of ["d1", "d2", "d3", "d4"].entries()) {
      fleet.run(1130);
      fleet.at(asserter)[turn % 2 ? "remove" : "add"]("d5");
      fleet.run(50);
    }
    assert.deepEqual(
      fleet
        .eventsOf("verdict")
        .slice(1)
        .map((e) => `${e.device} ${e.assertion} ${e.outcome}`),
      ["d1 add accepted", "d2 remove accepted", "d3 add accepted", "d4 remove accepted"],
    );
  });

  it("remembers an assertion for at least one interval and at most two", () => {
    const fleet = line();
    for (const phaseMs of [0, 130, 490, 510, 999]) {
      fleet.run(3000 + phaseMs);
      fleet.at("d4").remove("stranger");
      const remembered = () => fleet.nodes.slice(0, 4).map((node) => node.subscription.member.assertions.length);
      fleet.run(999);
      assert.deepEqual(remembered(), [1, 1, 1, 1]);
      fleet.run(1010);
      assert.deepEqual(remembered(), [0, 0, 0, 0]);
    }
  });

  it("leaves it to the possessor whether an assertion succeeds", () => {
    const fleet = line();
    const asked = [];
    fleet.at("d1").policy = (...question) => asked.push(question) < 0;
    fleet.at("d3").policy = () => true;
    fleet.at("d3").remove("d5");
    const [verdict] = next(fleet, "verdict");
    assert.deepEqual([verdict.outcome, verdict.reason, asked], ["refused", "policy", [["remove", "d5", "d3"]]]);
    assert.ok(fleet.isFormed());
  });

  it("goes to an added device from the next pulse on, until it is removed", () => {
    const fleet = line((name) => ({ invited: name === "d5" }));
    assert.deepEqual(fleet.eventsOf("pulse", { device: "d5" }), []);
    fleet.at("d3").add("d5");
    assert.equal(next(fleet, "pulse", 12).filter((e) => e.device === "d5").length, 12);
    assert.equal(fleet.at("d1").round.reading("d5", "temperature"), 4);
  });

  it("does not go to a removed member until it is added again", () => {
    const fleet = line();
    fleet.at("d4").remove("d5");
    assert.deepEqual(devicesOf(next(fleet, "pulse", 12)), ["d1", "d2", "d3", "d4"]);
    assert.ok(fleet.at("d5").isRemoved());
    fleet.at("d2").add("d5");
    assert.equal(devicesOf(next(fleet, "pulse")).length, 5);
  });
});
