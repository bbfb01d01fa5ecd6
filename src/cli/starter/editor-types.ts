import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { packagePath } from "../../base/package-root.js";
import { loadCompiler } from "../../toolchain/compiler.js";
import { stateFolder } from "../../fleet/state-folder.js";

const STOCK_PREFIX = "node_modules/";

/**
 * Lets an editor check a project's programs with nothing installed there. DeviceScript's packages are not on npm, and
 * `npm install` removes the copies that its own tools put in node_modules, so these lie elsewhere.
 */
export function writeEditorTypes(projectFolder: string): void {
  const folder = stateFolder(projectFolder, "types");
  const compiler = loadCompiler();
  for (const [name, text] of Object.entries(compiler.preludeFiles(compiler.resolveBuildConfig({})))) {
    if (!name.startsWith(STOCK_PREFIX)) continue;
    const path = join(folder, name.slice(STOCK_PREFIX.length));
    mkdirSync(dirname(path), { recursive: true });
    // DeviceScript's own sources do not pass the null checks that a program is held to.
    writeFileSync(path, /(?<!\.d)\.tsx?$/.test(name) ? `// @ts-nocheck\n${text}` : text);
  }
  const compilerOptions = {
    target: "es2022",
    module: "es2022",
    moduleResolution: "bundler",
    moduleDetection: "force",
    // A board has neither Node's library nor a browser's.
    lib: [],
    types: [],
    strict: true,
    skipLibCheck: true,
    noEmit: true,
    paths: {
      systole: [packagePath("devs", "index.ts")],
      "systole/*": [packagePath("*")],
      "@devicescript/*": ["./@devicescript/*/src/index.ts"],
    },
  };
  const files = [packagePath("devs", "iteration.d.ts")];
  writeFileSync(join(folder, "tsconfig.json"), `${JSON.stringify({ compilerOptions, files }, null, 2)}\n`);
}
