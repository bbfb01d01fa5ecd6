import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { packagePath } from "../../src/base/package-root.js";
import { until } from "../support/until.js";
import { folderWith, KEY } from "./project.js";

describe("DeviceScript's own simulator", () => {
  const children = [];

  function start(args, cwd = packagePath()) {
    const child = spawn(process.execPath, args, { cwd, stdio: ["ignore", "pipe", "pipe"] });
    const program = { output: "", child };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (program.output += text));
    children.push(child);
    return program;
  }

  async function waitFor(program, pattern) {
    await until(String(pattern), () => pattern.test(program.output) || program.child.exitCode !== null, 120_000).catch(
      () => {},
    );
    assert.match(program.output, pattern);
  }

  afterEach(async () => {
    for (const child of children.splice(0)) if (child.kill()) await once(child, "close");
  });

  it("pulses alone, with a simulated thermometer", async () => {
    await waitFor(start(["--import", "tsx", "sim/app.ts"]), /pulse \d+ from board-\w+: 1 replied, (1[89]|2[0-2])/);
  });

  it("joins a fleet through its gateway", async () => {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const address = `127.0.0.1:${probe.address().port}`;
    await once(probe.close(), "close");
    const folder = folderWith({
      "fleet.yaml": `version: 1\nfleet: shed\ngateways: ["${address}"]\ngateway: { listen: "${address}" }`,
      "secrets.yaml": `version: 1\nkey: ${KEY}`,
    });
    start([packagePath("src/cli/systole.mjs"), "gateway"], folder);
    await waitFor(start(["--import", "tsx", "sim/app.ts", "--fleet", folder]), /: 2 replied, (1[89]|2[0-2])/);
  });
});
