import assert from "node:assert/strict";
import ts from "typescript";
import { compile } from "../../src/toolchain/compile.js";
import { packagePath } from "../../src/base/package-root.js";
import { blocks } from "./pages.js";

const isForHost = ({ code }) => code.includes('"systole/host"');

function hostErrors(programs) {
  const files = new Map(
    programs.map(({ place, code }) => [packagePath("test", `${place.replace(/\W/g, "-")}.ts`), code]),
  );
  const { config } = ts.readConfigFile(packagePath("tsconfig.json"), ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, packagePath());
  options.paths = { "systole/host": [packagePath("src/host/index.ts")] };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => files.get(path) ?? ts.sys.readFile(path);
  return ts.formatDiagnostics(ts.getPreEmitDiagnostics(ts.createProgram([...files.keys()], options, host)), host);
}

describe("code in the manual", () => {
  for (const { place, code } of blocks("ts").filter((block) => !isForHost(block)))
    it(`compiles for a board: ${place}`, async () => {
      const entry = packagePath("test", "manual.ts");
      const { bytecode } = await compile({ entry, files: { [entry]: code } });
      assert.equal(Buffer.from(bytecode).toString("latin1", 0, 4), "DevS");
    });

  it("type-checks for Node", () => {
    const programs = blocks("ts").filter(isForHost);
    assert.ok(programs.length > 0);
    assert.equal(hostErrors(programs), "");
    assert.match(
      hostErrors([{ place: "wrong", code: 'import { nothing } from "systole/host";' }]),
      /no exported member/,
    );
  });
});
