import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { packagePath } from "../../src/base/package-root.js";
import { systole } from "../support/commands.js";
import { temporaryFolder } from "./support.js";

/** Each replaces one piece of text in the protocol's source. */
const BUGS = [
  {
    name: "a receipt that does not wait for the last member",
    file: "following/round.ts",
    right: "this.heard.covers(this.roster.members)",
    wrong: "this.heard.count() >= this.roster.members.count() - 1",
    caughtAs: "1. Receipts are true",
  },
  {
    name: "a tie between two possessors that neither gives up",
    file: "following/member.ts",
    right: "weight > own : reign < this.round.reign",
    wrong: "weight > own : false",
    caughtAs: /2\. One possessor|Recovery/,
  },
  {
    name: "a possessor that accepts a removal and keeps the member",
    file: "leading/possessor.ts",
    right: "if (slot >= 0) members.remove(slot)",
    wrong: "if (slot >= 0) members.add(slot)",
    caughtAs: "3. Assertions take effect",
  },
  {
    name: "a receiver that forgets which messages it took",
    file: "groups/inbox.ts",
    right: "markTaken(streams, entry, frame);",
    wrong: "",
    caughtAs: "4. Messages arrive once",
  },
  {
    name: "a voter that breaks its promise",
    file: "floor/voter.ts",
    right: "if (nowMs < state[State.PromisedUntilMs]) return false;",
    wrong: "",
    caughtAs: "5. One holder",
  },
  {
    name: "a floor with a place too many",
    file: "floor/places.ts",
    right: "place < holders; place++",
    wrong: "place <= holders; place++",
    caughtAs: /5\. One holder/,
  },
  {
    name: "a restart that forgets the rest after a longest run",
    file: "floor/output.ts",
    right: "restMs > 0 ? restMs : maxOnMs",
    wrong: "restMs",
    caughtAs: /rested for only/,
  },
];

describe("a bug planted in a copy of the protocol", () => {
  const inCopy = temporaryFolder();
  const run = (...words) => systole(words, { cwd: inCopy(), cli: inCopy("src/cli/systole.mjs") });

  before(() => {
    for (const part of ["src", "sim", "devs", "package.json", "tsconfig.json", ".mocharc.json"])
      cpSync(packagePath(part), inCopy(part), { recursive: true });
    symlinkSync(packagePath("node_modules"), inCopy("node_modules"), "junction");
  });

  for (const [index, { name, file, right, wrong, caughtAs }] of BUGS.entries())
    it(`is caught and shrunk: ${name}`, async () => {
      const path = inCopy("src/protocol", file);
      const source = readFileSync(path, "utf8");
      assert.equal(source.split(right).length, 2, `${file} has changed: plant this bug another way`);
      writeFileSync(path, source.replace(right, wrong));
      const out = inCopy(`failures-${index}`);
      const replay = () => run("sim", `${out}/${readdirSync(out)[0]}`, "--engine", "node");
      try {
        const campaign = await run("campaign", "--runs", "1000", "--bail", "--workers", "1", "--out", out);
        assert.equal(campaign.status, 1, campaign.stdout);
        assert.match(campaign.stderr, new RegExp(caughtAs));
        assert.ok(Number(/and (\d+) events?:/.exec(campaign.stderr)[1]) <= 8, campaign.stderr);
        assert.equal((await replay()).status, 1, "the shrunk scenario fails with the bug");
      } finally {
        writeFileSync(path, source);
      }
      assert.equal((await replay()).status, 0, "the shrunk scenario passes without it");
    });
});
