import assert from "node:assert/strict";
import { Judge } from "../../sim/checks/judge.js";
import { keyOfLabel } from "../../sim/world/keys.js";
import { scenarioOf } from "./support.js";

const ALL = ["d1", "d2", "d3"];
const seconds = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);
const at = (second, device, event, fields) => ({ t: second * 1000, device, event, ...fields });
const action = (second, device, verb, fields) => at(second, device, "action", { verb, ...fields });
const holding = (second, device, fence, until) =>
  at(second, device, "floor", { name: "master", held: true, fence, until: until * 1000 });
const pump = (second, device, on) => at(second, device, "output", { name: "pump", on });

/** Whole rounds, one a second, under the first of `members`. */
function rounds(from, to, members = ALL) {
  return seconds(from, to).flatMap((second) => {
    const round = `${members[0]}/${second}`;
    const readings = { d2: { temperature: 20 } };
    return [
      ...members.map((name) =>
        at(second, name, "pulse", { round, possessor: members[0], members, wait: 1000, state: "" }),
      ),
      ...members.map((name) => at(second + 0.1, name, "receipt", { round })),
      ...members.map((name) => at(second + 0.1, name, "view", { round, heard: members, readings })),
    ];
  });
}

/** Judges a made-up trace, and gives what is wrong with it. */
function faultsOf(events, document = {}, isLinked = () => true) {
  const scenario = scenarioOf({ duration: "100s", devices: 3, ...document });
  const judge = new Judge(scenario, {
    isRunning: () => true,
    linkOf: (a, b) => (isLinked(a, b) ? scenario.network : undefined),
  });
  const ticks = seconds(0, scenario.durationMs / 1000).map((second) => at(second + 0.5, null, "tick"));
  for (const event of [...events, ...ticks].sort((a, b) => a.t - b.t))
    if (event.event === "tick") judge.tick(event.t);
    else if (event.event === "wire") judge.overhear(event.device, event.datagram);
    else judge.observe(event);
  judge.end(scenario.durationMs);
  return judge.violations.map(({ check, text }) => `${check}: ${text}`).join("\n");
}

const healthy = rounds(0, 100);
const except = (second, device, ...kinds) =>
  healthy.filter((e) => !(Math.floor(e.t / 1000) === second && e.device === device && kinds.includes(e.event)));
const removal = [
  action(9.2, "d3", "remove"),
  at(9.5, "d2", "verdict", { assertion: "remove", subject: "d3", outcome: "accepted" }),
];
const relapse = [...rounds(0, 10), ...removal, ...rounds(10, 20, ["d1", "d2"]), ...rounds(20, 100)];
const split = [...rounds(0, 100, ["d1", "d2"]), ...rounds(0, 100, ["d3"])];
const sending = action(5, "d1", "send", { body: "open sesame", reliability: "at-least-one" });
const arrival = (second) => at(second, "d2", "message", { from: "d1", type: "door", body: "open sesame" });
const acknowledged = at(6, "d1", "sent", { body: "open sesame", outcome: "acknowledged", by: ["d2"] });
const queued = action(5, "d1", "send", { body: "queued", reliability: "all" });
const refused = at(5.5, "d1", "drop", { reason: "sends-full" });
const heaps = (bytesAt) => seconds(1, 10).map((i) => at(i * 10, "d1", "heap", { bytes: bytesAt(i) }));
const healthyWith = (...events) => [...healthy, ...events];

