// Keeps imports running one way, and cycles small. `npm run lint` calls it. Type imports count like any other.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { pathToFileURL } from "node:url";
import ts from "typescript";
import { packagePath } from "../base/package-root.js";

/** Each imports only from those before it. */
export const LAYERS = [
  "src/protocol/",
  "src/api/",
  "devs/",
  "src/base/",
  "src/trace/",
  "src/yaml/",
  "src/host/",
  "src/fleet/",
  "src/toolchain/",
  "src/flash/",
  "src/http/",
  "src/view/",
  "src/gateway/",
  "sim/",
  "src/vscode/",
  "src/cli/",
  "src/setup/",
  "src/main.ts",
];
const CYCLE_FILES_MAX = 4;

/** What each file imports of the project's own, by paths from its root. */
export type Imports = Map<string, string[]>;

function readImports(): Imports {
  const files = ["src", "devs", "sim"].flatMap((root) =>
    readdirSync(packagePath(root), { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".ts"))
      .map((name) => `${root}/${name.replaceAll("\\", "/")}`),
  );
  const importsOf = (file: string): string[] =>
    ts
      .preProcessFile(readFileSync(packagePath(file), "utf8"), true, true)
      .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
      .map(({ fileName }) => posix.join(posix.dirname(file), fileName).replace(/\.js$/, ".ts"));
  return new Map(files.map((file) => [file, importsOf(file)]));
}

function reachOf(imports: Imports, file: string): Set<string> {
  const reached = new Set(imports.get(file));
  for (const one of reached) for (const next of imports.get(one) ?? []) reached.add(next);
  return reached;
}

export function faultsOf(imports: Imports): string[] {
  const layerOf = (file: string): number => LAYERS.findIndex((layer) => file.startsWith(layer));
  const faults = new Set<string>();
  const reach = new Map([...imports.keys()].map((file) => [file, reachOf(imports, file)]));
  for (const [file, targets] of imports) {
    if (layerOf(file) < 0) faults.add(`${file}: its folder has no place in src/setup/imports.ts.`);
    for (const target of targets.filter((one) => layerOf(file) >= 0 && layerOf(one) > layerOf(file)))
      faults.add(`${file}: ${LAYERS[layerOf(file)]} may not import ${target}, which lies above it.`);
    const cycle = [...(reach.get(file) ?? [])].filter((other) => reach.get(other)?.has(file)).sort();
    if (cycle.length > CYCLE_FILES_MAX || new Set(cycle.map((one) => posix.dirname(one))).size > 1)
      faults.add(`A cycle spans two folders or over ${CYCLE_FILES_MAX} files: ${cycle.join(", ")}`);
  }
  return [...faults];
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  const faults = faultsOf(readImports());
  for (const fault of faults) console.error(fault);
  process.exitCode = faults.length > 0 ? 1 : 0;
}
