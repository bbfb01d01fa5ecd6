import assert from "node:assert/strict";
import { strainOf } from "../../src/host/strain.js";
import { PulseAt, PulseFlag } from "../../src/protocol/following/pulse-frame.js";
import { hasten } from "../../src/protocol/following/standing.js";
import { Motor } from "../../src/protocol/leading/motor.js";
import { floorAt, floorOf, fleetWithFloors, holders } from "../floor/bench.js";
import { BenchFleet } from "../support/bench-fleet.js";

const waitsOf = (fleet, since) => new Set(fleet.eventsOf("pulse", { since }).map(({ wait }) => wait));

function causeAt(fleet, name) {
  fleet.until("it has a receipt", () => fleet.at(name).round.hasReceipt, 10_000);
  const { device, cause } = strainOf(fleet.at(name));
  return [device, cause];
}

/** A formed fleet whose possessor is d1. */
function ledByFirst(options) {
  const fleet = new BenchFleet(options).form();
  fleet.at("d1").cede("d1");
  fleet.run(5000);
  return fleet;
}

describe("the possessor's pace", () => {
  it("slows for rounds that outlast the interval, keeps the roster, and returns", () => {
    const fleet = ledByFirst({ size: 6, topology: "line" });
    const since = fleet.nowMs;
    fleet.delayMs = 200;
    fleet.run(30_000);
    assert.ok(fleet.at("d6").round.isSlowed());
    assert.ok(fleet.eventsOf("receipt", { since: since + 15_000, device: "d6" }).length >= 3);
    assert.equal(causeAt(fleet, "d6")[1], "link");
    fleet.delayMs = 2;
    fleet.run(12_000);
    assert.deepEqual(waitsOf(fleet, fleet.nowMs - 3000), new Set([1000]));
    assert.ok(fleet.eventsOf("pulse", { since }).every((e) => e.possessor === "d1" && e.members.length === 6));
  });

  it("slows for a possessor that computes for most of the interval", () => {
    const fleet = ledByFirst({ size: 5 });
    fleet.node("d1").config.costMs = 200;
    fleet.run(15_000);
    assert.ok(fleet.at("d5").waitMs() >= 1600);
    assert.deepEqual(causeAt(fleet, "d5"), ["d1", "load"]);
  });

  it("rests where a round leaves time for the receipts to come down", () => {
    const motor = new Motor(100, 2000, 0);
    for (let round = 0; round < 30; round++) motor.pace(140, true);
    assert.equal(motor.waitMs, 490);
  });

  it("makes room for a heavy round in a busy fleet, up to four intervals, and not for a slow link", () => {
    const waitAfter = (needMs, isLoaded) => {
      const motor = new Motor(1000, 1000, 0);
      motor.makeRoom(needMs, isLoaded);
      return motor.waitMs;
    };
    assert.deepEqual(
      [1500, 2500, 9000].map((needMs) => waitAfter(needMs, true)),
      [1000, 2500, 4000],
    );
    assert.equal(waitAfter(9000, false), 1000);
  });

  it("holds for dead members, and for loss", () => {
    const fleet = ledByFirst({ size: 8 });
    const since = fleet.nowMs;
    for (const name of ["d6", "d7", "d8"]) fleet.crash(name);
    fleet.loss = 0.3;
    fleet.run(30_000);
    assert.deepEqual(waitsOf(fleet, since), new Set([1000]));
  });

  it("holds for one slow link, and the others still see each other", () => {
    const fleet = ledByFirst({ size: 5 });
    const since = fleet.nowMs;
    fleet.fate = ({ from, to }) => [from === "d5" || to === "d5" ? 700 : 2];
    fleet.run(30_000);
    assert.deepEqual(waitsOf(fleet, since), new Set([1000]));
    for (const { device, heard } of fleet.eventsOf("view", { since }))
      assert.ok(device === "d5" || ["d1", "d2", "d3", "d4"].every((name) => heard.includes(name)));
  });
});

describe("round numbers", () => {
  it("begin again under a new reign before they run out", () => {
    const fleet = ledByFirst({ size: 5 });
    fleet.at("d1").round.number = 2 ** 32 - 3;
    fleet.run(20_000);
    const since = fleet.nowMs;
    fleet.run(5000);
    assert.ok(fleet.at("d5").round.number < 30);
    assert.equal(fleet.eventsOf("receipt", { since }).length, 25);
    assert.equal(new Set(fleet.eventsOf("pulse", { since }).map(({ possessor }) => possessor)).size, 1);
  });
});

describe("slow links", () => {
  for (const [size, delayMs] of [
    [5, 200],
    [3, 600],
    [8, 150],
  ])
    it(`leave the floor with the far end of a line of ${size}, at ${delayMs} ms a hop`, () => {
      const voters = Array.from({ length: size }, (_, i) => `d${i + 1}`);
      const fleet = fleetWithFloors({ size, topology: "line", floorsOf: () => [floorOf(voters)] });
      fleet.at("d1").cede("d1");
      floorAt(fleet, voters.at(-1)).request();
      fleet.run(6000);
      fleet.delayMs = delayMs;
      assert.ok(!fleet.runUntil(() => holders(fleet).length === 0, 90_000));
    });

  it("that lose datagrams too still give nine receipts in ten", () => {
    const fleet = new BenchFleet({ size: 8, topology: "star", loss: 0.1, delayMs: 30, jitterMs: 270 });
    fleet.run(130_000);
    assert.ok(fleet.eventsOf("receipt", { since: 30_000 }).length >= 720);
  });
});

