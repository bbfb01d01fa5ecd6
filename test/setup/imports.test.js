import assert from "node:assert/strict";
import { faultsOf } from "../../src/setup/imports.js";

const ring = (...files) => faultsOf(new Map(files.map((file, i) => [file, [files[(i + 1) % files.length]]])));
const inSim = (...names) => names.map((name) => `sim/${name}.ts`);

describe("the lint of imports", () => {
  it("lets a folder import from below it, and not from above", () => {
    assert.deepEqual(faultsOf(new Map([["sim/a.ts", ["src/host/b.ts"]]])), []);
    assert.match(faultsOf(new Map([["sim/a.ts", ["src/cli/b.ts"]]]))[0], /sim\/ may not import src\/cli\/b\.ts/);
    assert.match(faultsOf(new Map([["src/misc/a.ts", []]]))[0], /has no place/);
  });

  it("allows a cycle only within one folder and four files", () => {
    assert.deepEqual(ring(...inSim("a", "b", "c", "d")), []);
    assert.match(ring(...inSim("a", "b", "c", "d", "e")).join(), /^A cycle/);
    assert.match(ring(...inSim("a", "vm/b")).join(), /^A cycle/);
  });
});
