import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compile } from "../../src/toolchain/compile.js";
import { InputError } from "../../src/base/errors.js";
import { virtualVm } from "../support/vm.js";

describe("compiling a program outside the checkout", () => {
  let folder;
  before(() => (folder = mkdtempSync(join(tmpdir(), "systole compile "))));
  after(() => rmSync(folder, { recursive: true }));
  const write = (name, text) => writeFileSync(join(folder, name), text);
  const build = (name) => compile({ entry: join(folder, name), folder });
  const run = async (name) => virtualVm(await build(name)).run(100);

  it("uses its cache until a file that the program imports changes", async () => {
    write("main.ts", 'import { word } from "./word.js";\nconsole.log(word);\nwhile (word === "two") {}');
    write("word.ts", 'export const word: string = "one";');
    assert.deepEqual((await run("main.ts")).logs, ["one"]);
    await compile({ entry: join(folder, "main.ts"), folder, onBuild: () => assert.fail("built again") });

    write("word.ts", 'export const word: string = "two";');
    const { logs, panics } = await run("main.ts");
    assert.deepEqual(logs, ["two"]);
    assert.match(panics[0], /60001.*InfiniteLoop/);
  });

  it("gives pins their objects only if the program can name one", async () => {
    const pins = Object.fromEntries(Array.from({ length: 20 }, (_, i) => [`P${i}`, i]));
    const withPins = async (code) => {
      write("pins.ts", `import { gpio, suspend } from "@devicescript/core";\nconsole.log(${code});\nawait suspend();`);
      return virtualVm({ ...(await build("pins.ts")), circuit: { pins } }).run(100);
    };
    const [using, idle] = [await withPins("gpio(7).gpio"), await withPins("7")];
    assert.deepEqual([using.logs, idle.logs], [["7"], ["7"]]);
    assert.ok(idle.vm.heapBytes() < using.vm.heapBytes() - 20 * 120);
  });

  it("finds Systole with nothing installed, and names the file and line of an error", async () => {
    write("bad.ts", 'import { startMember } from "systole";\nconst member = await startMember();\nmember.onRund();');
    await assert.rejects(build("bad.ts"), (error) => {
      assert.ok(error instanceof InputError);
      assert.match(error.message, /^[^\n]*bad\.ts:3: .*Did you mean 'onRound'/);
      return true;
    });
    await assert.rejects(build("none.ts"), /none\.ts: there is no such program/);
  });
});