describe("the checks of the guarantees", () => {
  const broken = [
    ["a receipt for a pulse that a member missed", except(5, "d3", "pulse"), /^1\..*which d3 had not got/],
    [
      "a view that lists a member which missed the pulse",
      except(5, "d3", "pulse").filter((e) => e.event !== "receipt"),
      /^1\..*heard d3/,
    ],
    ["a pulse that is accepted twice", healthyWith({ ...healthy[1], t: 7500 }), /^1\..*twice/],
    ["a pulse that nobody emitted", healthyWith({ ...healthy[1], round: "forged" }), /^1\..*nobody emitted/],
    ["a pulse accepted by a device that it omits", healthyWith({ ...healthy[1], members: ["d1"] }), /roster omits it/],
    ["two possessors on a steady network", split, /^2\..*connected/],
    ["a fleet that has stopped pulsing", rounds(0, 50), /^2\..*no pulse/],
    ["an accepted removal that the next pulse lacks", healthyWith(...removal), /^3\..*next pulse/],
    ["a removed device that comes back unasked", relapse, /^3\..*roster again/],
    ["a message that arrives twice", healthyWith(sending, arrival(5.1), arrival(5.2), acknowledged), /^4\..*twice/],
    ["a message that nobody sent", healthyWith(arrival(5)), /^4\..*never sent/],
    ["a false acknowledgement", healthyWith(sending, acknowledged), /^4\..*without getting it/],
    [
      "too few acknowledgements",
      healthyWith({ ...sending, reliability: 2 }, arrival(5.1), acknowledged),
      /^4\..*by only 1/,
    ],
    ["a send that never ends", healthyWith(sending), /^4\..*never learned/],
    ["two sends with one refusal between them", healthyWith(sending, queued, refused), /^4\..*never learned/],
    ["two holders", healthyWith(holding(5, "d1", 1, 12), holding(11, "d2", 2, 18)), /^5\..*both hold/],
    ["a fence that does not rise", healthyWith(holding(5, "d1", 4, 6), holding(7, "d2", 4, 9)), /^5\..*fence 4/],
    [
      "a body in the clear",
      healthyWith(sending, at(5, "d1", "wire", { datagram: Buffer.from("..open sesame..") })),
      /^6\..*clear/,
    ],
    ["the key in the clear", healthyWith(at(5, "d1", "wire", { datagram: keyOfLabel("") })), /^6\..*the key/],
    ["a heap that grows", healthyWith(...heaps((i) => 9000 + 1100 * i)), /^7\..*grew/],
    ["a flash write in a steady fleet", healthyWith(at(60, "d2", "flash", { bytes: 8 })), /^7\..*flash/],
    ["two pumps on one floor", healthyWith(pump(5, "d1", true), pump(6, "d2", true)), /on together/],
    ["a panic", healthyWith(at(5, "d1", "panic", { reason: "out of memory" })), /panicked: out of memory/],
  ];
  for (const [fault, events, message] of broken) it(`catch ${fault}`, () => assert.match(faultsOf(events), message));

  it("catch devices that mix across keys", () => {
    assert.match(faultsOf(healthy, { devices: ["d1", "d2", { name: "d3", key: "other" }] }), /^6\..*another key/m);
  });

  const reboot = [at(5.15, "d2", "down"), at(5.15, "d2", "boot")];
  const allowed = [
    ["a healthy fleet", healthy],
    ["a removed device that is added again", [...relapse, action(19.5, "d3", "add")]],
    [
      "a message that arrives again after a reboot",
      healthyWith(sending, arrival(5.1), ...reboot, arrival(5.2), acknowledged),
    ],
    [
      "a refusal while a later send is queued",
      healthyWith(sending, queued, refused, at(7, "d1", "sent", { body: "queued", outcome: "timeout", by: [] })),
    ],
    ["a new holder once the last is down", healthyWith(holding(5, "d2", 1, 12), ...reboot, holding(6, "d1", 2, 13))],
    [
      "a lower fence after an erase",
      healthyWith(holding(5, "d1", 4, 6), action(6, "d3", "reboot", { erase: true }), holding(7, "d2", 1, 9)),
    ],
    ["a flash write before a grant", healthyWith(at(60, "d2", "flash", { bytes: 8 }), holding(62, "d1", 1, 69))],
    ["a heap that only wavers", healthyWith(...heaps((i) => 9000 + 900 * (i % 2)))],
  ];
  for (const [sight, events] of allowed) it(`allow ${sight}`, () => assert.equal(faultsOf(events), ""));

  it("allow two possessors with only one-way links between them", () => {
    assert.equal(
      faultsOf(split, {}, (_, to) => to !== 2),
      "",
    );
  });
});

