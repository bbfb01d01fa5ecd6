import assert from "node:assert/strict";
import { acknowledge, defer } from "../../src/protocol/groups/deferrals.js";
import { groupOf } from "../../src/protocol/groups/tuple.js";
import { hostCapacity } from "../../src/protocol/base/limits.js";
import { exactly, inbox, post, Switchboard } from "./switchboard.js";

const ALARM = groupOf("alarm");

describe("two gateways that bridge two subscriptions", () => {
  let near;
  let far;
  let relays;

  function bridge(gateway, here, there) {
    const relay = (message) => {
      const deferral = defer(here.groups(gateway), message);
      const answer = (by) => acknowledge(here.groups(gateway), deferral, by);
      const { origin, reliability, timeoutMs } = message;
      const isEmpty = there.groups(gateway).members(message.to.type).length === 0;
      relays++;
      if (reliability === "all" && isEmpty) return answer([]);
      const progress = reliability === "all" ? undefined : answer;
      const done = (outcome) => outcome.acknowledged && answer(outcome.by);
      there.groups(gateway).send(message.to, message.body, { origin, reliability, timeoutMs, progress, done });
    };
    here.groups(gateway).listen("alarm", relay, { bridge: true });
  }

  function run(ms) {
    for (let i = 0; i < ms; i += 5) for (const board of [near, far]) board.run(5);
  }

  beforeEach(() => {
    near = new Switchboard(["n1", "n2", "g1", "g2"], { seed: 1, capacity: hostCapacity() });
    far = new Switchboard(["f1", "f2", "g1", "g2"], { seed: 2, capacity: hostCapacity() });
    relays = 0;
    for (const gateway of ["g1", "g2"]) {
      bridge(gateway, near, far);
      bridge(gateway, far, near);
    }
    run(10);
  });

  for (const reliability of ["unreliable", "at-least-one"])
    it(`bring an ${reliability} message once, under its sender's name, and never back`, () => {
      const senders = [];
      far.groups("f1").listen("alarm.fire", (message) => senders.push(message.from.device));
      run(10);
      const outcome = post(near.groups("n1"), groupOf("alarm.fire"), "smoke", { reliability });
      run(6000);
      assert.deepEqual([senders, relays], [["n1"], 2]);
      assert.deepEqual(outcome, reliability === "unreliable" ? {} : { acknowledged: true, by: ["f1"] });
    });

  it("are no members, so a message to an empty group times out", () => {
    const outcomes = ["at-least-one", "all"].map((reliability) => post(near.groups("n1"), ALARM, "", { reliability }));
    run(6000);
    assert.deepEqual(outcomes, Array(2).fill({ acknowledged: false, by: [] }));
    assert.deepEqual(near.groups("n1").members("alarm"), []);
  });

  it("count a far member once towards n, beside the near ones", () => {
    inbox(far.groups("f1"), "alarm");
    inbox(near.groups("n2"), "alarm");
    run(10);
    const [two, three] = [2, 3].map((reliability) => post(near.groups("n1"), ALARM, "", { reliability }));
    run(6000);
    assert.deepEqual(two, { acknowledged: true, by: ["f1", "n2"] });
    assert.deepEqual(three, { acknowledged: false, by: ["f1", "n2"] });
  });

  it("count once a device that is on both sides", () => {
    inbox(far.groups("f1"), "alarm");
    inbox(near.boot("f1"), "alarm");
    near.reseat([...near.slots, "f1"]);
    for (const delayMs of [2, 300]) {
      near.fate = ({ from }) => [from === "f1" ? delayMs : 2];
      const outcome = post(near.groups("n1"), ALARM, "", { reliability: 2 });
      run(6000);
      assert.deepEqual(outcome, { acknowledged: false, by: ["f1"] });
    }
  });

  it("make an all wait for the far members, but not for an empty far group", () => {
    inbox(near.groups("n2"), "alarm");
    run(10);
    const nearOnly = post(near.groups("n1"), ALARM, "", { reliability: "all" });
    run(50);
    assert.deepEqual(nearOnly, { acknowledged: true, by: ["n2"] });

    for (const name of ["f1", "f2"]) inbox(far.groups(name), "alarm");
    run(10);
    far.fate = ({ to, sentAtMs }) => (to === "f2" && sentAtMs < 2000 ? [] : [2]);
    const both = post(near.groups("n1"), ALARM, "", { reliability: "all" });
    run(1500);
    assert.deepEqual(both, {});
    run(1000);
    assert.deepEqual(both, { acknowledged: true, by: ["f1", "f2", "n2"] });
  });

  it("carry a message for a named far device, and none for a near one", () => {
    const boxes = ["f1", "f2"].map((name) => inbox(far.groups(name), "alarm"));
    post(near.groups("n1"), exactly("alarm", "n2"), "near");
    post(near.groups("g1"), exactly("alarm", "n2"), "near");
    const outcome = post(near.groups("n1"), exactly("alarm", "f2"), "far");
    run(6000);
    assert.deepEqual([boxes, relays, outcome], [[[], ["far"]], 2, { acknowledged: true, by: ["f2"] }]);
  });

  it("carry what a gateway itself sends", () => {
    const bodies = inbox(far.groups("f1"), "alarm");
    near.fate = () => [];
    const outcome = post(near.groups("g1"), ALARM, "own");
    run(100);
    assert.deepEqual([bodies, outcome], [["own"], { acknowledged: true, by: ["f1"] }]);
  });
});
