import assert from "node:assert/strict";
import fc from "fast-check";
import { loadFleet } from "../../src/fleet/fleet.js";
import { FileError } from "../../src/yaml/problems.js";
import { folderWith, GREENHOUSE, parse } from "./project.js";

function problemsOf(text) {
  try {
    parse(text);
  } catch (error) {
    if (error instanceof FileError) return error.problems;
    throw error;
  }
  return [];
}

function assertRefused(text, line, cause) {
  const problems = problemsOf(text);
  const said = problems.map((problem) => `${problem.line}: ${problem.message}`).join("\n");
  assert.ok(
    problems.some((problem) => problem.line === line && cause.test(problem.message)),
    `it said:\n${said}`,
  );
}

const edited = (from, to) => GREENHOUSE.replace(from, to);
const repeat = (count, item) => Array.from({ length: count }, (_, i) => item(i));
const fleetOf = (lines) => ["version: 1", "fleet: f", ...lines].join("\n");

describe("a mistake in a fleet file gets its line and cause", () => {
  const mistakes = {
    "a misspelt key": [edited("interval", "intervall"), 3, /"intervall" is not a known key.*Did you mean "interval"/],
    "a misspelt key of a sensor": [edited("every", "evry"), 12, /"evry".*Did you mean "every"/],
    "an unknown driver": [edited("sht30", "sht31"), 12, /"sht31".*Did you mean "sht30"/],
    "a sensor without a driver": [edited("driver: sht30, ", ""), 12, /"driver" is missing/],
    "a duplicate name": [edited("bed-2: {", "bed-1: {"), 20, /"bed-1" is a duplicate.*line 19/],
    "a duplicate in another case": [edited("bed-2: {", "BED-1: {"), 20, /"BED-1" is a duplicate.*line 19/],
    "two names with one id": [fleetOf(["hosts:", "- costarring", "- liquid"]), 5, /"liquid" and "costarring".*same id/],
    "Wi-Fi followers and nobody to possess": [
      fleetOf(["devices:", "  a: { board: esp32c3_supermini, role: follower }"]),
      4,
      /nobody can send the pulse.*address under "gateways"/,
    ],
    "wired followers and nobody to possess": [
      fleetOf(["devices:", "  a: { board: waveshare_esp32s3_eth, role: follower }"]),
      4,
      /nobody can send the pulse.*name under "hosts"/,
    ],
    "a pin used twice": [edited("pin: 26", "pin: 21"), 15, /pin 21 is used twice: by "pump", and by I2C's SDA/],
    "a pin of the kind used again": [edited("bed-1: { kind: bed", "bed-1: { kind: bed, led: 26"), 15, /twice.*line 19/],
    "a pin that the board lacks": [edited("pin: 26", "pin: 7"), 15, /pin 7 is not a free pin of esp32_devkit_c/],
    "an output on an input pin": [edited("pin: 26", "pin: 35"), 15, /only an input\. Use one of: 4, 5, 13/],
    "a voltage on a digital pin": [
      edited("pin: 3 }", "pin: 5 }"),
      24,
      /cannot read a voltage\. Use one of: 0, 1, 2, 3, 4\./,
    ],
    "an unknown voter": [edited("tank]", "tnak]"), 6, /"tnak" is not a device.*Did you mean "tank"/],
    "a voter listed twice": [edited("tank]", "Bed-1]"), 6, /duplicate/],
    "an unknown kind": [edited("kind: bed }", "kind: bd }"), 19, /"bd" is not a kind.*"bed"/],
    "an unknown board": [edited("esp32c3_supermini", "esp32c3-supermini"), 22, /Did you mean "esp32c3_supermini"/],
    "an unknown floor": [edited("floor: water", "floor: waters"), 15, /"waters" is not a floor/],
    "a misspelt setting": [edited("dry: 40", "dyr: 40"), 20, /"dyr" is not a setting.*"dry"/],
    "a setting out of range": [edited("dry: 40", "dry: 70"), 20, /above its max of 60/],
    "a setting of another type": [edited("dry: 40", "dry: true"), 20, /must be a number/],
    "a time without a unit": [edited("2s", "2"), 3, /"2" is not a time/],
    "an interval past the limit": [edited("2s", "50ms"), 3, /the least is 100ms/],
    "a lease too short to renew": [edited("tank] }", "tank], lease: 2s }"), 6, /at least 6s/],
    "a calibration written backwards": [edited("[0.35, 100]", "[100, 0.35]"), 13, /raw first/],
    "one unit for several quantities": [edited("every: 10s", "unit: F"), 12, /Choose it with "measure"/],
    "a name past 24 bytes": [edited("bed-2: {", `${"é".repeat(13)}: {`), 20, /26 bytes of UTF-8/],
    "a reserved name": [edited("bed-2: {", "All: {"), 20, /"All" is reserved/],
    "a later version": [edited("version: 1", "version: 2"), 1, /Upgrade/],
    "a tab": [edited("  bed-1", "\tbed-1"), 19, /tab/],
    "a missing space": [edited("pin: 26", "pin:26"), 15, /space after the colon/],
    "a tether without a gateway": [
      fleetOf(["devices: { a: { board: esp32_bare, link: tether } }"]),
      3,
      /needs a gateway/,
    ],
    "an I2C chip without pins": [
      fleetOf(["devices:", "  a: { board: esp32_bare, sensors: { x: { driver: aht20 } } }"]),
      4,
      /i2c:/,
    ],
    "Home Assistant without a broker": [fleetOf(["gateway:", "  homeAssistant: true"]), 4, /Add "mqtt"/],
    "one address for two boards": [
      fleetOf([
        "devices:",
        ...["a", "b"].map(
          (name) => `  ${name}: { board: lilygo_t_eth_lite_s3, link: { type: w5500, address: 10.0.0.2/8 } }`,
        ),
      ]),
      5,
      /"b" has the address of "a"/,
    ],
    "nothing at all": ["# to do\n", 1, /the file is empty/],
  };
  for (const [mistake, [text, line, cause]] of Object.entries(mistakes))
    it(mistake, () => assertRefused(text, line, cause));

  it("once, though several devices share the kind", () => {
    assert.equal(problemsOf(edited("pin: 26", "pin: 7")).length, 1);
  });

  it("without repeating a secret that does not belong there", () => {
    for (const line of [
      "key: hunter2",
      "wifi: { password: hunter2 }",
      "gateway: { mqtt: { url: 'mqtt://me:hunter2@b' } }",
    ])
      assert.throws(
        () => parse(fleetOf([line])),
        (error) => /:3: .*secrets\.yaml/.test(error.message) && !error.message.includes("hunter2"),
      );
  });

  it("once for a kind's pin, with the device that it was found on", () => {
    const text = GREENHOUSE.replace("pin: 26", "pin: 34").replace("bed-2: { kind: bed,", "$& led: 4,");
    assert.deepEqual(
      problemsOf(text).map(({ message }) => message.split(":")[0]),
      ['on "bed-1", pin 34 is used twice'],
    );
  });

  it("with no control character that a terminal would obey", () => {
    assert.throws(
      () => parse(fleetOf(['"\\e[2J": 1'])),
      (error) => error.message.includes('"\\u001b[2J"'),
    );
  });

  it("and never a crash, whatever is cut out or typed in", () => {
    const scraps = fc.constantFrom(
      "",
      ":",
      "[",
      "{",
      "\n",
      " ",
      "- ",
      "*",
      "&a ",
      "null",
      "constructor",
      "__proto__",
      "? ",
      "!x ",
    );
    const edit = fc.tuple(fc.nat(GREENHOUSE.length), fc.nat(30), scraps);
    const isLocated = ([at, length, scrap]) =>
      problemsOf(GREENHOUSE.slice(0, at) + scrap + GREENHOUSE.slice(at + length)).every(
        ({ line, message }) => line >= 1 && line <= 26 && !/undefined|\0|NaN/.test(message),
      );
    fc.assert(fc.property(edit, isLocated), { seed: 1, numRuns: 300 });
  });
});

describe("a fleet file past a limit is refused", () => {
  const custom = (count) => `{ ${repeat(count, (i) => `s${i}: { driver: custom, source: s.ts }`).join(", ")} }`;
  const boards = (count, sensors = "{}") =>
    fleetOf(["devices:", ...repeat(count, (i) => `  d${i + 1}: { board: esp32_bare, sensors: ${sensors} }`)]);

  it("at the 65th member", () => {
    assert.deepEqual(problemsOf(boards(64)), []);
    assertRefused(boards(65), 68, /"d65" does not fit.*64 members/);
  });

  it("at a device's ninth reading", () => assertRefused(boards(1, custom(9)), 4, /"s8" does not fit.*8 readings/));

  it("at a subscription's 257th reading", () => {
    assert.deepEqual(problemsOf(boards(32, custom(8))), []);
    assertRefused(boards(33, custom(8)), 36, /"d33" does not fit.*256 readings/);
  });

  it("at a board's third subscription and fifth floor", () => {
    const three = ["subscriptions: { b: , c: }", "devices: { a: { board: esp32_bare, subscriptions: [f, b, c] } }"];
    assertRefused(fleetOf(three), 4, /at most 2 subscriptions/);
    assertRefused(
      fleetOf(["hosts: h", "floors:", ...repeat(5, (i) => `  f${i}: { voters: h }`)]),
      9,
      /at most 4 floors/,
    );
  });

  it("for its size, its nesting or its aliases", () => {
    assert.throws(() => loadFleet(folderWith({ "fleet.yaml": "#".repeat(600_000) })), /too large: the limit is 512 KB/);
    assertRefused(`a: ${"[".repeat(20_000)}`, 1, /nesting is too deep/);
    assertRefused("a: &a [*a]", 1, /refers to itself/);
    const bomb = ["a0: &a0 x", ...repeat(12, (i) => `a${i + 1}: &a${i + 1} [${repeat(9, () => `*a${i}`)}]`)].join("\n");
    assert.throws(() => parse(bomb), /aliases expand the file past its limit/);
  });
});
