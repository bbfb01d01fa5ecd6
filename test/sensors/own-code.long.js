// The manual's own examples, run as they are printed.
import assert from "node:assert/strict";
import { parse } from "yaml";
import { blocksOf, PAGES } from "../docs/pages.js";
import { project } from "./support.js";

const page = PAGES.find(({ name }) => name === "docs/sensors.md");
const [fleet, source, scenario, model] = blocksOf(page).map(({ code }) => code);
const { sensors } = parse(fleet);
const files = {
  "frost.ts": source,
  "chip.mjs": model,
  "bad.mjs": "export default () => ({ write() { throw new Error('oops'); } });",
};
const boardWith = (sensors, board = "esp32_devkit_c") => ({ devices: { "bed-1": { board, sensors } } });
const reads = (span, sensor, value) => `reading ${span} bed-1 of=bed-1.${sensor} is=${value}`;

describe("a user's own GPIO, ADC and I2C code, on a board with no listed chip", () => {
  const run = project(boardWith({ frost: sensors.frost }), files);

  it("reads what a scenario puts on its pins and its bus", async () => {
    const { duration, events } = parse(scenario);
    events.push(
      { at: "20s", pin: "bed-1", set: { 18: "low" } },
      { at: "30s", pin: "bed-1", set: { 18: "high", 35: 0.5 } },
      { at: "40s", i2c: "bed-1", address: 0x4f },
    );
    const values = { "4s..10s": null, "14s..20s": 4.75, "24s..30s": null, "34s..40s": 5, "44s..1m": null };
    await run({ duration, events, expect: Object.entries(values).map(([span, value]) => reads(span, "frost", value)) });
  });

  it("talks to the user's model of a chip", async () => {
    const chips = parse(/`(chips: .*?)`/.exec(page.text)[1]).chips;
    const events = [{ at: "0s", sensor: "bed-1", set: { frost: -7 } }];
    await run({ duration: "10s", chips, events, expect: [reads("5s..10s", "frost", -7)] });
  });

  it("names a model that throws", async () => {
    const chips = [{ device: "bed-1", address: 0x4f, model: "bad.mjs" }];
    await assert.rejects(run({ duration: "10s", chips }), /bad\.mjs threw: oops/);
  });
});

describe("a listed sensor", () => {
  const run = project(boardWith(sensors), files);
  const set = (at, values) => ({ at, sensor: "bed-1", set: values });

  it("is a fault while it is unplugged, garbled or out of range, is logged once each time, and delays no round", async () => {
    const events = [
      set("0s", { soil: 30, "air.pressure": 950 }),
      set("10s", { soil: 120, "air.pressure": "fail" }),
      set("70s", { soil: 104, "air.pressure": 960 }),
      set("80s", { soil: -20, "air.pressure": "garbage" }),
      set("140s", { soil: 0, "air.pressure": 970 }),
    ];
    const values = { "5s..10s": [30, 950], "14s..70s": [null, null], "75s..80s": [104, 960] };
    Object.assign(values, { "84s..140s": [null, null], "145s..150s": [0, 970] });
    const expect = Object.entries(values).flatMap(([span, [soil, pressure]]) => [
      reads(span, "soil", soil),
      reads(span, "air.pressure", pressure),
    ]);
    const only = await run({ duration: "150s", events, expect });
    const logged = (name) => only("log").flatMap(({ text }) => (text.startsWith(`sensor ${name}: `) ? text : []));
    assert.match(logged("soil").join("\n"), /^.* is outside its range\n.* is outside its range$/);
    assert.match(logged("air.pressure").join("\n"), /^.*no chip answers at I2C address 0x76\n.*garbled$/);
    const times = only("view").map(({ t }) => t);
    assert.ok(times.slice(1).every((t, i) => t - times[i] < 1050));
  });
});

describe("a Feather S2", () => {
  const run = project(boardWith({ air: { driver: "sht4x" } }, "adafruit_feather_esp32_s2"));

  for (const offLevel of [0, 1])
    it(`powers its I2C port on the revision whose resistor holds that pin at ${offLevel}`, async () => {
      const events = [{ at: "0s", pin: "bed-1", set: { 7: offLevel } }];
      const only = await run({ duration: "5s", events, expect: [reads("3s..5s", "air.temperature", 20)] });
      assert.deepEqual(
        only("pin")
          .filter(({ pin }) => pin === 7)
          .map(({ on }) => on),
        [offLevel === 0],
      );
    });
});

describe("the manual", () => {
  it("gives each chip's analogue range where a probe is wired", () => {
    for (const { text } of [page, PAGES.find(({ name }) => name === "boards/README.md")])
      assert.match(text, /2\.45 V on an ESP32, 2\.5 V on an S2 or C3, and 3\.1 V on an S3/);
  });
});
