import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BEDS, buildBed, titleOf } from "../../sim/bench/size.js";
import { packagePath } from "../../src/base/package-root.js";
import { translate } from "../../src/toolchain/translate.js";
import { folderWith } from "../fleet/project.js";
import { systole } from "../support/commands.js";

const START = 'import { startMember } from "systole";\nconst member = await startMember();\n';
const fleetOf = (role, more = "") => `version: 1
fleet: yard
gateways: [127.0.0.1]
devices:
  gate: { board: esp32s3_devkit_m, role: ${role}, program: gate.ts, sensors: { level: { driver: analog, pin: 1 } } }
${more}`;

/** Simulates the project, and gives the lines that it printed. */
async function printedBy(cwd) {
  const { status, stderr } = await systole(["sim", "--duration", "12s", "--trace", "trace.jsonl"], { cwd });
  assert.equal(status, 0, stderr);
  const trace = readFileSync(join(cwd, "trace.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
  return trace.filter(({ event }) => event === "log").map(({ text }) => text);
}

describe("the room that the firmware leaves", () => {
  for (const bed of BEDS)
    it(`is at least ${bed.promised} bytes on a ${titleOf(bed)}, whose packed classes are packed`, async () => {
      const { codeLeft, unpacked } = await buildBed(bed);
      assert.ok(codeLeft >= bed.promised, `${codeLeft} bytes are left`);
      assert.deepEqual(unpacked, []);
    });

  it("is left by a library that passes the stock compiler's own checks, which a build skips", () => {
    const links = ["tether/tether", "w5500/w5500"].map((link) => `import "systole/devs/links/${link}.js";\n`);
    const entry = packagePath("checked.ts");
    const sources = { entry, boards: [], files: { [entry]: links.join("") + START } };
    assert.doesNotThrow(() => translate(sources, { isStock: true }));
  });

  it("takes a display, an LED strip and 500 lines on a Wi-Fi follower", async () => {
    const rule = (i) => `function rule${i}(level: number, state: State): string {
  const limit = ${i} + state.offset;
  if (level > limit) {
    state.count += 1;
    return "high ${i}";
  }
  state.worst = Math.max(state.worst, limit - level);
  return "fine";
}
rules.push(rule${i});`;
    const program = `import { LedStripLightType, LedVariant, gpio } from "@devicescript/core";
import { SSD1306Driver, startLed } from "@devicescript/drivers";
${START}interface State { offset: number; count: number; worst: number }
const rules: ((level: number, state: State) => string)[] = [];
${Array.from({ length: 50 }, (_, i) => rule(i)).join("\n")}
const state: State = { offset: 0, count: 0, worst: 0 };
member.onRound(async (round) => {
  const words = rules.map((one) => one(10 * round.reading("gate", "level"), state));
  console.log(words[1]);
  if (round.number < 1000) return;
  const display = new SSD1306Driver({ width: 128, height: 64 });
  await display.init();
  display.image.print(words[0], 0, 0);
  await display.show();
  const strip = await startLed({ length: 8, variant: LedVariant.Strip, hwConfig: { type: LedStripLightType.WS2812B_GRB, pin: gpio(4) } });
  await strip.showAll(0x00ff00);
});`;
    const cwd = folderWith({ "fleet.yaml": fleetOf("follower"), "gate.ts": program });
    const { status, stderr } = await systole(["check", "--no-share"], { cwd });
    assert.equal(status, 0, stderr);
    assert.ok((await printedBy(cwd)).includes("high 1"));
  });
});

describe("systole check", () => {
  /** Each line is a load, a constant, an addition and a store. */
  const LINE_BYTES = 6;
  const padded = (lines) =>
    `${START}function count(): number {\nlet total = 0;\n${"total = total + 1;\n".repeat(lines)}return total;\n}\n` +
    "member.onRound((round) => console.log(count(), round.receipt));\n";
  const other = "  tank: { board: esp32c3_supermini, role: follower }\n";
  const cwd = folderWith({ "fleet.yaml": fleetOf("peer", other), "gate.ts": padded(0) });
  const check = async (lines, ...flags) => {
    writeFileSync(join(cwd, "gate.ts"), padded(lines));
    return systole(["check", ...flags], { cwd });
  };
  let gate, tank;
  before(async () => ([gate, tank] = JSON.parse((await check(0, "--json")).stdout).devices));

  it("needs no secrets, and gives each device's room, largest parts and share of the processor", async () => {
    assert.deepEqual([gate.name, tank.name], ["gate", "tank"]);
    assert.ok(tank.codeLeft > gate.codeLeft);
    assert.ok(gate.parts.some(({ name, bytes }) => name === "your program" && bytes > 0));
    assert.ok(gate.processorShare > 0.005 && gate.processorShare < 0.3, `${gate.processorShare}`);
    const { status, stdout } = await check(0);
    assert.equal(status, 0);
    assert.match(stdout, new RegExp(`^gate +${gate.codeLeft.toLocaleString("en-US")} +[\\d.]+% +\\w`, "m"));
  });

  it("gives a code left that is true: a program of that size builds and runs", async () => {
    const lines = Math.floor(gate.codeLeft / LINE_BYTES);
    const { status, stdout, stderr } = await check(lines, "--json", "--no-share");
    assert.equal(status, 0, stderr);
    assert.ok(JSON.parse(stdout).devices[0].codeLeft < 2 * LINE_BYTES);
    assert.ok((await printedBy(cwd)).includes(`${lines} true`));
  });

  it("refuses one more, with the size, the largest parts and the way out", async () => {
    const { status, stderr } = await check(Math.floor(gate.codeLeft / LINE_BYTES) + 3);
    assert.equal(status, 2);
    assert.match(
      stderr,
      /^gate\.ts for "gate" is \d+ bytes too large\. Largest: your program [\d,]+, .* With "role: follower" it would fit\.$/m,
    );
    const larger = await check(Math.floor((gate.codeLeft + 12_000) / LINE_BYTES));
    assert.match(larger.stderr, /With "role: follower" it would have [\d,]+ more\. Make the program shorter too\.$/m);
  });
});
