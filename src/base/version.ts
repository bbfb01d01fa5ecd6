import { readFileSync } from "node:fs";
import { packagePath } from "./package-root.js";

export function systoleVersion(): string {
  return JSON.parse(readFileSync(packagePath("package.json"), "utf8")).version;
}
