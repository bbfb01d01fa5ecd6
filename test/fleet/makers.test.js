// The fleet file's keys for rules, choices and chips.
import assert from "node:assert/strict";
import { suggest } from "../../src/base/spelling.js";
import { deviceValue } from "../../src/fleet/setting-values.js";
import { partsOf } from "../../src/toolchain/parts.js";
import { parse } from "./project.js";

const fleetOf = (keys, top = "") =>
  parse(`version: 1\nfleet: f\n${top}\ndevices:\n  a: { board: esp32_devkit_c, ${keys} }\n`);

describe("a mistake in a maker's keys gets its cause", () => {
  const mistakes = [
    ["outputs: { p: { pin: 26, priority: 1 } }", /Give the output a "floor"/],
    ["outputs: { p: { pin: 26, minOn: 2m, maxOn: 1m } }", /least run is longer than the longest/],
    ["outputs: { up: { pin: 26, interlock: dwon }, down: { pin: 27 } }", /Did you mean "down"/],
    ["outputs: { up: { pin: 26, interlock: up } }", /with itself/],
    ["outputs: { up: { pin: 26, deadTime: 1s } }", /Name one with "interlock"/],
    ["settings: { mode: { choices: [eco, auto], default: boost } }", /"boost" is not a choice/],
    ["settings: { mode: { choices: [eco, auto], min: 1 } }", /has choices, so it has no min/],
    ["sensors: { s: { driver: analog, pin: 34, range: [5, 1] } }", /no value lies in this range/],
    ["sensors: { a: { driver: sht4x }, b: { driver: ina219, address: 0x44 } }", /another "address"/],
    ["sensors: { a: { driver: ads1115 }, b: { driver: ads1115 } }", /its own "channel"/],
    ["sensors: { t: { driver: ds18b20, id: 28ff641e0f000035 } }", /not a DS18B20's id/],
    ["stored: { a: 0, b: 0, c: 0, d: 0, e: 0, f: 0, g: 0, h: 0, i: 0 }", /at most 8/],
    ["", /Did you mean "Europe\/Berlin"/, "timezone: Berlin"],
    ["", /8 holders in all/, "floors: { x: { voters: [a], holders: 5 }, y: { voters: [a], holders: 4 } }"],
  ];
  for (const [keys, cause, top] of mistakes) it(keys || top, () => assert.throws(() => fleetOf(keys, top), cause));
});

describe("a choice named none", () => {
  it("gets a warning only where Home Assistant would show it", () => {
    const warningsOf = (top) => fleetOf("settings: { mode: { choices: [None, all] } }", top).warnings;
    assert.deepEqual(warningsOf(""), []);
    const [{ message }] = warningsOf("gateway: { mqtt: { url: mqtt://127.0.0.1 }, homeAssistant: true }");
    assert.match(message, /shows the choice "None" as unknown/);
  });
});

describe("an interlock", () => {
  it("holds both ways with the longer dead time, though only one output names it", () => {
    const [{ outputs }] = fleetOf(
      "outputs: { up: { pin: 26, interlock: [down], deadTime: 1s }, down: { pin: 27, deadTime: 2s } }",
    ).devices;
    assert.deepEqual(
      outputs.map(({ interlocks }) => interlocks),
      [[{ name: "down", deadMs: 2000 }], [{ name: "up", deadMs: 2000 }]],
    );
  });
});

describe("a board that uses none of them", () => {
  it("links none of their parts", () => {
    const [device] = fleetOf("outputs: { p: { pin: 26, maxOn: 1m } }", "timezone: UTC").devices;
    assert.deepEqual(Object.values(partsOf(device))[0].match(/\b\w+(?= = true)/g), ["IS_PEER", "HAS_ONE_SUBSCRIPTION"]);
  });
});

describe("a setting's step", () => {
  const setting = { name: "dry", type: "number", min: 0.05, max: 0.4, step: 0.1 };

  it("counts from its min, and forgives what decimals cannot hold", () => {
    assert.deepEqual(
      ["0.05", 0.15, 0.35].map((value) => deviceValue(setting, value)),
      [0.05, 0.15, 0.35],
    );
    assert.throws(() => deviceValue(setting, 0.2), /steps of 0.1: write 0.15 or 0.25$/);
    assert.throws(() => deviceValue(setting, 0.4), /write 0.35$/);
  });
});

describe("a suggestion", () => {
  const words = ["pump", "lamp", "temperature", "soil"];

  it("is made for a slip, or for a word's beginning", () => {
    for (const [typed, meant] of Object.entries({
      pmup: "pump",
      soils: "soil",
      temprature: "temperature",
      temp: "temperature",
    }))
      assert.equal(suggest(typed, words), `Did you mean "${meant}"?`);
  });

  it("is not made for a word that is nothing like any", () => {
    for (const typed of ["pipe", "fan", "salt", "moisture"]) assert.match(suggest(typed, words), /^Choose from/);
  });
});
