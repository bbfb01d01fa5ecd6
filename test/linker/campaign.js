// The long differential run: npm run test:linker -- [PROGRAMS [FIRST_SEED]]
import { differencesOf, imageOf, prepare, PROGRAMS_AN_IMAGE } from "./differential.js";

const [count = 2000, firstSeed = 1] = process.argv.slice(2).map(Number);
let [lines, failures] = [0, 0];
for (let seed = firstSeed; seed < firstSeed + count; seed += PROGRAMS_AN_IMAGE) {
  const prepared = prepare(imageOf(seed));
  const ran = prepared.expected.filter((line) => line.startsWith("program ")).length;
  const early =
    ran < PROGRAMS_AN_IMAGE ? [`program ${seed + ran - 1} ends its image: ${prepared.expected.at(-1)}`] : [];
  for (const difference of [...early, ...differencesOf(prepared)]) console.log(difference, `(${++failures})`);
  lines += prepared.expected.length;
}
console.log(`${count} programs, ${lines} lines of output, ${failures} differences`);
process.exitCode = failures > 0 ? 1 : 0;
