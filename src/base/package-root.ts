import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

let root = dirname(fileURLToPath(import.meta.url));
while (!existsSync(join(root, "package.json")) && root !== dirname(root)) root = dirname(root);

/** A path inside Systole's own package, whether this runs from the source or from `dist/`. */
export function packagePath(...parts: string[]): string {
  return join(root, ...parts);
}
