import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folderWith } from "../fleet/project.js";
import { systole } from "../support/commands.js";

const START = 'import { startMember } from "systole";\n';
const fleetWith = (parts) =>
  `version: 1\nfleet: yard\ndevices:\n  gate:\n    board: esp32_devkit_c\n    program: gate.ts\n${parts}\n`;
const PUMP = "    sensors: { level: { driver: analog, pin: 34 } }\n    outputs: { pump: { pin: 26 } }";

/** Simulates a project of one board, and gives its trace by kind of event. */
async function simulated(files, { parts = PUMP, events = [] } = {}) {
  const cwd = folderWith({ "fleet.yaml": fleetWith(parts), ...files });
  writeFileSync(join(cwd, "run.yaml"), JSON.stringify({ duration: "10s", events }));
  const result = await systole(["sim", "run.yaml", "--trace", "trace.jsonl"], { cwd });
  if (result.status === 2) return result;
  const trace = readFileSync(join(cwd, "trace.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
  const of = (kind) => trace.filter(({ event }) => event === kind);
  return { ...result, of, logs: [...new Set(of("log").map(({ text }) => text))] };
}

describe("a user's program means what it says", () => {
  let run;
  before(async () => {
    run = await simulated({
      "gust.ts": "export function gust(): number {\n  return 7.25;\n}\n",
      "gate.ts": `${START}import type { Member } from "systole";
import { gust } from "./gust.js";
const member = await startMember({ sensors: { gust } });
let unread = 0;
function depthOf(tank: { size?: { depth: number } }): string {
  try {
    unread = tank.size.depth;
    return "known";
  } catch {
    return "unknown";
  }
}
function isRunning<T extends Member>(board: T): boolean {
  return board.output("pump").isOn();
}
function ask(question: "isAlone" | "isMember"): boolean {
  return member[question]();
}
member.onRound((round) => {
  const { reading } = round;
  console.log("texts " + ["@0", "@2", "@0.low"].join());
  console.log("shorthand " + reading("gate", "gust"));
  console.log("generic " + isRunning(member));
  console.log("computed " + (ask("isAlone") && ask("isMember")));
  console.log("stores " + depthOf({ size: { depth: 2 } }) + " " + depthOf({}));
  console.log("printed " + (\`\${round}\`.length > 0 && Object.keys(member).includes("name")));
});
`,
    });
  });
  const cases = {
    "with texts that start with @": "texts @0,@2,@0.low",
    "with an imported function as a shorthand property, and a method that is destructured": "shorthand 7.25",
    "with a method that is reached through a generic": "generic false",
    "with a method that is reached by a computed key": "computed true",
    "with a read that throws on its way to a global that nobody reads": "stores known unknown",
    "where it prints and lists what the library gives it": "printed true",
  };
  for (const [name, line] of Object.entries(cases))
    it(name, () => assert.ok(run.logs?.includes(line), run.stderr + run.logs?.join("\n")));

  it("where a sensor and an output have one name, or a name looks like a role's options", async () => {
    const parts = `    sensors: { vent: { driver: switch, pin: 27 }, "a?min=1": { driver: analog, pin: 34 } }
    outputs: { vent: { pin: 26 }, "x[int:0]": { pin: 25 }, x: { pin: 33 } }`;
    const program = `${START}const member = await startMember();
member.onRound((round) => {
  member.output("vent").want(round.reading("gate", "vent") === 0);
  member.output("x[int:0]").want(round.reading("gate", "a?min=1") > 0.4);
});`;
    const { of, stderr } = await simulated(
      { "gate.ts": program },
      { parts, events: [{ at: "6s", sensor: "gate", set: { vent: 1 } }] },
    );
    const switches = of?.("output").map(({ name, on }) => `${name} ${on}`);
    assert.deepEqual(switches?.sort(), ["vent false", "vent true", "x[int:0] true"], stderr);
  });
});

describe("an error names the user's file and line, in a helper module too", () => {
  const using = (call) => `${START}import { help } from "./lib/help.js";\n${call}\n`;
  const helper = (line) => `// A helper.\nexport function help(tank: any): any {\n  ${line}\n}\n`;
  const IN_ROUND = using("const member = await startMember();\nmember.onRound(() => help({}));");

  it("if it does not compile, or DeviceScript lacks the construct", async () => {
    for (const line of [
      'const depth: number = "deep";',
      "do {} while (tank);",
      "return /a/;",
      "console.log(1, 2, 3, 4, 5, 6, 7, 8, tank, tank);",
    ]) {
      const { status, stderr } = await simulated({ "gate.ts": IN_ROUND, "lib/help.ts": helper(line) });
      assert.equal(status, 2, line);
      assert.match(stderr, /^Building .*\nlib\/help\.ts:3: .*\n$/);
    }
  });

  it("if a handler throws, or reads a field of undefined", async () => {
    const line = 'if (++rounds === 1) throw new Error("dry");\n  return tank.size.depth;';
    const { logs, stdout } = await simulated({ "gate.ts": IN_ROUND, "lib/help.ts": `${helper(line)}let rounds = 0;` });
    assert.deepEqual(logs, [
      "dry (at lib/help.ts:3, from gate.ts:4)",
      "getting field 'depth' of undefined (at lib/help.ts:4, from gate.ts:4)",
    ]);
    assert.match(stdout, /Errors +gate, first at .*: dry \(at lib\/help\.ts:3/);
  });

  it("if it stops at its start, at a call whose result nobody uses", async () => {
    const program = using('help({});\nconsole.log("started");\nawait startMember();');
    const { of, logs, stderr } = await simulated({
      "gate.ts": program,
      "lib/help.ts": helper("return tank.size.depth;"),
    });
    assert.deepEqual(logs, []);
    assert.match(of("panic")[0].reason, /'depth' of undefined; at lib\/help\.ts:3; at gate\.ts:3\b/);
    assert.match(stderr, /at lib\/help\.ts:3/);
  });

  it("if it never yields", async () => {
    const { of } = await simulated({ "gate.ts": IN_ROUND, "lib/help.ts": helper("for (;;) tank.n = 1;") });
    assert.match(of("panic")[0].reason, /InfiniteLoop; at lib\/help\.ts:3; at gate\.ts:4\b/);
  });
});
