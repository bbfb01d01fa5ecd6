// The projects of `systole init --example`.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadScenario } from "../../sim/scenario/load.js";
import { simulate } from "../../sim/simulate.js";
import { packagePath } from "../../src/base/package-root.js";
import { EXAMPLES } from "../../src/cli/starter/examples.js";
import { loadFleet } from "../../src/fleet/fleet.js";
import { buildFirmware } from "../../src/toolchain/build.js";
import { unknownNames } from "../../src/toolchain/program-names.js";
import { folderWith } from "../fleet/project.js";
import { assertPassed } from "../sim/support.js";
import { systole } from "../support/commands.js";

/** Each is a slip in the program, and the scenario that must show it. */
const SLIPS = {
  irrigation: [
    "takes a silent tank for a full one",
    '!(round.recent("tank", "level") > EMPTY)',
    'round.recent("tank", "level") <= EMPTY',
    "faults",
  ],
  "load-shedding": ["goes on with no meter", "isNaN(power) || ", "", "faults"],
  alarm: [
    "is disarmed by a power cut",
    "let exitRounds = 0;",
    'let exitRounds = 0;\nmember.store("state", DISARMED);',
    "break-in",
  ],
};

for (const example of EXAMPLES)
  describe(`the ${example} example`, () => {
    const folder = packagePath("devs/examples", example);
    const fleet = loadFleet(folder);
    const [program] = fleet.devices.flatMap((device) => device.program ?? []);
    const source = readFileSync(program, "utf8");
    const files = readdirSync(join(folder, "scenarios"));
    const load = (name) => loadScenario(join(folder, "scenarios", name));

    it("is made by init, short and with no warning", async () => {
      const cwd = folderWith();
      assert.equal((await systole(["init", "--example", example], { cwd })).status, 0);
      const made = loadFleet(join(cwd, example), { checkSources: true });
      assert.deepEqual([made.warnings, unknownNames(made)], [[], []]);
      assert.deepEqual(readdirSync(join(cwd, example, "scenarios")), files);
      for (const { program } of made.devices)
        assert.ok(!program || readFileSync(program, "utf8").split("\n").length <= 60);
    });

    it("leaves each board 6 KB of code", async () => {
      for (const device of fleet.devices) {
        const { codeLeft } = await buildFirmware(fleet, device);
        assert.ok(codeLeft >= 6144, `${device.name} has ${codeLeft} bytes`);
      }
    });

    it("is tried under crashes, splits and a dead gateway, with chip time charged", () => {
      const scenarios = files.map(load);
      const actions = scenarios.flatMap(({ events }) => events.map(({ action }) => action));
      const crashed = actions.filter(({ verb }) => ["crash", "halt"].includes(verb)).map(({ device }) => device);
      assert.ok(scenarios.every(({ cpu }) => cpu === 1) && actions.some(({ verb }) => verb === "partition"));
      assert.ok(crashed.includes("gateway") && crashed.some((name) => name !== "gateway"));
    });

    for (const file of files) it(`passes ${file}`, async () => assertPassed(await simulate(load(file))));

    const [slip, right, wrong, name] = SLIPS[example];
    it(`fails ${name}.yaml with a program that ${slip}`, async () => {
      assert.equal(source.split(right).length, 2, "the program has changed: plant this slip another way");
      const path = join(folderWith({ "wrong.ts": source.replace(right, wrong) }), "wrong.ts");
      const scenario = load(`${name}.yaml`);
      for (const device of scenario.devices[0].project.devices) device.program &&= path;
      assert.ok((await simulate(scenario)).outcomes.some(({ status }) => status === "broken"));
    });
  });
