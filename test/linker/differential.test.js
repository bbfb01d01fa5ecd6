import assert from "node:assert/strict";
import { packagePath } from "../../src/base/package-root.js";
import { link } from "../../src/toolchain/linker/link.js";
import { translate } from "../../src/toolchain/translate.js";
import { differencesOf, imageOf, outcomeOf, prepare, PROGRAMS_AN_IMAGE, QUICK_SEEDS } from "./differential.js";

describe("generated programs, as stock and as linked bytecode", () => {
  for (const seed of QUICK_SEEDS)
    it(`agree in output and exceptions from seed ${seed}`, () => {
      const prepared = prepare(imageOf(seed));
      assert.equal(prepared.expected.filter((line) => line.startsWith("program ")).length, PROGRAMS_AN_IMAGE);
      assert.deepEqual(differencesOf(prepared), []);
    });
});

describe("a program that adds to the runtime's own module", () => {
  it("keeps the function by which JSX makes its elements", () => {
    const entry = packagePath("test", "tags.tsx");
    const code = `import * as ds from "@devicescript/core";
      declare module "@devicescript/core" { function _jsx(tag: string, props: any): any; }
      declare global { namespace JSX { interface IntrinsicElements { bed: { soil: number } } } }
      (ds as typeof ds)._jsx = (tag, props) => tag + props.soil;
      console.log(<bed soil={20} />);`;
    const { bytecode } = link(translate({ entry, boards: [], files: { [entry]: code } }));
    assert.deepEqual(outcomeOf(bytecode, 100), ["bed20"]);
  });
});
