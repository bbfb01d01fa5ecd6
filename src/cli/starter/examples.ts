import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../base/package-root.js";
import { FLEET_FILE } from "../../fleet/fleet.js";
import { PLACEHOLDER_GATEWAY } from "../../fleet/model.js";
import { SCHEMA_LINE } from "./templates.js";

export const EXAMPLES = ["irrigation", "load-shedding", "alarm"];

/** An example's files by their paths in a project, with this gateway in the fleet file. */
export function exampleFiles(example: string, gateway: string): [path: string, text: string][] {
  const folder = packagePath("devs", "examples", example);
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) =>
    /^[^.].*\.(ts|yaml)$/.test(path),
  );
  return paths.sort().map((path) => {
    const text = readFileSync(join(folder, path), "utf8");
    return [path, path === FLEET_FILE ? `${SCHEMA_LINE}\n${text.replace(PLACEHOLDER_GATEWAY, gateway)}` : text];
  });
}
