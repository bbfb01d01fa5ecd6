import assert from "node:assert/strict";
import { COMPILE_MS, eventsOf } from "./support.js";

for (const engine of ["node", "vm"])
  describe(`a scenario's verbs on ${engine}`, function () {
    this.timeout(COMPILE_MS);
    it("send to a group or to one device, follow interests, and refuse an oversized body", async () => {
      const send = (at, body, more) => ({ at, send: "d1", type: "vent", body, reliability: "all", ...more });
      const events = [
        { at: "5s", interest: "all", type: "vent.north" },
        { at: "8s", interest: "d1", type: "vent.north", drop: true },
        send("11s", "to all é"),
        send("12s", "to one", { to: "d3" }),
        send("13s", "to none", { type: "door" }),
        send("14s", "x".repeat(257)),
      ];
      const seen = await eventsOf({ duration: "20s", devices: 3, events }, engine, "message", "sent", "drop");
      const told = (kind, text) => seen.filter(({ event }) => event === kind).map(text);
      assert.deepEqual(told("message", (e) => `${e.device} ${e.body}`).sort(), [
        "d2 to all é",
        "d3 to all é",
        "d3 to one",
      ]);
      assert.deepEqual(
        told("sent", (e) => `${e.body}: ${e.outcome} ${e.by.sort()}`),
        ["to all é: acknowledged d2,d3", "to one: acknowledged d3", "to none: timeout "],
      );
      assert.ok(told("drop", (e) => e.reason).includes("too-large"));
    });

    it("keep the floor from a requester until it is released, and run a pump for as long as it was wanted", async () => {
      const events = [
        { at: "9s", request: "d1", keep: true },
        { at: "13s", want: "d2", for: "6500ms" },
        { at: "18s", release: "holder" },
      ];
      const expect = ["holds 13s..18s d1", "count 0s..18s event=output max=0"];
      const [on, off, ...more] = await eventsOf({ duration: "32s", devices: 3, events, expect }, engine, "output");
      assert.deepEqual([on.device, on.on, off.on, more], ["d2", true, false, []]);
      assert.ok(Math.abs(off.t - on.t - 6500) < 50, `it ran for ${off.t - on.t} ms`);
    });

    it("end a pump's run, and another's waiting, with a want for no time", async () => {
      const events = [
        { at: "9s", want: "d1", for: "1m" },
        { at: "18s", want: "d2", for: "1m" },
        { at: "20s", want: "d2", for: "0s" },
        { at: "22s", want: "d1", for: "0s" },
      ];
      const [on, off, ...more] = await eventsOf({ duration: "32s", devices: 3, events }, engine, "output");
      assert.deepEqual([on.device, off.device, Math.round(off.t / 100), more], ["d1", "d1", 220, []]);
    });

    it("count the load of boards whose time is charged", async () => {
      const expect = ["count 0s..25s d1 event=load min=2 max=2"];
      assert.equal((await eventsOf({ duration: "25s", cpu: 1, devices: 3, expect }, engine, "load")).length, 6);
    });

    it("reach the subscription and the floor that they name", () => {
      const subscriptions = {
        north: { members: ["d1", "d2", "d3"] },
        south: { members: ["d3", "d4"], interval: "500ms" },
      };
      const floors = { water: {}, power: { subscription: "south" } };
      const events = [
        { at: "9s", state: "dry", subscription: "south" },
        { at: "9s", request: "d3", floor: "power" },
        { at: "9s", request: "d1", floor: "water" },
      ];
      const expect = [
        "steady 8s..18s d1..d3 subscription=north",
        "steady 8s..18s d3,d4 subscription=south",
        "count 10s..18s d3 event=pulse subscription=south state=dry min=15",
        "count 0s..18s event=pulse subscription=north state=dry max=0",
        "holds 14s..18s d3 name=power",
        "holds 14s..18s d1 name=water",
      ];
      return eventsOf({ duration: "18s", devices: 4, subscriptions, floors, events, expect }, engine);
    });
  });

describe("a send that waits its turn until it times out", () => {
  it("is reported with its body, although it never left", async () => {
    const send = (body) => ({ at: "5s", send: "d1", to: "d2", type: "vent", body, reliability: "at-least-one" });
    const sent = await eventsOf({ duration: "12s", devices: 2, events: [send("first"), send("déjà")] }, "node", "sent");
    assert.deepEqual(
      sent.map(({ body, outcome }) => `${body} ${outcome}`),
      ["first timeout", "déjà timeout"],
    );
  });
});
