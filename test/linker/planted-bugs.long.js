import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { packagePath } from "../../src/base/package-root.js";
import { differencesOf, imageOf, prepare, QUICK_SEEDS } from "./differential.js";

/** The file, what stands in it, and what takes its place. */
const BUGS = {
  "drops a read that may throw": ["effects.ts", "throws(value) ? [value] :", "false ? [value] :"],
  "moves a read past a call that changes it": ["temporaries.ts", "= readsMemory(value);", "= false;"],
  "takes every object for the only one": ["analysis/timing.ts", "this.timesOf(births) === 1", "true"],
  "overlooks a read before a field is set": ["analysis/analyse.ts", "timing.mayComeEarly(read)", "false"],
  "loses a negation": ["jumps.ts", "return node(Op.NotEqual, 0, test.args);", "return test;"],
  "inlines a function into its caller's own slots": ["inlining.ts", "const base = caller.slots;", "const base = 0;"],
};

describe("the quick differential run catches a linker that", () => {
  let folder, images;
  before(() => {
    folder = mkdtempSync(join(tmpdir(), "systole-planted-"));
    writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
    images = QUICK_SEEDS.map((seed) => prepare(imageOf(seed)));
  });
  after(() => rmSync(folder, { recursive: true }));

  Object.entries(BUGS).forEach(([bug, [file, right, wrong]], i) =>
    it(bug, async () => {
      const linker = join(folder, `${i}`);
      cpSync(packagePath("src/toolchain/linker"), linker, { recursive: true });
      const source = readFileSync(join(linker, file), "utf8");
      assert.ok(source.includes(right), `${file} no longer has: ${right}`);
      writeFileSync(join(linker, file), source.replace(right, wrong));
      const { link } = await import(pathToFileURL(join(linker, "link.ts")));
      assert.ok(images.some((image) => differencesOf(image, link).length > 0));
    }),
  );
});