/** How many of the datagrams of the next while repeat an earlier one, as a share. */
function copiesIn(fleet, forMs) {
  Object.assign(fleet, { tap: true, datagrams: [] });
  fleet.run(forMs);
  const distinct = new Set(fleet.datagrams.map(({ datagram }) => Buffer.from(datagram).toString("hex")));
  return 1 - distinct.size / fleet.datagrams.length;
}

describe("copies of datagrams", () => {
  it("last as long as the loss that they hide, and little longer", () => {
    const fleet = new BenchFleet({ size: 6, topology: "star", loss: 0.2, delayMs: 120 });
    fleet.run(200_000);
    assert.ok(copiesIn(fleet, 30_000) > 0.6);
    fleet.loss = 0;
    fleet.run(28_000);
    assert.equal(copiesIn(fleet, 10_000), 0);
  });

  it("stand in for the retries that busy boards have no time for", () => {
    const fleet = ledByFirst({ size: 9, topology: "grid" });
    for (const { config } of fleet.nodes) config.costMs = 25;
    fleet.loss = 0.3;
    fleet.run(20_000);
    const since = fleet.nowMs;
    fleet.run(60_000);
    assert.ok(fleet.eventsOf("receipt", { since }).length >= 0.95 * fleet.eventsOf("pulse", { since }).length);
  });

  it("are not sent for one burst of loss", () => {
    const fleet = ledByFirst({ size: 3, topology: "line", delayMs: 100 });
    fleet.until("a round begins", () => fleet.at("d1").round.startedAtMs === fleet.clockOf(fleet.node("d1")), 2000);
    fleet.loss = 1;
    fleet.run(150);
    fleet.loss = 0;
    assert.equal(copiesIn(fleet, 10_000), 0);
  });
});

describe("a fleet that was short of time", () => {
  it("knows within five rounds that it is no longer, however long its line", () => {
    const fleet = ledByFirst({ size: 12, topology: "line" });
    fleet.node("d12").config.costMs = 200;
    fleet.run(10_000);
    assert.ok(fleet.at("d1").round.isStrained());
    fleet.node("d12").config.costMs = 0;
    fleet.until("the pulse stops saying so", () => !fleet.at("d1").round.isStrained(), 6000);
  });

  it("measures its synapses again as often as one that never was", () => {
    const fleet = ledByFirst({ size: 3, topology: "line" });
    fleet.node("d1").config.costMs = 5000;
    fleet.until("the wait is long", () => fleet.at("d3").waitMs() >= 8000, 60_000);
    const { synapses } = fleet.node("d3").device;
    const { pingAtMs } = synapses;
    fleet.until("it pings", () => synapses.pingAtMs > pingAtMs, 220_000);
    fleet.node("d1").config.costMs = 0;
    fleet.until("the wait is short", () => fleet.at("d3").waitMs() === 1000, 40_000);
    fleet.run(10_000);
    assert.ok(synapses.pingAtMs - fleet.clockOf(fleet.node("d3")) <= 20_000);
  });

  it("keeps its possessor when a pulse overtakes a beacon from before the reign", () => {
    const fleet = ledByFirst({ size: 4, topology: "line" });
    fleet.node("d1").config.costMs = 2500;
    fleet.until("the wait is long", () => fleet.at("d4").waitMs() >= 6000, 60_000);
    const since = fleet.nowMs;
    const { member } = fleet.at("d3");
    hasten(member, member.exchange.parent, 1000);
    fleet.run(20_000);
    assert.ok(fleet.eventsOf("pulse", { since }).every(({ possessor }) => possessor === "d1"));
  });

  it("does not sit out a long wait for a possessor that has started afresh", () => {
    const fleet = ledByFirst({ size: 3, topology: "line" });
    fleet.node("d1").config.costMs = 5000;
    fleet.until("the wait is long", () => fleet.at("d3").waitMs() >= 8000, 60_000);
    fleet.node("d1").config.costMs = 0;
    fleet.reboot("d1", { erase: true });
    fleet.run(1000);
    fleet.until("it is whole", () => fleet.isFormed(), 12_000);
  });
});

describe("the tree", () => {
  it("is mended without another flood, when a lost copy has sent one the long way round", () => {
    const fleet = ledByFirst({ size: 12, topology: "ring" });
    const { round } = fleet.at("d12");
    fleet.cut("d1", "d12", { oneway: true });
    fleet.until("it has a flood", () => round.hasFlag(PulseFlag.Flood), 10_000);
    assert.equal(round.pulse[PulseAt.Depth], 11);
    fleet.heal();
    fleet.run(2500);
    assert.deepEqual([round.pulse[PulseAt.Depth], round.hasFlag(PulseFlag.Flood)], [1, false]);
  });
});

describe("forming", () => {
  it("takes boards that are powered on together one founder, and two pulses", () => {
    for (let seed = 1; seed <= 10; seed++) {
      const fleet = new BenchFleet({ size: 5, seed });
      fleet.until("it is whole", () => fleet.isFormed(), 2100);
      assert.equal(new Set(fleet.eventsOf("pulse").map(({ possessor }) => possessor)).size, 1, `seed ${seed}`);
    }
  });

  it("takes each of 32 boards few handshakes", () => {
    const fleet = new BenchFleet({ size: 32 });
    fleet.tap = true;
    fleet.form().run(30_000);
    const CONFIRM_BYTES = 80;
    const confirms = fleet.datagrams.filter(
      ({ datagram }) => datagram[0] === 0x11 && datagram.length === CONFIRM_BYTES,
    );
    assert.ok(confirms.length <= 3 * 32, `${confirms.length} handshakes`);
  });
});
