import assert from "node:assert/strict";
import { differencesOf, imageOf, prepare, PROGRAMS_AN_IMAGE, QUICK_SEEDS } from "./differential.js";

describe("generated programs, as stock and as linked bytecode", () => {
  for (const seed of QUICK_SEEDS)
    it(`agree in output and exceptions from seed ${seed}`, () => {
      const prepared = prepare(imageOf(seed));
      assert.equal(prepared.expected.filter((line) => line.startsWith("program ")).length, PROGRAMS_AN_IMAGE);
      assert.deepEqual(differencesOf(prepared), []);
    });
});
