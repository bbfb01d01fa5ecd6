// DeviceScript's own language tests, linked as library code: npm run test:language -- DEVICESCRIPT/devs/run-tests
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { link } from "../../src/toolchain/linker/link.js";
import { translate } from "../../src/toolchain/translate.js";
import { outcomeOf } from "./differential.js";

if (!process.argv[2])
  throw new Error("Give the folder devs/run-tests of a clone of microsoft/devicescript, at the tag v2.16.4.");
const folder = resolve(process.argv[2]);
const names = readdirSync(folder).filter((name) => /^(\d\d.*|basic)\.tsx?$/.test(name));
const RUN_MS = 20_000;
const END = "the test has ended";

let passed = 0;
for (const name of names) {
  const entry = join(folder, name);
  const sources = { entry, boards: [], files: { [entry]: `${readFileSync(entry, "utf8")}\n;console.log("${END}");` } };
  const expected = outcomeOf(translate(sources, { isStock: true }).bytecode, RUN_MS);
  const found = outcomeOf(link(translate({ ...sources, library: [folder] })).bytecode, RUN_MS);
  const at = [...expected, undefined].findIndex((line, i) => line !== found[i]);
  const fault =
    at >= 0 ? `gives ${found[at]} for ${expected[at]}` : found.includes(END) ? "" : `ends in ${found.at(-1)}`;
  console.log(name, fault || "passes");
  if (!fault) passed++;
}
console.log(`${passed} of ${names.length} pass`);
process.exitCode = passed === names.length ? 0 : 1;