describe("the checks of stated outcomes", () => {
  const datagrams = seconds(0, 100).flatMap((second) => Array(9).fill(at(second, "d1", "datagram", { bytes: 40 })));
  const handedOver = [...rounds(0, 15), ...rounds(15, 100, ["d2", "d1", "d3"])];
  const shrunk = [...rounds(0, 12), ...rounds(12, 14, ["d1", "d2"]), ...rounds(14, 100)];
  const leases = healthyWith(holding(5, "d1", 1, 12), holding(11, "d1", 1, 18), holding(19, "d1", 1, 26));
  const turns = healthyWith(pump(5, "d1", true), pump(6, "d1", false), pump(7, "d2", true));
  const cases = [
    [except(15, "d2", "receipt"), "steady 10s..20s all receipts=0.96", "steady 10s..20s all", /96\.66%.*d2 had none/],
    [shrunk, "steady 14s..20s all", "steady 10s..20s all", /has the roster d1,d2/],
    [handedOver, "kept 15s..20s all", "kept 10s..20s all", /d2 follows d2/],
    [shrunk, "kept 10s..20s d1,d2", "kept 10s..20s all", /d3 is not in/],
    [[...rounds(0, 12), ...rounds(15, 100)], "kept 15s..20s all", "kept 10s..20s all", /only 7 rounds/],
    [shrunk, "out 12s..14s d3", "out 12s..15s d3", /d3 is in d1's roster/],
    [healthyWith(...datagrams), "traffic 10s..20s max=3", "traffic 10s..20s max=2.9", /3\.00 datagrams/],
    [
      healthy,
      "reading 10s..20s d1 of=d2.temperature is=20",
      "reading 10s..20s d1 of=d2.temperature is=null",
      /d1 saw 20/,
    ],
    [
      healthy,
      "reading 10s..20s d1 of=d3.temperature is=null",
      "reading 10s..20s d1 of=d3.temperature is=0",
      /d1 saw null/,
    ],
    [leases, "holds 5s..18s d1", "holds 5s..20s d1", /lost the floor/],
    [turns, "pumps 0s..20s d1,d2", "pumps 0s..20s all", /d3 never ran/],
    [turns, "off 0s..4s d1", "off 0s..20s d1", /d1's pump was on/],
    [healthyWith(...heaps(() => 9000)), "heap 0s..100s max=9000", "heap 0s..100s max=8999", /used 9000/],
    [
      healthyWith(...heaps((i) => (i < 3 ? 5000 : 9000))),
      "heap 30s..100s max=9000",
      "heap 0s..40s max=9000",
      /grew by 4000/,
    ],
    [healthy, "count 10s..20s d2 event=pulse min=10 max=10", "count 10s..20s d2 event=pulse min=11", /there are 10/],
    [healthy, "count 10s..20s event=pulse state=night max=0", "count 10s..20s event=pulse max=29", /more than 29/],
  ];
  for (const [events, right, wrong, message] of cases)
    it(`tell "${right}" from "${wrong}"`, () => {
      assert.equal(faultsOf(events, { expect: [right] }), "");
      assert.match(faultsOf(events, { expect: [wrong] }), message);
    });

  it("count rounds by the possessor's clock", () => {
    const events = [...rounds(0, 50), ...rounds(52, 100)];
    const devices = (drift) => [{ name: "d1", clock: { drift } }, { name: "d2" }, { name: "d3" }];
    const judged = (drift) => faultsOf(events, { devices: devices(drift), expect: ["kept 0s..100s all"] });
    assert.match(judged(0), /only 98 rounds/);
    assert.equal(judged(-0.004), "");
  });
});

describe("the check of guarantee 8", () => {
  const slowRounds = (share) =>
    seconds(0, 75).flatMap((i) => [
      ...rounds(2 * i, 2 * i + 1).map((event) => (event.event === "pulse" ? { ...event, wait: 2000 } : event)),
      at(2 * i + 0.2, "d1", "load", { share }),
    ]);
  const judged = (events) => faultsOf(events, { duration: "150s", cpu: 1 });

  it("finds a fleet that pulses and gets no receipts", () => {
    assert.match(faultsOf(healthy.filter(({ event, t }) => event !== "receipt" || t < 60_000)), /^8\..*no receipt/);
  });

  it("lets a loaded fleet wait longer than its interval, and no other", () => {
    assert.equal(judged(slowRounds(0.5)), "");
    assert.match(judged(slowRounds(0.05)), /^8\..*d1 still waits 2000 ms/);
  });
});

describe("the checks, with a follower", () => {
  const devices = ["d1", { name: "d2", role: "follower" }, "d3"];
  const loneView = (device, heard) => at(5, device, "view", { round: `${device}/own/1`, heard, readings: {} });

  it("let it alone have a view with no pulse, of itself alone", () => {
    assert.equal(faultsOf([...healthy, loneView("d2", ["d2"])], { devices }), "");
    assert.match(faultsOf([...healthy, loneView("d2", ["d1", "d2"])], { devices }), /nobody emitted/);
    assert.match(faultsOf([...healthy, loneView("d3", ["d3"])], { devices }), /nobody emitted/);
  });

  it("expect no roster across it", () => {
    const split = [...rounds(0, 100, ["d1", "d2"]), ...rounds(0, 100, ["d3"])];
    const isInLine = (a, b) => Math.abs(a - b) === 1;
    assert.equal(faultsOf(split, { devices }, isInLine), "");
    assert.match(faultsOf(split, {}, isInLine), /^2\./);
  });
});
