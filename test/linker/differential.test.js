import assert from "node:assert/strict";
import { packagePath } from "../../src/base/package-root.js";
import { link } from "../../src/toolchain/linker/link.js";
import { translate } from "../../src/toolchain/translate.js";
import {
  differencesOf,
  imageOf,
  outcomeOf,
  prepare,
  PROGRAMS_AN_IMAGE,
  QUICK_SEEDS,
  sourcesOf,
} from "./differential.js";

describe("generated programs, as stock and as linked bytecode", () => {
  for (const seed of QUICK_SEEDS)
    it(`agree in output and exceptions from seed ${seed}`, () => {
      const prepared = prepare(imageOf(seed));
      assert.equal(prepared.expected.filter((line) => line.startsWith("program ")).length, PROGRAMS_AN_IMAGE);
      assert.deepEqual(differencesOf(prepared), []);
    });
});

describe("an object that is made once, and has nothing left in it", () => {
  it("is still an object that equals only itself", () => {
    const code = `class Gate { count = 0; open(): number { return ++this.count; } }
      class Well { depth = 3; }
      class Pond { depth = 4; }
      const [gate, well, pond] = [new Gate(), new Well(), new Pond()];
      const limits = { most: 7 };
      for (const one of [gate, well, limits, "", hex\`\`] as any[])
        console.log(typeof one, !!one, one === gate, one === well, one instanceof Object, one < 1);
      console.log(gate.open(), well.depth, limits.most, (pond as any) instanceof Buffer);`;
    assert.deepEqual(differencesOf(prepare(sourcesOf({ yard: code }))), []);
  });
});

describe("the methods of images and of clients", () => {
  const linked = (code) => link(translate(sourcesOf({ sign: `import * as ds from "@devicescript/core";\n${code}` })));
  const hasCodeOf = ({ debug }, file) => debug.spans.some(([, index]) => debug.files[index].path.endsWith(file));

  it("are left out of a program that only has their names", () => {
    const program = linked(`import "@devicescript/graphics";
      const lamp: any = JSON.parse("{}");
      if (lamp.on) new Error("dark").print();`);
    assert.deepEqual([hasCodeOf(program, "text.ts"), hasCodeOf(program, "lightbulb.ts")], [false, false]);
  });

  it("stay in one that makes such an object", () => {
    const { bytecode } = linked(`import { Image } from "@devicescript/graphics";
      const image = Image.alloc(8, 8, 1);
      image.print("|", 0, 0, 1);
      console.log(image.equals(Image.alloc(8, 8, 1)), typeof new ds.LightBulb().on);`);
    assert.deepEqual(outcomeOf(bytecode, 100), ["false function"]);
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
