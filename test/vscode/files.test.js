import assert from "node:assert/strict";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { suggestionsAt } from "../../src/vscode/files/completion.js";
import { faultIn, findingIn } from "../../src/vscode/places.js";
import { kindOfFile, problemsIn } from "../../src/vscode/files/kinds.js";

const PATH = join(tmpdir(), "no-such-project", "fleet.yaml");
const FLEET = "version: 1\nfleet: shed\nkinds:\n  bed: { board: esp32_devkit_c }\ndevices:\n  bed-1:\n    kind: bed\n";

/** The cursor is at the bar. */
const suggestions = (kind, text) => suggestionsAt(kind, PATH, text.replace("|", ""), text.indexOf("|"));
const offered = (kind, text) => suggestions(kind, text).map(({ insert }) => insert);

function assertOffers(kind, text, wanted, unwanted = []) {
  const inserts = offered(kind, text);
  for (const word of wanted) assert.ok(inserts.includes(word), `"${word}" is not among ${inserts}`);
  for (const word of unwanted) assert.ok(!inserts.includes(word), `"${word}" is offered`);
}

describe("fleet and scenario files in the editor", () => {
  it("knows its own files, and leaves other tools' alone", () => {
    assert.equal(kindOfFile("/a/Fleet.yml", ""), "fleet");
    assert.equal(kindOfFile("/a/fleet.yaml", "defaultNamespace: web\nhelm: {}\n"), undefined);
    assert.equal(kindOfFile("/a/scenarios/new.yaml", ""), "scenario");
    assert.equal(kindOfFile("/a/split.yaml", "duration: 1m\ndevices: 3\n"), "scenario");
    assert.equal(kindOfFile("/a/scenarios/load.yaml", "config: {}\nscenarios: []\n"), undefined);
    assert.equal(kindOfFile("/a/song.yaml", "duration: 3m\ntitle: x\n"), undefined);
  });

  it("puts an error at its line and column", () => {
    assert.deepEqual(problemsIn("fleet", FLEET, PATH), []);
    const [misspelt] = problemsIn("fleet", `${FLEET}    sensros: {}\n`, PATH);
    assert.deepEqual([misspelt.line, misspelt.column], [8, 5]);
    assert.match(misspelt.message, /Did you mean "sensors"/);
    const [unknown] = problemsIn(
      "scenario",
      "duration: 1m\ndevices: 3\nevents:\n  - { at: 1s, crash: d4 }\n",
      "s.yaml",
    );
    assert.equal(unknown.line, 4);
    assert.match(unknown.message, /"d4"/);
  });

  it("marks every error and warning, whatever else is wrong, and none that only follows from another", () => {
    const marked = (text) =>
      problemsIn("fleet", text, PATH).map(({ line, isWarning }) => (isWarning ? `${line}?` : line));
    const devices = [
      "  bed-2: { knd: bed }",
      "  bed-3: { kind: bde }",
      "  bed-4: { kind: bed, sensors: { air: { driver: sht31 }, soil: { driver: analog, pin: 34, every: soon } } }",
      "  bed-5: { kind: bed, outputs: { pump: { pin: 5 } } }",
      "  bed-6: { kind: bed, outputs: { pump: { pin: 26, floor: watr } } }",
    ];
    const text = `${FLEET}${devices.join("\n")}\n`;
    assert.deepEqual(marked(text).sort(), [10, 10, "11?", 12, 8, 9]);
    assert.deepEqual(marked(`${text}timezone: "open\n`).sort(), [10, 10, "11?", 12, 14, 8, 9]);
    assert.deepEqual(marked(`${FLEET.replace("version: 1", "# none")}${devices[1]}`), [2, 8]);
    assert.deepEqual(marked(`${FLEET.replace("board:", "bord:")}${devices[1]}`), [4, 8]);
  });

  it("finds the user's line in what a build or a board prints", () => {
    const place = ({ file, line, isWarning }) => [file, line, isWarning];
    assert.deepEqual(place(findingIn("my beds/bed.ts:7: Cannot find name 'x'.")), ["my beds/bed.ts", 7, false]);
    assert.deepEqual(place(findingIn("Warning: C:\\farm\\fleet.yaml:3: pin 12")), ["C:\\farm\\fleet.yaml", 3, true]);
    assert.deepEqual(place(faultIn("no water at noon (at lib/pump.ts:4, from bed.ts:9)")), ["lib/pump.ts", 4, false]);
    assert.deepEqual(place(faultIn("Error: boom at tick, at bed.ts:9, at bed.ts:2")), ["bed.ts", 9, false]);
    assert.equal(findingIn("Building bed.ts") ?? faultIn("out of memory"), undefined);
  });

  it("offers the keys that are not written yet, with their help, and none for secrets", () => {
    assertOffers("fleet", `${FLEET}|`, ["interval: ", "floors: "], ["fleet: ", "key: ", "wifi: "]);
    assertOffers(
      "fleet",
      `${FLEET}    se|\n  bed-2: { kind: bed }\n`,
      ["sensors: ", "settings: "],
      ["kind: ", "floors: "],
    );
    assertOffers("scenario", "|", ["duration: "]);
    assertOffers("scenario", "duration: 1m\r\nnetwork:\r\n  |\r\n", ["loss: "]);
    const interval = suggestions("fleet", "inte|rv: 2s").find(({ label }) => label === "interval");
    assert.deepEqual([interval.insert, interval.start, interval.end], ["interval", 0, 6]);
    assert.match(interval.help, /between pulses/);
  });

  it("offers a driver's own keys once the driver is chosen", () => {
    assertOffers("fleet", `${FLEET}    sensors:\n      air: { driver: | }`, ["sht30", "analog"]);
    assertOffers("fleet", `${FLEET}    sensors:\n      air: { driver: analog, | }`, ["pin: "]);
    assertOffers("fleet", `${FLEET}    sensors:\n      air: { driver: sht30, | }`, ["every: "], ["pin: "]);
  });

  it("offers boards, and the names that the file defines", () => {
    assertOffers("fleet", `${FLEET}    board: esp|`, ["esp32c3_supermini"]);
    assert.deepEqual(offered("fleet", `${FLEET}  bed-2: { kind: | }`), ["bed"]);
    assert.deepEqual(offered("fleet", `${FLEET}  "a, b": {}\nfloors:\n  water: { voters: [|] }`), ["bed-1", '"a, b"']);
    assertOffers("scenario", "devices: 2\nevents:\n  - { at: 1s, crash: | }", ["d2", "possessor", "all"], ["d3"]);
    assertOffers("scenario", "devices: [x, { name: y }]\nevents:\n  - at: 1s\n    cede: |", ["x", "y"], ["all"]);
  });

  it("offers verbs and fixed values, and nothing in a comment", () => {
    assertOffers("scenario", "events:\n  - |", ["at: ", "crash: "]);
    assertOffers("scenario", "events:\n  - { at: 1s, fr| }", ["freeze: "], ["at: "]);
    assertOffers("scenario", "topology: |\nduration: 1m", ["ring", "mesh"]);
    assert.deepEqual(offered("scenario", "duration: 1m # a |"), []);
  });
});
