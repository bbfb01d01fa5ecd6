import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { loadScenario } from "../../sim/scenario/load.js";
import { scenarioProblems } from "../../sim/scenario/parse.js";
import { InputError } from "../../src/base/errors.js";
import { scenarioOf, temporaryFolder } from "./support.js";

const linksOf = (topology, devices) =>
  scenarioOf({ duration: "1s", devices, topology })
    .links.map(([a, b]) => `${a + 1}-${b + 1}`)
    .join(" ");

describe("a scenario file", () => {
  const inFolder = temporaryFolder();

  it("fills in every default", () => {
    const { seed, devices, network, links } = scenarioOf("duration: 1m\ndevices: 3");
    const floors = [{ name: "master", voters: ["d1", "d2", "d3"], leaseMs: 7000 }];
    assert.equal(seed, 1);
    assert.equal(links.length, 3);
    assert.deepEqual(network, { loss: 0, delayMs: 2, jitterMs: 0, duplicate: 0 });
    assert.deepEqual(devices[2].subscriptions, [{ name: "default", intervalMs: 1000, invited: false, floors }]);
    assert.deepEqual(devices[2].sensors, [{ name: "temperature", everyMs: 1000, staleMs: 2000 }]);
    assert.deepEqual(devices[2].values, { temperature: 20 });
    assert.deepEqual(devices[2].outputs, [{ name: "pump", floor: "master" }]);
  });

  it("links devices as each topology says", () => {
    assert.equal(linksOf("line", 4), "1-2 2-3 3-4");
    assert.equal(linksOf("ring", 4), "1-2 1-4 2-3 3-4");
    assert.equal(linksOf("star", 4), "1-2 1-3 1-4");
    assert.equal(linksOf("grid", 5), "1-2 1-4 2-3 2-5 4-5");
    assert.equal(linksOf([["d3", "d1"]], 3), "3-1");
  });

  it("puts events in order of time, and keeps the file's order within a time", () => {
    const events = [
      { at: "9s", crash: "d1" },
      { at: "2s", start: "d2" },
      { at: "2s", crash: "d2" },
    ];
    const verbs = scenarioOf({ duration: "1m", devices: 2, events }).events.map(({ action }) => action.verb);
    assert.deepEqual(verbs, ["start", "crash", "crash"]);
  });

  it("reads an outcome alike from a comment, a line and a map", () => {
    const { outcomes } = scenarioOf(`#> steady 20s..1m d1..d3 receipts=0.9
duration: 1m
devices: 3
expect:
  - steady 20s..1m all receipts=0.9
  - { check: steady, from: 20s, to: 1m, devices: [d1, d2, d3], receipts: 0.9 }`);
    const meant = {
      check: "steady",
      fromMs: 20000,
      toMs: 60000,
      devices: ["d1", "d2", "d3"],
      options: { receipts: "0.9" },
    };
    assert.deepEqual(
      outcomes.map((outcome) => ({ ...outcome, text: "" })),
      Array(3).fill({ ...meant, text: "" }),
    );
  });

  it("keeps the spaces of a quoted value, and shows a map as a line that means the same", () => {
    const line = 'count 1s..9s d1 event=log text="shut  in 5 s, x=1" min=1';
    const map = {
      check: "count",
      from: "1s",
      to: "9s",
      devices: "d1",
      event: "log",
      text: "shut  in 5 s, x=1",
      min: 1,
    };
    const { outcomes } = scenarioOf({ duration: "1m", devices: 3, expect: [line, map] });
    assert.deepEqual(outcomes[0].options, { event: "log", text: "shut  in 5 s, x=1", min: "1" });
    assert.deepEqual(outcomes[1], outcomes[0]);
  });

  const clean = "#> kept 5s..9s café\nduration: 10s\ndevices: [café, hall]\nevents:\n  - { at: 1s, crash: café }\n";
  const savedForms = {
    "a byte order mark": `\ufeff${clean}`,
    "CRLF line ends": clean.replaceAll("\n", "\r\n"),
    "UTF-16": Buffer.from(`\ufeff${clean}`, "utf16le"),
    "capital letters": clean.replace("duration", "Duration").replace("crash: café", "CRASH: Café"),
    "a space in a time": clean.replace("10s", "10 s").replace("5s..9s", "5 s..9 s"),
    "decomposed accents": clean.normalize("NFD"),
  };
  for (const [form, content] of Object.entries(savedForms))
    it(`means the same with ${form}`, () => {
      const meaning = (scenario) => ({ ...scenario, title: "", outcomes: { ...scenario.outcomes[0], text: "" } });
      writeFileSync(inFolder("saved.yaml"), content);
      assert.deepEqual(meaning(loadScenario(inFolder("saved.yaml"))), meaning(scenarioOf(clean)));
    });

  const event = (text) => `duration: 1m\ndevices: 3\nevents:\n  - { at: 1s, ${text} }`;
  const stated = (text) => `duration: 1m\ndevices: 3\n#> ${text}`;
  const aliases = Array.from({ length: 12 }, (_, i) => `k${i + 1}: &k${i + 1} [${Array(9).fill(`*k${i}`)}]`);
  const refusals = [
    ["a misspelt key", "duration: 1m\ndevices: 3\ntopolgy: line", /:3: .*Did you mean "topology"/],
    ["a topology left blank", "duration: 1m\ndevices: 3\ntopology:", /:3: "topology" has no value/],
    ["a lease past its limit", "duration: 1m\ndevices: 3\nfloor: { lease: 2d }", /:3: .*most is 1d/],
    ["no duration", "devices: 3", /:1: "duration" is missing/],
    ["a time with no unit", "duration: 60\ndevices: 3", /:1: "60" is not a time/],
    ["a 65th member", "duration: 1m\ndevices: 65", /:2: .*limit is 64/],
    ["a billion members", "duration: 1m\ndevices: 1000000000", /:2: .*limit is 64/],
    ["a reserved name", "duration: 1m\ndevices:\n  - a\n  - Holder", /:4: .*reserved/],
    ["a duplicate name", "duration: 1m\ndevices:\n  - a\n  - { name: A }", /:4: .*duplicate/],
    ["an unknown voter", "duration: 1m\ndevices: 3\nfloor: { voters: [d1, d9] }", /:3: "d9" is not a device/],
    ["an interval past the limits", "duration: 1m\ndevices: 3\ninterval: 50ms", /:3: .*least is 100ms/],
    ["a loss above 1", "duration: 1m\ndevices: 3\nnetwork: { loss: 10 }", /:3: "loss" must be at most 1/],
    ["an unknown device", event("crash: d4"), /:4: "d4" is not a device/],
    ["an event with no verb", event("erase: true"), /:4: this event has no verb/],
    ["two verbs", event("crash: d1, start: d2"), /:4: .*two verbs/],
    ["a verb without its detail", event("freeze: d1"), /:4: "freeze" needs "for"/],
    ["another verb's detail", event("crash: d1, erase: true"), /:4: "erase" does not go with "crash"/],
    ["an unknown sensor", event("sensor: d1, set: { temprature: 3 }"), /:4: .*Did you mean "temperature"/],
    ["a malformed type", event("interest: d1, type: a..b"), /:4: .*empty segment/],
    ["a state past its limit", event(`state: ${"é".repeat(33)}`), /:4: .*66 bytes/],
    ["an unknown check", stated("stedy 1s..9s d1"), /:3: .*Did you mean "steady"/],
    ["an outcome that could never fail", stated("count 1s..9s event=flsh max=0"), /:3: .*Did you mean "flash"/],
    ["an open quote", stated('count 1s..9s text="door shut max=0'), /:3: .*opens a quote/],
    ["an outcome after the end", stated("steady 2m..3m all"), /:3: .*when the run is over/],
    ["an alias bomb", ["k0: &k0 [x]", ...aliases].join("\n"), /aliases expand the file/],
    ["deep nesting", `duration: ${"[".repeat(5000)}${"]".repeat(5000)}`, /nesting is too deep/],
    ["a huge file", `# ${"x".repeat(600_000)}`, /too large/],
  ];
  for (const [fault, text, message] of refusals)
    it(`is refused, with line and cause, for ${fault}`, () => {
      assert.throws(
        () => scenarioOf(text),
        (error) =>
          error instanceof InputError &&
          error.message.startsWith("test.yaml:") &&
          !assert.match(error.message, message),
      );
    });

  it("gives an editor every problem with its line", () => {
    const problems = scenarioProblems(`${event("crash: d7")}\n  - { at: 2s, want: d1 }`, "a.yaml");
    assert.deepEqual(
      problems.map(({ line }) => line),
      [4, 5],
    );
  });
});
