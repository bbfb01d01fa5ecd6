// Where a program's files come from, and whose they are.
import { join, relative, resolve } from "node:path";
import { packagePath } from "../base/package-root.js";
import { readTextIfAny } from "../base/read-text.js";
import type { Origin, SourceFile } from "./debug-info.js";

export interface Sources {
  entry: string;
  /** Generated modules, by absolute path. */
  files: Record<string, string>;
  boards: object[];
  /** Folders whose files are linked as Systole's own are. It is how the linker is tested. */
  library?: string[];
  /** What is given to `ds._twinMessage` is read from outside the VM, and so is what it holds in fields of these names. */
  watched?: string[];
}

const LIBRARY_MANIFEST = JSON.stringify({ main: "devs/index.ts", devicescript: { library: true } });

/** What follows the last `node_modules/NAME` in a path, if that is there. */
function within(name: string, path: string): string | undefined {
  return new RegExp(`^.*[\\\\/]node_modules[\\\\/]${name}[\\\\/]((?!node_modules).*)$`).exec(path)?.[1];
}

/** Wherever they are looked for, "systole" is this package and "@devicescript/x" is the compiler's own copy. */
export function realPath(name: string): string {
  const path = resolve(packagePath(), name);
  const stock = within("@devicescript", path);
  if (stock !== undefined) return packagePath("node_modules", "@devicescript", stock);
  const own = within("systole", path);
  return own === undefined ? path : join(packagePath(), own);
}

/** From Systole's own folder, with forward slashes. */
export const ownPath = (name: string): string =>
  relative(packagePath(), resolve(packagePath(), name)).replaceAll("\\", "/");

/** As short as it can be given from here. */
export function shownPath(path: string): string {
  const near = relative(process.cwd(), path);
  return near.startsWith("..") ? path : near;
}

/** Generated modules are linked as the user's are, but nobody can open them. */
export const isWrittenByUser = ({ path, origin }: SourceFile): boolean =>
  origin === "user" && !ownPath(path).includes(".systole/generated/");

export function originOf(name: string, { library = [] }: Pick<Sources, "library">): Origin {
  const path = ownPath(name);
  if (path.startsWith("node_modules/@devicescript/")) return "stock";
  const isOwn = /^(devs\/(?!examples\/)|src\/(protocol|api|trace)\/|sim\/)/.test(path);
  return isOwn || library.some((folder) => path.startsWith(`${ownPath(folder)}/`)) ? "systole" : "user";
}

/** Gives the compiler its files. `reads` gets every path that was looked for on disk, with its text or `undefined`. */
export function finderOf(
  { files }: Sources,
  prelude: Record<string, string>,
  reads: Map<string, string | undefined>,
): (name: string) => string | undefined {
  return (name) => {
    // Secrets belong in a board's settings, not in the cache.
    if (name.startsWith("./.env")) return undefined;
    const path = realPath(name);
    const stock = within("@devicescript", path);
    if (stock !== undefined) return prelude[`node_modules/@devicescript/${stock.replaceAll("\\", "/")}`];
    if (path === packagePath("package.json")) return LIBRARY_MANIFEST;
    if (path in files) return files[path];
    if (!reads.has(path)) reads.set(path, readTextIfAny(path));
    return reads.get(path);
  };
}
