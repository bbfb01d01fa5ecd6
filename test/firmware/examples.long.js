import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadScenario } from "../../sim/scenario/load.js";
import { simulate } from "../../sim/simulate.js";
import { packagePath } from "../../src/base/package-root.js";

/** Runs one example on boards of these names, and gives the trace's events by kind. */
async function runExample(example, names, scenario, fleet = {}) {
  const folder = mkdtempSync(join(tmpdir(), "systole-example-"));
  const sensors = { temperature: { driver: "sht30", measure: "temperature", every: "1s" } };
  const kinds = { one: { board: "esp32_devkit_c", program: packagePath("devs/examples", example), sensors } };
  const devices = Object.fromEntries(names.map((name) => [name, { kind: "one" }]));
  const write = (name, document) => writeFileSync(join(folder, name), JSON.stringify(document));
  write("fleet.yaml", { version: 1, fleet: "test", gateways: ["localhost"], kinds, devices, ...fleet });
  write("scenario.yaml", { project: ".", ...scenario });
  const events = [];
  try {
    const onEvent = (event) => events.push(event);
    const { violations } = await simulate(loadScenario(join(folder, "scenario.yaml")), { onEvent });
    assert.deepEqual(violations, []);
  } finally {
    rmSync(folder, { recursive: true });
  }
  return (kind) => events.filter(({ event }) => event === kind);
}

describe("the example programs", function () {
  this.timeout(300_000);
  const beds = ["bed-1", "bed-2", "bed-3"];

  it("raise a frost alarm once, at each board that listens", async () => {
    const events = [{ at: "10s", sensor: "bed-2", set: { temperature: -3 } }];
    const only = await runExample("frost-alarm.ts", beds, { duration: "20s", events });
    const heard = only("log").filter(({ text }) => text === "bed-2: frost, -3 C");
    assert.ok(heard.length > 0);
    assert.equal(only("message").length, heard.length);
    assert.equal(new Set(heard.map(({ device }) => device)).size, heard.length);
    const ends = only("sent").map(({ device, body, outcome }) => [device, body, outcome]);
    assert.deepEqual(ends, [["bed-2", "frost, -3 C", "acknowledged"]]);
  });

  it("remove a member that reads nonsense, and report the verdict", async () => {
    const events = [
      { at: "8s", cede: "bed-1" },
      { at: "12s", sensor: "bed-3", set: { temperature: 120 } },
    ];
    const only = await runExample("doorkeeper.ts", beds, { duration: "20s", events });
    assert.ok(only("log").some(({ text }) => text === "remove bed-3: accepted"));
    assert.deepEqual(only("pulse").at(-1).members.sort(), ["bed-1", "bed-2"]);
  });

  it("pass a floor to every board in turn, with a rising fence", async () => {
    const only = await runExample(
      "talking-stick.ts",
      beds,
      { duration: "40s" },
      { floors: { stick: { voters: beds } } },
    );
    const turns = only("log").filter(({ text }) => text.startsWith("my turn"));
    const fences = turns.map(({ text }) => Number(text.split(" ").at(-1)));
    assert.deepEqual([...new Set(turns.map(({ device }) => device))].sort(), beds);
    assert.ok(fences.every((fence, i) => fence > (fences[i - 1] ?? 0)));
  });
});
