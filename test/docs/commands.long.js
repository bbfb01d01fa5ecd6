// The README's command that installs Systole is run by fleet/package.long.js.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { packagePath } from "../../src/base/package-root.js";
import { run } from "../support/commands.js";
import { needs, skip } from "../support/programs.js";

describe("the manual's commands, typed in turn from an empty folder", () => {
  it("give a simulated project, emulated boards on a gateway, an updated fleet, and no error", async function () {
    const programs = {
      ip: needs(this, "ip", "apt-get install iproute2"),
      mosquitto: needs(this, "mosquitto", "apt-get install mosquitto"),
    };
    needs(this, "curl", "apt-get install curl");
    const unshare = needs(this, "unshare", "apt-get install util-linux");
    const isolate = process.getuid() === 0 ? ["--net"] : ["--net", "--map-current-user", "--keep-caps"];
    if (spawnSync(unshare, [...isolate, "true"]).status !== 0)
      skip(this, "this user may not make a network namespace. Run the test as root");
    const reader = [process.execPath, "--import", "tsx", packagePath("test/docs/reader.js"), JSON.stringify(programs)];
    const { status, stdout, stderr } = await run(unshare, [...isolate, ...reader]);
    assert.equal(status, 0, stderr);

    const results = JSON.parse(stdout);
    assert.deepEqual(
      results.filter((result) => result.status !== 0),
      [],
    );
    const outputOf = (line) => results.find((result) => result.line.startsWith(line)).output;
    assert.match(outputOf("systole update"), /bed-2 +updated/);
    assert.match(outputOf("systole logs"), /soil 20/);
    assert.match(outputOf("mosquitto_sub"), /device\/[\w-]+\/reading/);
  });
});
