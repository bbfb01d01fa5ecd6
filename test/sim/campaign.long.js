import assert from "node:assert/strict";
import { planOf } from "../../sim/campaign/generate.js";
import { tryPlan } from "../../sim/campaign/trial.js";
import { systole } from "../support/commands.js";
import { temporaryFolder } from "./support.js";

describe("systole campaign", () => {
  const inFolder = temporaryFolder();

  it("breaks no guarantee in 400 runs on node, and reaches every recovery path", async () => {
    const { status, stdout, stderr } = await systole([
      "campaign",
      "--runs",
      "400",
      "--workers",
      "2",
      "--out",
      inFolder(),
    ]);
    assert.equal(status, 0, stderr);
    assert.match(stdout, /^400 runs[^]*Every recovery path was reached/);
  });

  it("keeps one possessor where a slow fleet returns to its interval in a burst of work", async () => {
    for (const seed of [6821, 6843]) {
      const { violations } = await tryPlan(planOf(seed, true), "node");
      assert.doesNotMatch(violations.map(({ text }) => text).join(), /follows|roster/, `seed ${seed}`);
    }
  });

  for (const [title, seed] of [
    ["sends no flood into a fleet at its limit", 429],
    ["has no copies left over from a loss that has ended", 576],
    ["takes back the orphans of a slowed reign, over synapses that were made anew", 4236],
  ])
    it(`at a third of a chip's speed, ${title}`, async () =>
      assert.deepEqual((await tryPlan(planOf(seed), "node")).violations, []));

  it("recovers in the runs that once found a late round too costly to mend", async () => {
    for (const seed of [2518, 4994, 9244, 9509, 14146, 18052])
      assert.deepEqual((await tryPlan(planOf(seed), "node")).violations, [], `seed ${seed}`);
  });

  it("breaks none in a few runs on vm, and names the paths that these missed", async () => {
    const { status, stdout, stderr } = await systole([
      "campaign",
      "--runs",
      "5",
      "--engine",
      "vm",
      "--out",
      inFolder(),
    ]);
    assert.equal(status, 0, stderr);
    assert.match(stdout, /^5 runs on the vm engine[^]*Recovery paths that no run reached:\n +0 /);
  });
});
