import assert from "node:assert/strict";
import { RuledOutput } from "../../src/protocol/floor/ruled-output.js";
import { fleetWithFloors, floorOf } from "./bench.js";
import { assertWithin } from "./runs.js";

/** d2 has these outputs, and says `fleet.wishes` of them in every round. */
function fleetWith(...configs) {
  const [switches, wishes, outputs] = [[], {}, {}];
  let clock = () => 0;
  const onBoot = (node) => {
    if (node.name !== "d2") return;
    const siblings = [];
    for (const config of configs) {
      const onSwitch = (on) => switches.push({ t: clock(), name: config.name, on });
      siblings.push((outputs[config.name] = new RuledOutput(node.subscription, config, onSwitch, siblings)));
      node.device.attach(siblings.at(-1));
    }
    node.onView = () => Object.entries(wishes).forEach(([name, on]) => outputs[name].want(on));
  };
  const fleet = fleetWithFloors({ floorsOf: () => [floorOf(["d1", "d2", "d3"])], onBoot });
  clock = () => fleet.nowMs;
  switches.length = 0;
  return Object.assign(fleet, { switches, wishes, outputs });
}

describe("an output's least run", () => {
  /** Its run's length, when it is no longer wanted from its start on and `meanwhile` happens 3 s in. */
  function runMs(meanwhile, rules) {
    const fleet = fleetWith({ name: "pump", minOnMs: 20_500, ...rules });
    fleet.wishes.pump = true;
    fleet.until("it runs", () => fleet.outputs.pump.isOn(), 20_000);
    fleet.wishes.pump = false;
    fleet.run(3000);
    fleet.at("d2");
    meanwhile(fleet);
    fleet.run(40_000);
    const [on, off, ...later] = fleet.switches;
    assert.deepEqual([on.on, off.on, later], [true, false, []]);
    return off.t - on.t;
  }

  it("outlasts the wish, and keeps the floor meanwhile", () => {
    assert.equal(
      runMs(() => {}),
      20_500,
    );
    assert.equal(
      runMs((fleet) => fleet.at("d3").floors.get("water").request(), { floor: "water" }),
      20_500,
    );
  });

  it("is ended by stop(), and by a restart", () => {
    assertWithin(
      runMs((fleet) => fleet.outputs.pump.stop()),
      3000,
      3100,
      "a stopped run",
    );
    assertWithin(
      runMs((fleet) => fleet.reboot("d2")),
      3000,
      3100,
      "a run under a restart",
    );
  });

  it("is ended by five intervals in which the program says nothing", () => {
    assertWithin(
      runMs((fleet) => delete fleet.wishes.pump),
      7000,
      8100,
      "the run",
    );
  });

  it("is ended by a lost floor, and not taken up again when the floor could be had", () => {
    const cutOff = (fleet) => {
      fleet.partition(["d2"]);
      fleet.run(8000);
      fleet.heal();
    };
    assertWithin(runMs(cutOff, { floor: "water" }), 3000, 10_000, "the run");
  });

  it("does not lengthen a run that has had it", () => {
    const fleet = fleetWith({ name: "pump", minOnMs: 2000 });
    fleet.wishes.pump = true;
    fleet.run(5000);
    fleet.at("d2");
    fleet.outputs.pump.want(false);
    assert.equal(fleet.outputs.pump.isOn(), false);
  });
});

describe("interlocked outputs", () => {
  const pair = (rules) => [
    { name: "up", interlocks: [{ name: "down", deadMs: 2500 }], ...rules },
    { name: "down", interlocks: [{ name: "up", deadMs: 2500 }], ...rules },
  ];
  const story = ({ switches }) => switches.map(({ name, on }) => `${name} ${on ? "on" : "off"}`);

  it("are never on together, and the second starts after the dead time", () => {
    const fleet = fleetWith(...pair());
    Object.assign(fleet.wishes, { up: true, down: true });
    fleet.run(10_000);
    fleet.wishes.up = false;
    fleet.run(10_000);
    assert.deepEqual(story(fleet), ["up on", "up off", "down on"]);
    assertWithin(fleet.switches[2].t - fleet.switches[1].t, 2500, 2700, "the gap");
  });

  it("wait out the dead time after a restart, which may have ended a run", () => {
    const fleet = fleetWith(...pair());
    fleet.wishes.up = true;
    fleet.run(5000);
    Object.assign(fleet.wishes, { up: false, down: true });
    fleet.reboot("d2");
    const atMs = fleet.nowMs;
    fleet.at("d2");
    fleet.outputs.down.want(true);
    fleet.until("the other runs", () => fleet.outputs.down.isOn(), 10_000);
    assertWithin(fleet.switches.at(-1).t - atMs, 2500, 2700, "the gap");
  });

  it("wait for each other's least run, and share a floor", () => {
    const fleet = fleetWith(...pair({ minOnMs: 6000, floor: "water" }));
    fleet.wishes.up = true;
    fleet.until("it runs", () => fleet.outputs.up.isOn(), 20_000);
    Object.assign(fleet.wishes, { up: false, down: true });
    fleet.run(20_000);
    assert.deepEqual(story(fleet), ["up on", "up off", "down on"]);
    assertWithin(fleet.switches[2].t - fleet.switches[0].t, 8500, 11_000, "from start to start");
  });
});

describe("another board's output", () => {
  it("shows in each round while it is on and its board replies", () => {
    const fleet = fleetWith({ name: "pump" }, { name: "lamp" });
    const seen = () => {
      fleet.run(2000);
      return ["pump", "lamp"].map((name) => fleet.at("d3").round.isOn("d2", name));
    };
    fleet.wishes.pump = true;
    assert.deepEqual(seen(), [true, false]);
    Object.assign(fleet.wishes, { pump: false, lamp: true });
    assert.deepEqual(seen(), [false, true]);
    fleet.crash("d2");
    fleet.run(5000);
    assert.deepEqual(seen(), [false, false]);
  });
});
