import assert from "node:assert/strict";
import { hostPrimitives } from "../../src/host/cryptography.js";
import { fingerprintOf } from "../../src/protocol/upkeep/keyring.js";
import { hostCapacity } from "../../src/protocol/base/limits.js";
import { ControlsWatch } from "../../src/protocol/upkeep/watch.js";
import { keyOf } from "../support/bench-fleet.js";
import { ask, keptFleet } from "./kept-fleet.js";

describe("a device's status", () => {
  it("tells its program, uptime, restarts, last error, signal, sensors, synapses, drops and key", () => {
    const fleet = keptFleet({ size: 4, topology: "line" });
    for (let i = 0; i < 2; i++) fleet.reboot("d4");
    fleet.form();
    const node = fleet.node("d4");
    node.description.signalDbm = -71;
    node.upkeep.noteError("a" + "é".repeat(100));
    for (let i = 0; i < 3; i++) fleet.inject("d4", 99, new Uint8Array(2));

    const { uptimeMs, synapses, drops, ...rest } = ask(fleet, "status", "d4");
    assert.deepEqual(rest, {
      program: "1.0",
      build: "1.0",
      restarts: 2,
      lastError: "a" + "é".repeat(59),
      signalDbm: -71,
      sensors: ["temperature"],
      keys: {
        revision: node.device.context.boot,
        primary: fingerprintOf(hostPrimitives, keyOf("fleet")).toString("hex"),
        other: undefined,
        isRenewed: true,
      },
    });
    assert.equal(uptimeMs, fleet.clockOf(node) - 6);
    assert.equal(drops.malformed, 3);
    assert.deepEqual(
      synapses.map(({ peer, rttMs }) => [peer, Math.round(rttMs)]),
      [["d3", 4]],
    );
  });

  it("comes through 20% loss over 3 hops, from the asker itself too, and is missing for an absent device", () => {
    const fleet = keptFleet({ size: 4, topology: "line" });
    fleet.loss = 0.2;
    for (let i = 0; i < 20; i++) assert.equal(ask(fleet, "status", "d4").program, "1.0");
    assert.ok(Number.isNaN(ask(fleet, "status", "d1").signalDbm));
    assert.equal(ask(fleet, "status", "d9"), undefined);
  });

  it("fits one message with every list and name at its limit", () => {
    const long = (i) => `${i}`.padEnd(24, "x");
    const list = (length, item) => Array.from({ length }, (_, i) => item(i));
    const settings = list(16, (i) => ({ name: long(i), value: i }));
    const fleet = keptFleet({
      size: 19,
      topology: "star",
      configure: (name) => ({ name: long(name), settings, capacity: hostCapacity() }),
    });
    const hub = fleet.node("d1");
    hub.description = {
      program: "v".repeat(99),
      sensors: list(8, long),
      outputs: list(16, (i) => ({ name: long(i), on: true })),
    };
    hub.upkeep.noteError("e".repeat(999));
    const types = list(64, (i) => `${i}`.padEnd(64, "t"));
    for (const type of types) fleet.at("d1").groups.listen(type, () => {});
    fleet.node("d1").client = fleet.node("d2").client;
    fleet.at("d2");

    assert.equal(ask(fleet, "status", long("d1")).synapses.length, 16);
    const { outputs, settings: values } = ask(fleet, "controls", long("d1"));
    assert.deepEqual([outputs, values], [hub.description.outputs, settings]);
    assert.deepEqual(
      ask(fleet, "interests", long("d1")).map(({ type }) => type),
      types,
    );
  });

  it("lists the program's interests, and none of the library's", () => {
    const fleet = keptFleet();
    fleet.at("d2").groups.listen("vent.north", () => {}, { instance: 2 });
    fleet.at("d2").groups.listen("alarm", () => {}, { bridge: true });
    assert.deepEqual(ask(fleet, "interests", "d2"), [
      { instance: 2, isBridge: false, type: "vent.north" },
      { instance: 1, isBridge: true, type: "alarm" },
    ]);
  });
});

describe("watching outputs and settings", () => {
  let fleet;
  let seen;

  function watch(name) {
    const latest = {};
    const { device, client } = fleet.node(name);
    fleet.at(name);
    device.attach(
      new ControlsWatch(
        client,
        (member, { outputs, settings }) => (latest[member] = [outputs[0].on, settings[0].value]),
      ),
    );
    return latest;
  }

  function switchPump(name, on) {
    fleet.at(name);
    fleet.node(name).description.outputs[0].on = on;
    fleet.node(name).upkeep.changed();
  }

  beforeEach(() => {
    fleet = keptFleet({ size: 4, topology: "line" });
    seen = watch("d1");
    fleet.run(5000);
  });

  it("starts with every member, and then sends nothing while nothing changes", () => {
    assert.deepEqual(seen, { d1: [false, 30], d2: [false, 30], d3: [false, 30], d4: [false, 30] });
    let routed = 0;
    for (const { subscription } of fleet.nodes) subscription.groups.onRouted = () => routed++;
    const since = fleet.nowMs;
    fleet.run(20_000);
    assert.deepEqual([routed, fleet.eventsOf("flash", { since })], [0, []]);
  });

  it("tells every watcher of a change without waiting for a pulse", () => {
    const second = watch("d2");
    fleet.run(3000);
    switchPump("d4", true);
    ask(fleet, "set", "d3", "dry", 45);
    fleet.run(50);
    for (const latest of [seen, second])
      assert.deepEqual(
        [latest.d3, latest.d4],
        [
          [false, 45],
          [true, 30],
        ],
      );
  });

  it("ends with the last of many quick changes, under loss", () => {
    fleet.loss = 0.2;
    for (let i = 0; i < 21; i++) {
      switchPump("d4", i % 2 === 0);
      fleet.run(7);
    }
    fleet.run(5000);
    assert.deepEqual(seen.d4, [true, 30]);
  });

  it("hears of a reboot that nobody noticed, and of a change made while cut off", () => {
    switchPump("d4", true);
    fleet.run(100);
    fleet.reboot("d4");
    fleet.run(5000);
    assert.deepEqual(seen.d4, [false, 30]);
    for (const [cutMs, on] of [
      [1500, true],
      [6000, false],
      [20_000, true],
    ]) {
      fleet.partition(["d4"]);
      switchPump("d4", on);
      fleet.run(cutMs);
      fleet.heal();
      fleet.run(12_000);
      assert.deepEqual(seen.d4, [on, 30]);
    }
  });
});
