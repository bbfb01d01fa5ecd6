// `npm run vsix [FILE]`: packs the extension.
import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { packagePath } from "../base/package-root.js";
import { writeAssets } from "../view/assets.js";
import { bundleNotices } from "../view/notices.js";

const readJson = async (...parts: string[]): Promise<Record<string, unknown>> =>
  JSON.parse(await readFile(packagePath(...parts), "utf8"));

async function bundleExtension(folder: string): Promise<void> {
  const { metafile } = await build({
    absWorkingDir: packagePath(),
    entryPoints: ["src/vscode/extension.ts"],
    outfile: join(folder, "extension.js"),
    platform: "node",
    format: "cjs",
    target: "node20",
    external: ["vscode"],
    // The editor loads CommonJS, and the fleet file's reader finds boards/ from its own place.
    define: { "import.meta.url": "moduleUrl" },
    banner: { js: 'const moduleUrl = require("node:url").pathToFileURL(__filename).href;' },
    bundle: true,
    metafile: true,
  });
  await writeFile(join(folder, "notices.txt"), await bundleNotices(metafile));
}

const { version } = await readJson("package.json");
const target = resolve(process.argv[2] ?? `systole-${version}.vsix`);
const folder = await mkdtemp(join(tmpdir(), "systole-vsix-"));
try {
  const manifest = { ...(await readJson("src", "vscode", "manifest.json")), version, files: ["**"] };
  await writeFile(join(folder, "package.json"), JSON.stringify(manifest, null, 2));
  await bundleExtension(folder);
  await writeAssets(join(folder, "page"));
  await cp(packagePath("boards"), join(folder, "boards"), { recursive: true });
  await cp(packagePath("LICENSE"), join(folder, "LICENSE"));
  await cp(packagePath("src", "vscode", "README.md"), join(folder, "README.md"));
  await createVSIX({ cwd: folder, packagePath: target, dependencies: false, allowMissingRepository: true });
} finally {
  await rm(folder, { recursive: true, force: true });
}
