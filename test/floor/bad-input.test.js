import assert from "node:assert/strict";
import { HostBytes } from "../../src/host/bytes.js";
import { Channel } from "../../src/protocol/groups/message.js";
import { seeded } from "../support/bench-fleet.js";
import { fleetWithFloors, floorAt, floorOf, gains, holders } from "./bench.js";

/** d1 holds the floor and keeps it, and d2 waits. `bodies` are the messages that d1 and d2 exchanged, a grant among them. */
function busyFleet() {
  const fleet = fleetWithFloors({ floorsOf: () => [floorOf(["d1", "d2", "d3"])] });
  const bodies = [];
  for (const name of ["d1", "d2"]) {
    const { groups } = fleet.at(name);
    const send = groups.send.bind(groups);
    groups.send = (to, body, options) => (bodies.push({ to, body }), send(to, body, options));
  }
  floorAt(fleet, "d2").request();
  fleet.run(3000);
  floorAt(fleet, "d1").decide = () => false;
  floorAt(fleet, "d1").request();
  fleet.run(1000);
  floorAt(fleet, "d2").request();
  fleet.run(3000);
  return Object.assign(fleet, { bodies: bodies.splice(0) });
}

/** A copy with a few bytes changed, and sometimes another length. */
function damaged(bytes, random) {
  const below = (n) => Math.floor(random() * n);
  const copy = HostBytes.alloc(random() < 0.7 ? bytes.length : 1 + below(random() < 0.5 ? 50 : 255));
  copy.forEach((_, i) => (copy[i] = bytes[i % bytes.length]));
  for (let n = below(4); n > 0; n--) copy[below(copy.length)] = [0, 255, below(4), below(256)][below(4)];
  return copy;
}

const resend = (fleet, to, body) =>
  fleet.at("d3").groups.send(to, body, { channel: Channel.Floors, reliability: "unreliable" });

describe("a floor under bad input", () => {
  it("never throws at damaged cargo, and never makes cargo that is too long", () => {
    const random = seeded(1);
    const fleet = busyFleet();
    const { floors: possessor } = fleet.at(fleet.possessors()[0]).member;
    const reply = possessor.replyCargo();
    const pulse = possessor.pulseCargo();
    for (let i = 0; i < 3000; i++) {
      const { floors } = fleet.at(`d${1 + (i % 3)}`).member;
      if (random() < 0.2) floors.onPulse(damaged(pulse, random));
      floors.mergeReply(damaged(reply, random));
      floors.onRouted(1, damaged(pulse, random));
      for (const cargo of [floors.replyCargo(), floors.pulseCargo()]) assert.ok((cargo?.length ?? 0) <= 255);
      if (i % 50 === 0) fleet.run(200);
    }
    assert.ok(fleet.eventsOf("drop").some(({ reason }) => reason === "malformed"));
  });

  it("changes nothing for a reply that is cut short", () => {
    const { floors } = busyFleet().at("d3").member;
    const whole = floors.replyCargo();
    const cut = whole.slice(0, whole.length - 1);
    cut.fillAt(1, 4, 255);
    floors.mergeReply(cut);
    assert.deepEqual(floors.replyCargo(), whole);
  });

  it("never throws at damaged messages", () => {
    const random = seeded(2);
    const fleet = busyFleet();
    assert.deepEqual(new Set(fleet.bodies.map(({ body }) => body[0])), new Set([1, 2, 3]));
    for (let i = 0; i < 900; i++) {
      const { to, body } = fleet.bodies[i % fleet.bodies.length];
      resend(fleet, to, damaged(body, random));
      fleet.run(10);
    }
    assert.ok(fleet.eventsOf("drop").some(({ reason }) => reason === "malformed"));
  });

  it("answers the member that sent a request, whatever name that gives", () => {
    const fleet = busyFleet();
    const { to, body } = fleet.bodies.find((sent) => sent.body[0] === 1);
    const asked = [];
    floorAt(fleet, "d1").decide = (requester) => !asked.push(requester);
    const { handler } = fleet.at("d1").groups.interests.find((interest) => interest.type === "*");
    const from = { instance: 1, type: "floor.water", device: "\ufffd".repeat(24) };
    assert.ok(handler({ from, to, body, senderId: fleet.at("d3").context.id }));
    assert.equal(asked.at(-1), "d3");
  });

  for (const reboots of [false, true])
    it(`does not take a grant a second time${reboots ? ", after a reboot either" : ""}`, () => {
      const fleet = busyFleet();
      const grant = fleet.bodies.find(({ body }) => body[0] === 2);
      // The new boot's clock may well pass the time at which the old one asked.
      if (reboots) grant.body.setAt(9, "f64", 3000);
      floorAt(fleet, "d1").decide = undefined;
      floorAt(fleet, "d2").decide = () => false;
      assert.ok(fleet.runUntil(() => holders(fleet)[0] === "d2", 3000));
      if (reboots) fleet.reboot("d1");
      fleet.run(reboots ? 5000 : 0);
      const before = gains(fleet).length;
      floorAt(fleet, "d1").request();
      resend(fleet, grant.to, grant.body);
      fleet.run(5000);
      assert.deepEqual([holders(fleet), gains(fleet).length], [["d2"], before]);
    });
});
