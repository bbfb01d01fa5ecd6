// npm run fuzz -- [--seconds N] [TARGET...] fuzzes each parser. What it finds belongs in found.test.js.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { Worker } from "node:worker_threads";
import { build } from "esbuild";
import { createInstrumenter } from "istanbul-lib-instrument";
import { packagePath } from "../../src/base/package-root.js";

const HANG_MS = 20_000;
const HEAP_MB_MAX = 512;
const INPUT_BYTES_MAX = 4096;

/** The target and all of ours that it imports, in one file whose branches count their runs. */
async function instrumented(name, folder) {
  const { outputFiles } = await build({
    entryPoints: [packagePath("test/fuzz/targets", `${name}.js`)],
    define: { "import.meta.url": JSON.stringify(pathToFileURL(packagePath("src/base/package-root.ts"))) },
    ...{ bundle: true, write: false, format: "esm", platform: "node", packages: "external" },
  });
  const path = join(folder, "target.mjs");
  const instrumenter = createInstrumenter({ esModules: true, compact: false });
  writeFileSync(path, instrumenter.instrumentSync(outputFiles[0].text, path));
  return pathToFileURL(path).href;
}

/** A worker does the runs, so that a hang or a full heap ends only that. `current` holds the input under way. */
function search(target, folder, seconds) {
  const current = new SharedArrayBuffer(8 + INPUT_BYTES_MAX);
  const words = new Int32Array(current, 0, 2);
  const worker = new Worker(new URL("search.js", import.meta.url), {
    workerData: { target, corpus: join(folder, "corpus"), seconds, current },
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB_MAX },
    execArgv: [],
  });
  let lastRuns = -1;
  const watchdog = setInterval(() => {
    if (words[0] === lastRuns) worker.emit("error", new Error("it hangs"));
    lastRuns = words[0];
  }, HANG_MS);
  return new Promise((resolve) => {
    worker.once("message", resolve);
    worker.once("error", (error) => {
      process.exitCode = 1;
      resolve(`FAILED on ${Buffer.from(current, 8, words[1]).toString("hex")}\n${error.stack}`);
    });
  }).finally(() => (clearInterval(watchdog), worker.terminate()));
}

const options = { seconds: { type: "string", default: "600" } };
const { values, positionals } = parseArgs({ allowPositionals: true, options });
const all = readdirSync(packagePath("test/fuzz/targets")).map((file) => file.replace(".js", ""));
for (const name of positionals.length > 0 ? positionals : all) {
  const folder = packagePath(".devicescript/fuzz", name);
  mkdirSync(join(folder, "corpus"), { recursive: true });
  console.log(`${name}: ${await search(await instrumented(name, folder), folder, Number(values.seconds))}`);
}
