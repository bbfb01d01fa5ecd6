// The first release, taken from the repository's history, for tests that run it beside today's code.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { packagePath } from "../../src/base/package-root.js";
import { needs } from "./programs.js";

const COMMIT = "0eda12a";

/** The folder that holds it. It skips the test where git or the commit is missing, as in an unpacked tarball. */
export function releaseFolder(test) {
  const folder = packagePath(".devicescript", `release-${COMMIT}`);
  if (existsSync(folder)) return folder;
  const git = needs(test, "git", "apt-get install git");
  const archive = spawnSync(git, ["archive", COMMIT], { cwd: packagePath(), maxBuffer: 1 << 26 });
  if (archive.status !== 0 && !process.env.CI) test.skip();
  mkdirSync(packagePath(".devicescript"), { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  execFileSync("tar", ["-x", "-C", draft], { input: archive.stdout });
  symlinkSync(packagePath("node_modules"), join(draft, "node_modules"));
  renameSync(draft, folder);
  return folder;
}

export const fromRelease = (test, path) => import(pathToFileURL(join(releaseFolder(test), path)));

/** For a bench fleet's `protocol`. */
export async function releasedProtocol(test) {
  const { Device } = await fromRelease(test, "src/protocol/device.ts");
  const { boardCapacity } = await fromRelease(test, "src/protocol/limits.ts");
  return { Device, boardCapacity, subscribe: (device, config) => device.subscribe(config) };
}
