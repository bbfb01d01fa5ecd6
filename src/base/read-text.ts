import { readFileSync } from "node:fs";

/** A file's text, or `undefined` if it cannot be read. */
export function readTextIfAny(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}
