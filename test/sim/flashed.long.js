// A project's boards in the simulator run what `flash` builds.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { loadScenario } from "../../sim/scenario/load.js";
import { simulate } from "../../sim/simulate.js";
import { hasShiftedCode } from "../../sim/vm/image.js";
import { flashAll } from "../../sim/vm/programs.js";
import { deviceSpecs } from "../../sim/world/world.js";
import { loadFleet } from "../../src/fleet/fleet.js";
import { buildDevice } from "../../src/toolchain/build.js";
import { systole } from "../support/commands.js";
import { assertPassed, temporaryFolder } from "./support.js";

const START = 'import { startMember } from "systole";\nconst member = await startMember();\n';
const HEAD = "version: 1\nfleet: garden\n";

describe("a simulated project", () => {
  const inFolder = temporaryFolder();
  function project(name, files) {
    mkdirSync(inFolder(name), { recursive: true });
    for (const [file, text] of Object.entries(files)) writeFileSync(inFolder(name, file), text);
    return inFolder(name, "run.yaml");
  }

  it("joins wired and tethered boards through a gateway that is no member, and fails over to a second", async () => {
    const path = project("mixed", {
      "fleet.yaml": `${HEAD}gateways: [pi.lan, spare.lan]
devices:
  bed-1: { board: esp32c3_supermini }
  bed-2: { board: esp32c3_supermini }
  tank: { board: waveshare_esp32s3_eth }
  well: { board: waveshare_esp32s3_eth, link: { type: w5500, address: 192.168.1.20/24, router: 192.168.1.1 } }`,
      "run.yaml": `project: .
duration: 1m
events: [{ at: 20s, crash: gateway }]
expect:
  - steady 15s..20s bed-1,bed-2,tank,well
  - count 20s..30s bed-1 event=log level=warning min=1
  - steady 50s..1m bed-1,bed-2,tank,well`,
    });
    assertPassed(await simulate(loadScenario(path)));
  });

  it("runs a program that leaves the probe no room, and refuses one that flash refuses", async () => {
    const lines = (count) =>
      Array.from({ length: count }, (_, i) => `  total = (total * 31 + ${1000 + i}) & 0xffff;\n`);
    const programOf = (count) =>
      `${START}let total = 1;\nfunction stir() {\n${lines(count).join("")}}\n` +
      "member.onRound(() => {\n  try {\n    stir();\n    throw new Error(`${total}`);\n  } catch (error) {\n" +
      "    console.log((error as Error).message);\n  }\n});\n";
    const files = {
      "fleet.yaml": `${HEAD}devices:\n  bed: { board: waveshare_esp32s3_eth, program: bed.ts }`,
      "run.yaml": "project: .\nduration: 5s",
    };
    const path = project("full", { ...files, "bed.ts": programOf(0) });
    const fleet = loadFleet(inFolder("full"));
    const codeLeftWith = async (count) => {
      project("full", { "bed.ts": programOf(count) });
      return (await buildDevice(fleet, fleet.devices[0], { key: Buffer.alloc(32) })).codeLeft;
    };
    const codeLeft = await codeLeftWith(0);
    const lineBytes = Math.round((codeLeft - (await codeLeftWith(200))) / 200);
    const count = Math.floor(codeLeft / lineBytes) - 1;

    project("full", { "bed.ts": programOf(count) });
    assert.ok(hasShiftedCode((await flashAll(deviceSpecs(loadScenario(path)))).get("bed").bytecode));
    const logs = [];
    assertPassed(
      await simulate(loadScenario(path), { onEvent: ({ event, text }) => event === "log" && logs.push(text) }),
    );
    const total = lines(count).reduce((sum, _, i) => (sum * 31 + 1000 + i) & 0xffff, 1);
    assert.ok(logs.includes(`${total}`), logs.join());

    project("full", { "bed.ts": programOf(count + 500) });
    await assert.rejects(simulate(loadScenario(path)), /bytes/);
  });

  it("goes on driving a W5500 beside a fiber that is always due", async () => {
    const path = project("restless", {
      "fleet.yaml": `${HEAD}devices:\n  bed: { board: waveshare_esp32s3_eth, program: bed.ts }`,
      "bed.ts": `import { sleep } from "@devicescript/core";\n${START}for (;;) await sleep(0);`,
      "run.yaml": "project: .\nduration: 4s\nexpect: [count 0s..4s event=datagram min=1]",
    });
    assertPassed(await simulate(loadScenario(path)));
  });

  it("charges a program for its own work, and names chip time as the cause of a failure", async () => {
    const path = project("slow", {
      "fleet.yaml": `${HEAD}devices:\n  bed: { board: esp32_devkit_c, program: bed.ts }`,
      "bed.ts": `import { gpio, GPIOMode } from "@devicescript/core";\nimport "@devicescript/gpio";\n${START}
gpio(4).setMode(GPIOMode.InputPullUp);
let total = 0;
for (let i = 0; i < 6000; i++) total += i & 1;
console.log(\`pin \${gpio(4).value}\`);`,
      "run.yaml": "project: .\nduration: 12s\nexpect: [{ check: count, to: 300ms, event: log, text: pin 1, min: 1 }]",
    });
    const { status, stdout } = await systole(["sim", path]);
    assert.equal(status, 1);
    assert.match(stdout, /Load +bed is the busiest[^]*Cause +chip time/);
    assert.equal((await systole(["sim", path, "--cpu", "0"])).status, 0);
  });
});
