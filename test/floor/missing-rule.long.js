import assert from "node:assert/strict";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { packagePath } from "../../src/base/package-root.js";
import { temporaryFolder } from "../sim/support.js";
import { systole } from "../support/commands.js";

/** Each takes one rule out of a copy of the source: [rule, file, code, what replaces it, the finding]. */
const CUTS = [
  ["sitting out after a boot", "voter", "= context.nowMs + promiseMs(state);", "= 0;", /both hold|on together/],
  ["stored fences", "voter", "platform.save(keyOf(floor), record);", "", /with fence/],
  [
    "a lease from the claim",
    "election",
    "leaseEndMs(floor, ballot[At.Stamp])",
    "floor.context.nowMs + 2 * state[State.LeaseMs]",
    /both hold/,
  ],
  ["the wait for a restart", "election", "waitOut(floor, ballot[At.SettleMs]);", "", /on together/],
];

describe("the campaign, with one of the floor's rules taken out", () => {
  for (const [rule, file, code, replacement, finding] of CUTS)
    describe(rule, () => {
      const path = temporaryFolder();

      it("fails", async () => {
        for (const part of ["src", "sim", "devs", "package.json", "tsconfig.json", ".mocharc.json"])
          cpSync(packagePath(part), path(part), { recursive: true });
        symlinkSync(packagePath("node_modules"), path("node_modules"));
        const source = path("src/protocol/floor", `${file}.ts`);
        const text = readFileSync(source, "utf8");
        assert.ok(text.includes(code), `${file}.ts no longer has "${code}"`);
        writeFileSync(source, text.replace(code, replacement));
        const words = ["campaign", "--runs", "1000", "--workers", "1", "--bail", "--no-shrink"];
        const { status, stderr } = await systole(words, { cwd: path(), cli: path("src/cli/systole.mjs") });
        assert.equal(status, 1);
        assert.match(stderr, finding);
      });
    });
});
