import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../src/base/package-root.js";
import { farm } from "../updates/farm.js";

export const PROGRAM = readFileSync(packagePath("test/view/garden/bed.ts"), "utf8");

/** A farm whose beds run the garden's program, as `garden.ts`. It has not been started. */
export async function gardenFarm(beds) {
  const site = await farm({ beds, intervalMs: 500, floor: null, program: "garden.ts" });
  site.kind.buttons = ["flush"];
  site.kind.settings = { dry: { default: 30, min: 10, max: 60 }, mode: { choices: ["eco", "boost"], default: "eco" } };
  site.save();
  const edit = (text) => writeFileSync(join(site.folder, "garden.ts"), text);
  edit(PROGRAM);
  return Object.assign(site, { edit });
}
