// Runs `tsc` on each part of the source. They differ in their globals: Node's, the browser's and DeviceScript's.
import { spawnSync } from "node:child_process";
import { packagePath } from "../base/package-root.js";

const tsc = packagePath("node_modules/typescript/bin/tsc");
const checks = [
  [tsc, "-p", "."],
  [tsc, "-p", "src/view"],
  [tsc, "-p", "src/vscode"],
  ["--import", "tsx", "src/setup/typecheck-firmware.ts"],
];
const failures = checks.filter(
  (args) => spawnSync(process.execPath, args, { cwd: packagePath(), stdio: "inherit" }).status !== 0,
);
process.exitCode = failures.length > 0 ? 1 : 0;
