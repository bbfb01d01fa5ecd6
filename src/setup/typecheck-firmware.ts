// Checks the firmware and the protocol under `strict`, against DeviceScript's library and not Node's.
// The stock packages are sources that are not strict themselves, so plain `tsc -p devs` would fail on them.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import ts from "typescript";
import { readTextIfAny } from "../base/read-text.js";
import { loadCompiler, stockPackages } from "../toolchain/compiler.js";
import { packagePath } from "../base/package-root.js";

for (const [name, text] of Object.entries(stockPackages(loadCompiler()))) {
  if (readTextIfAny(packagePath(name)) === text) continue;
  mkdirSync(dirname(packagePath(name)), { recursive: true });
  writeFileSync(packagePath(name), text);
}

const { config } = ts.readConfigFile(packagePath("devs", "tsconfig.json"), ts.sys.readFile);
const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, packagePath("devs"));
const program = ts.createProgram(fileNames, options);
const errors = program
  .getSourceFiles()
  .filter((file) => !file.fileName.includes("/node_modules/@devicescript/"))
  .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]);

const host = { getCanonicalFileName: String, getCurrentDirectory: process.cwd, getNewLine: () => "\n" };
process.stderr.write(ts.formatDiagnostics(errors, host));
process.exitCode = errors.length > 0 ? 1 : 0;
