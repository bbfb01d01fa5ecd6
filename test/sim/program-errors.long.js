import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { folderWith } from "../fleet/project.js";
import { systole } from "../support/commands.js";
import { COMPILE_MS } from "./support.js";

const FLEET = `version: 1
fleet: garden
devices:
  bed:
    board: esp32_devkit_c
    program: bed.ts
    sensors: { soil: { driver: analog, pin: 34 } }
    outputs: { pump: { pin: 26 } }
    settings: { dry: { default: 30 } }
`;

const PROGRAM = `import { startMember } from "systole";
const member = await startMember();
console.log("no assertion yet");
member.onRound((round) => {
  const soil = round.reading(member.name, "soil");
  if (soil > 0.9) throw new Error("message from an assertion");
  if (soil < 0.2) member.setting("dyr");
});
`;

describe("systole sim on a project's own program", function () {
  this.timeout(COMPILE_MS);
  const cwd = folderWith({ "fleet.yaml": FLEET, "bed.ts": PROGRAM });
  const run = (...values) => {
    const events = values.map((soil, i) => ({ at: `${5 * i + 5}s`, sensor: "bed", set: { soil } }));
    writeFileSync(join(cwd, "day.yaml"), JSON.stringify({ duration: "25s", events }));
    return systole(["sim", "day.yaml"], { cwd });
  };

  it("fails if a handler throws, and shows where, when and how often", async () => {
    const { status, stdout, stderr } = await run(0.1, 1, 0.1);
    assert.equal(status, 1);
    assert.match(stdout, /Errors +bed, first at [5-7][\d.]*s: this board has no setting "dyr".*\(logged 2 times\)/);
    assert.match(stdout, /bed, first at 1[0-2][\d.]*s: message from an assertion \(at bed\.ts:6\) \(logged once\)/);
    assert.match(stdout, /BROKEN +No error in a program/);
    assert.match(stderr, /^Warning: bed\.ts:7: "dyr" .* Did you mean "dry"\?\nBuilding bed\.ts for "bed"\n/);
  });

  it("passes with a failing sensor, and shows that, what was printed, and outputs that never ran", async () => {
    const { status, stdout, stderr } = await run("fail");
    assert.equal(status, 0, stderr);
    assert.match(stdout, /Outputs +0 runs[^]*Printed +1 line; --live[^]*Warnings +bed, .*sensor soil: [^]*all held/);
    assert.doesNotMatch(stderr, /Building/);
  });

  it("names the program and the device if the code is too long", async () => {
    const lines = Array.from({ length: 2500 }, (_, i) => `console.log(member.name, ${i});\n`);
    const big = folderWith({ "fleet.yaml": FLEET, "bed.ts": PROGRAM + lines.join("") });
    const { status, stderr } = await systole(["sim"], { cwd: big });
    assert.equal(status, 2);
    assert.match(stderr, /^bed\.ts for "bed" is [\d,]+ bytes too large\. Largest: your program [\d,]+, /m);
  });
});
