import assert from "node:assert/strict";
import { Kind } from "../../src/protocol/groups/frame.js";
import { groupOf } from "../../src/protocol/groups/tuple.js";
import { hostCapacity } from "../../src/protocol/base/limits.js";
import { inbox, names, post, Switchboard } from "./switchboard.js";

describe("the naming service", () => {
  let board;
  beforeEach(() => (board = new Switchboard(names(6))));
  const loseAnnouncements = () => (board.fate = ({ payload }) => (payload[0] === Kind.Announcement ? [] : [2]));

  function assertAllKnow(type, expected) {
    for (const name of board.slots.filter(Boolean))
      assert.deepEqual(board.groups(name).members(type).sort(), expected, `${type} at ${name}`);
  }

  function assertSteady() {
    const routed = board.log.length;
    for (let round = 0; round < 3; round++) {
      board.run(1000);
      assert.deepEqual([board.cargo.pulse?.length ?? 4, board.cargo.replies.length], [4, 0]);
    }
    assert.equal(board.log.length, routed);
  }

  it("adds nothing to the rounds of a fleet without interests", () => {
    board.run(3000);
    assert.deepEqual(board.cargo, { pulse: undefined, replies: [] });
  });

  it("knows of a new interest before the next pulse, under each type above it too", () => {
    inbox(board.groups("d3"), "vent.north");
    inbox(board.groups("d4"), "vent.south");
    board.run(10);
    assertAllKnow("vent.north", ["d3"]);
    assertAllKnow("vent", ["d3", "d4"]);
    assertAllKnow("ven", []);
    board.run(1000);
    assertSteady();
  });

  it("spreads a taken and a dropped interest with the pulse alone, in two rounds", () => {
    loseAnnouncements();
    const interest = board.groups("d3").listen("vent", () => {});
    inbox(board.groups("d1"), "vent");
    board.run(2000);
    assertAllKnow("vent", ["d1", "d3"]);
    board.groups("d3").unlisten(interest);
    board.run(2000);
    assertAllKnow("vent", ["d1"]);
    assertSteady();
  });

  for (const [event, happen, expected] of [
    ["a member reboots with another interest", () => inbox(board.boot("d3"), "door"), ["d4"]],
    ["the possessor reboots", () => board.boot("d1"), ["d3", "d4"]],
    ["a member that knows nothing succeeds", () => (board.boot("d5"), (board.possessor = "d5")), ["d3", "d4"]],
    ["a merge gives everyone another slot", () => board.reseat(["d4", "d3", "d6", "d1", "d2", "d5"]), ["d3", "d4"]],
    ["a member leaves", () => board.reseat(["d1", "d2", undefined, "d4", "d5", "d6"]), ["d4"]],
  ])
    it(`is right again within three rounds when ${event}`, () => {
      for (const name of ["d3", "d4"]) inbox(board.groups(name), "vent");
      board.run(3000);
      loseAnnouncements();
      happen();
      board.run(3000);
      assertAllKnow("vent", expected);
      assertSteady();
    });

  it("keeps a silent member's interests, and brings it up to date when it is back", () => {
    inbox(board.groups("d3"), "vent");
    board.run(3000);
    loseAnnouncements();
    board.deaf.add("d3");
    inbox(board.groups("d4"), "vent");
    board.run(3000);
    assert.deepEqual(board.groups("d2").members("vent"), ["d3", "d4"]);
    board.deaf.clear();
    board.run(2000);
    assertAllKnow("vent", ["d3", "d4"]);
  });

  for (const reliability of ["unreliable", "at-least-one", "all"])
    it(`does not lose an ${reliability} message to an interest of which it has not heard`, () => {
      loseAnnouncements();
      const bodies = inbox(board.groups("d3"), "vent");
      post(board.groups("d2"), groupOf("vent"), "open", { reliability });
      board.run(10);
      assert.deepEqual(bodies, ["open"]);
    });

  it("does not lose a message when it names only a former member", () => {
    const interest = board.groups("d3").listen("vent", () => {});
    board.run(5010);
    loseAnnouncements();
    board.groups("d3").unlisten(interest);
    inbox(board.groups("d4"), "vent");
    const outcomes = ["at-least-one", "all"].map((reliability) =>
      post(board.groups("d2"), groupOf("vent"), "open", { reliability }),
    );
    board.run(50);
    assert.deepEqual(outcomes, Array(2).fill({ acknowledged: true, by: ["d4"] }));
  });

  it("is exact for 64 members that share 8 types", () => {
    board = new Switchboard(names(64));
    loseAnnouncements();
    for (const [i, name] of names(64).entries())
      for (let k = 0; k < 8; k++) inbox(board.groups(name), i % 8 === k ? `rare${k}` : `common${k}`);
    board.run(3000);
    assertAllKnow(
      "rare3",
      names(64)
        .filter((_, i) => i % 8 === 3)
        .sort(),
    );
    assertSteady();
  });

  it("routes wider and loses nothing with 64 members of 8 types each, and is exact again when they go", () => {
    board = new Switchboard(names(64));
    loseAnnouncements();
    const boxes = names(64).map((name) => names(8).map((kind) => inbox(board.groups(name), `${name}.${kind}`)));
    board.run(4000);
    assertSteady();
    assert.ok(board.groups("d1").naming.directory.length <= 255);
    for (const [i, name] of names(64).entries()) {
      assert.ok(board.groups("d1").members(`${name}.d8`).includes(name));
      board.groups("d1").send(groupOf(`${name}.d8`), "once", { reliability: "unreliable" });
      const outcome = post(board.groups("d2"), groupOf(`${name}.d7`), "sure", { reliability: "all" });
      board.run(5);
      assert.deepEqual([boxes[i][7], outcome], [["once"], { acknowledged: true, by: [name] }]);
    }
    for (const name of names(64).slice(2))
      for (const held of board.groups(name).interests) board.groups(name).unlisten(held);
    board.run(5000);
    for (const kind of names(8)) assertAllKnow(`d2.${kind}`, ["d2"]);
    assertAllKnow("d9", []);
    assertSteady();
  });

  it("routes to types of any depth", () => {
    const deep = "a.b.c.d.e.f.g.h.i.j.k.l.m.n.o.p.q.r.s.t.u.v.w.x.y.z";
    inbox(board.groups("d3"), `${deep}.one`);
    inbox(board.groups("d4"), `${deep}.two`);
    board.run(10);
    assertAllKnow("a.b.c", ["d3", "d4"]);
    assertAllKnow(deep, ["d3", "d4"]);
    const outcome = post(board.groups("d2"), groupOf(`${deep}.two`), "open", { reliability: "all" });
    board.run(10);
    assert.deepEqual(outcome, { acknowledged: true, by: ["d4"] });
  });

  it("settles when one host alone has more types than fit", () => {
    const host = board.boot("d2", hostCapacity());
    for (const kind of names(64)) inbox(host, `${kind}.a.b`);
    inbox(board.groups("d3"), "vent");
    board.run(4000);
    assertSteady();
    for (const kind of names(64)) assert.ok(board.groups("d5").members(`${kind}.a`).includes("d2"));
  });
});
