// DeviceScript's compiler and VM exist on npm only inside its CLI's bundle, which exports neither. They are cut out of
// the installed file at run time; the package's version is pinned, so the marks stay where they are.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { OperationError } from "../base/errors.js";

const require = createRequire(import.meta.url);

export const bundlePath = (): string => require.resolve("@devicescript/cli/built/devicescript-cli.cjs");
export const bundleVersion = (): string => require("@devicescript/cli/package.json").version;

/** The bundle's text from just after the last of `marks`, each found after the one before, up to `end`. */
export function bundleText(marks: string[], end: string): string {
  const bundle = readFileSync(bundlePath());
  const after = (from: number, mark: string): number => {
    const at = bundle.indexOf(mark, from);
    if (at < 0)
      throw new OperationError(`${bundlePath()} is not the DeviceScript that Systole needs. Run: npm install`);
    return at + mark.length;
  };
  const start = marks.reduce(after, 0);
  return bundle.toString("utf8", start, after(start, end) - end.length);
}
