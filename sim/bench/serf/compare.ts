import { spawnSync } from "node:child_process";
import { OperationError } from "../../../src/base/errors.js";
import { packagePath } from "../../../src/base/package-root.js";
import type { Figure } from "../figure.js";

const PROGRAMS = ["serf", "nft", "ip", "unshare"];

/** Measures both systems in a network namespace of their own, where the kernel's counters see nothing else. */
export function compareWithSerf(): Figure[] {
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
  const missing = PROGRAMS.filter((program) => spawnSync(program, ["--version"], { env }).error);
  if (missing.length > 0)
    throw new OperationError(
      `The comparison needs Linux with ${missing.join(", ")}. Run: apt-get install serf nftables iproute2`,
    );
  const asRoot = process.getuid?.() === 0 ? [] : ["--map-root-user"];
  const words = [...asRoot, "--net", process.execPath, "--import", "tsx", "sim/bench/serf/inside.ts"];
  const { status, stdout } = spawnSync("unshare", words, {
    cwd: packagePath(),
    env,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  if (status !== 0) throw new OperationError("The comparison with Serf failed; the cause is above.");
  return JSON.parse(stdout);
}
