import assert from "node:assert/strict";
import { loadFleet } from "../../src/fleet/fleet.js";
import { PROGRAM_TEXT } from "../../src/cli/starter/templates.js";
import { unknownNames } from "../../src/toolchain/program-names.js";
import { folderWith, GREENHOUSE } from "./project.js";

function warningsOf(program, files) {
  const folder = folderWith({ "fleet.yaml": `${GREENHOUSE}hosts: [pi]\n`, "bed.ts": program, ...files });
  return unknownNames(loadFleet(folder)).map((warning) => warning.replace(/^(?:.*?\W)??(\w+\.ts:\d+): /, "$1 "));
}

describe("a name that a program spells out", () => {
  for (const [call, meant] of [
    ['round.reading("tank", "levle")', "level"],
    ['round.reading("tnak", "level")', "tank"],
    ["round.reading(round.heard()[0], 'air.humidty')", "air.humidity"],
    ['console.log(`${round.ageMs(member.name, "Soil")}`)', "soil"],
    ['member.setting(\n  "dyr",\n)', "dry"],
    ["member.output(`pmp`)", "pump"],
    ['member.floor("watre")', "water"],
  ])
    it(`gets a warning with its line and "${meant}"`, () => {
      const [warning, ...others] = warningsOf(`/* two\nlines */ const url = "http://x"; ${call};`);
      assert.ok(warning.startsWith("bed.ts:2 ") && warning.endsWith(`Did you mean "${meant}"?`), warning);
      assert.deepEqual(others, []);
    });

  it("is held to the readings of the device that it goes with, in imported modules too", () => {
    const files = { "lib/tank.ts": 'import "../bed";\nround.reading("tank", "soil");' };
    assert.deepEqual(warningsOf('import "./lib/tank.js";', files), [
      'tank.ts:2 "soil" is not a reading of "tank" in the fleet file. Choose from: level.',
    ]);
  });

  it("gets none if it is known, computed, in a comment, a host's, or the program's own sensor", () => {
    const more = `
      // member.setting("old")
      member.setting("dry" + suffix);
      round.reading("pi", "load");
      await startMember({ sensors: { uptime: () => Math.floor(1.5) } });
      round.reading("bed-1", "uptime");`;
    assert.deepEqual(warningsOf(PROGRAM_TEXT + more), []);
  });
});
