// Runs the same sources on the VM as the stock compiler makes them, and as the linker does.
import { join } from "node:path";
import { tmpdir } from "node:os";
import { link } from "../../src/toolchain/linker/link.js";
import { translate } from "../../src/toolchain/translate.js";
import { virtualVm } from "../support/vm.js";
import { generateProgram, PRELUDE } from "./generate.js";

/** No file is written there. */
const FOLDER = join(tmpdir(), "systole-differential");
/** Compiling costs most, so programs share an image. */
export const PROGRAMS_AN_IMAGE = 10;
export const QUICK_SEEDS = [1, 11, 21];

/** What a run shows: its lines, and the kind of exception that ended it. */
export function outcomeOf(bytecode, ms = 500) {
  const { logs, panics } = virtualVm({ bytecode }).run(ms);
  return [...logs, ...panics.slice(0, 1).map((reason) => `panic ${/Exception: (\w+)/.exec(reason)?.[1] ?? reason}`)];
}

/** Modules by name, run in that order. */
export function sourcesOf(modules) {
  const entry = join(FOLDER, "main.ts");
  const files = Object.entries(modules).map(([name, text]) => [join(FOLDER, `${name}.ts`), text]);
  const main = Object.keys(modules).map((name) => `import "./${name}.js";\n`);
  return { entry, boards: [], files: { ...Object.fromEntries(files), [entry]: main.join("") } };
}

export function imageOf(firstSeed) {
  const seeds = Array.from({ length: PROGRAMS_AN_IMAGE }, (_, i) => firstSeed + i);
  const programs = seeds.map((seed) => [
    `program${seed}`,
    `console.log("program ${seed}");\n${generateProgram(seed, seed === seeds.at(-1))}`,
  ]);
  return sourcesOf({ prelude: PRELUDE, ...Object.fromEntries(programs) });
}

/** Compiles once, for any number of links. */
export function prepare(sources) {
  return {
    expected: outcomeOf(translate(sources, { isStock: true }).bytecode),
    user: translate(sources),
    library: translate({ ...sources, library: [FOLDER] }),
  };
}

/** The first difference in each way of linking. The last way is that of a program at the limit of size. */
export function differencesOf({ expected, user, library }, linker = link) {
  const ways = {
    "user code": () => linker(user),
    "library code": () => linker(library),
    "merged library code": () => linker(library, 0),
  };
  return Object.entries(ways).flatMap(([way, make]) => {
    const found = outcomeOf(make().bytecode);
    const at = [...expected, undefined].findIndex((line, i) => line !== found[i]);
    if (at < 0) return [];
    const program = expected.slice(0, at + 1).findLast((line) => line.startsWith("program "));
    return [
      `${program}, as ${way}: stock gives ${JSON.stringify(expected[at])}, linked gives ${JSON.stringify(found[at])}`,
    ];
  });
}
