import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { packagePath } from "../base/package-root.js";
import { bundleNotices } from "./notices.js";

/** The page's files, by name. */
export type Assets = Record<string, string>;

const PREBUILT_FOLDER = packagePath("dist", "view");
const PAGE_FOLDER = packagePath("src", "view", "page");

let loaded: Promise<Assets> | undefined;

/** A checkout bundles the page when it is first asked for. A package has it prebuilt, and lacks its libraries. */
export function loadAssets(): Promise<Assets> {
  const isCheckout = import.meta.url.endsWith(".ts") && existsSync(PAGE_FOLDER);
  loaded ??= (isCheckout ? bundlePage() : readPrebuilt()).catch((error) => {
    loaded = undefined;
    throw error;
  });
  return loaded;
}

/** Writes the page's files. The default folder is where a package looks for them. */
export async function writeAssets(folder = PREBUILT_FOLDER): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const [name, text] of Object.entries(await bundlePage())) await writeFile(join(folder, name), text);
}

async function readPrebuilt(): Promise<Assets> {
  const assets: Assets = {};
  for (const name of await readdir(PREBUILT_FOLDER)) assets[name] = await readFile(join(PREBUILT_FOLDER, name), "utf8");
  return assets;
}

async function bundlePage(): Promise<Assets> {
  const { build } = await import("esbuild");
  const { outputFiles, metafile } = await build({
    absWorkingDir: packagePath(),
    entryPoints: { view: join(PAGE_FOLDER, "main.ts") },
    outdir: PREBUILT_FOLDER,
    banner: { js: "/* The licences of the bundled libraries are in notices.txt. */" },
    target: "es2022",
    bundle: true,
    minify: true,
    metafile: true,
    write: false,
    logLevel: "silent",
  });
  const output = (ending: string): string => outputFiles.find(({ path }) => path.endsWith(ending))?.text ?? "";
  return {
    "index.html": await readFile(join(PAGE_FOLDER, "index.html"), "utf8"),
    "icon.svg": await readFile(join(PAGE_FOLDER, "icon.svg"), "utf8"),
    "view.js": output(".js"),
    "view.css": output(".css"),
    "notices.txt": await bundleNotices(metafile),
  };
}
