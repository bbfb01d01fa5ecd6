import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { cleanUp, later } from "../host/support/processes.js";
import { fromRelease } from "../support/release.js";
import { BED, bed, gateway, shows, site } from "./support/site.js";

describe("the status of a fleet with members of the first release", () => {
  afterEach(cleanUp);

  /** `old` stands in for a released board, `laptop` is a released host, and `bed-1` is new. */
  async function warningsWith(test, keys) {
    const farm = site({ devices: { "bed-1": BED, old: BED }, ...keys });
    writeFileSync(join(farm.folder, "bed.ts"), 'member.onRound((round) => round.isOn("old", "pump"));');
    const started = await gateway(farm);
    const { startMember } = await fromRelease(test, "src/host/index.ts");
    await bed(farm, "bed-1", [started]);
    for (const name of ["old", "laptop"]) {
      const subscriptions = [{ name: "farm", intervalMs: farm.intervalMs }];
      const options = { name, key: farm.key, listen: "127.0.0.1:0", peers: [started.address], subscriptions };
      later((await startMember(options)).close);
    }
    for (const name of ["bed-1", "old", "laptop"])
      await shows(started, name, ({ present, health }) => present && health);
    return (await started.desk.status()).warnings.filter((text) => text.includes("release"));
  }

  it("names each, with what it holds back", async function () {
    const devices = { "bed-1": { ...BED, program: "bed.ts" }, old: BED };
    const floors = { water: { voters: ["bed-1"], holders: 2 } };
    const held = 'runs the first release, and holds back the time of day, the 2 holders of "water", round.isOn.';
    assert.deepEqual(await warningsWith(this, { timezone: "Europe/Berlin", floors, devices }), [
      `old ${held} Run: systole flash old`,
      `laptop ${held} Upgrade Systole on that machine.`,
    ]);
  });

  it("names none while the fleet uses nothing new", async function () {
    assert.deepEqual(await warningsWith(this, {}), []);
  });
});
