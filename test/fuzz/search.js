// The coverage-guided loop: an input is kept, and changed further, if it takes a branch a new number of times.
// Jazzer.js would do this, but its binary needs a newer C library than Debian 12 has.
import { createHash, randomBytes, randomInt } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parentPort, workerData } from "node:worker_threads";

const { target, corpus, seconds, current } = workerData;
const { seeds, fuzz } = await import(target);
const [coverage] = Object.values(globalThis.__coverage__);
const counters = Object.values(coverage.b);
const [words, shown] = [new Int32Array(current, 0, 2), Buffer.from(current, 8)];
/** For each branch, a bit for each power of two that its count has reached. */
const seen = counters.map((branches) => branches.map(() => 0));
const kept = [];

const pick = (list) => list[randomInt(list.length)];
const cut = (bytes) => randomInt(bytes.length + 1);
const spliced = (bytes, at, length, middle) =>
  Buffer.concat([bytes.subarray(0, at), middle, bytes.subarray(at + length)]);
const EDGES = ["\0", "\x01", "\x7f", "\x80", "\xff", "null", "[]", "{}", "-1", "1e999", '"__proto__"'];
const MUTATIONS = [
  (bytes) => spliced(bytes, cut(bytes), 1, randomBytes(1)),
  (bytes) => spliced(bytes, cut(bytes), 1, Buffer.of(randomInt(48))),
  (bytes) => spliced(bytes, cut(bytes), 0, randomBytes(1 + randomInt(8))),
  (bytes) => spliced(bytes, cut(bytes), 1 + randomInt(8), Buffer.of()),
  (bytes) => spliced(bytes, cut(bytes), randomInt(8), Buffer.from(pick(EDGES), "latin1")),
  (bytes, other = pick(kept)) => spliced(bytes, cut(bytes), randomInt(16), other.subarray(cut(other)).subarray(0, 64)),
  (bytes) => Buffer.concat([bytes, pick(kept)]),
];

async function isNews(input) {
  words.set([words[0] + 1, input.copy(shown)]);
  await fuzz(input);
  let isNew = false;
  counters.forEach((branches, i) =>
    branches.forEach((count, j) => {
      const bit = count > 0 ? 1 << (31 - Math.clz32(count)) : 0;
      isNew ||= (bit & ~seen[i][j]) !== 0;
      seen[i][j] |= bit;
      branches[j] = 0;
    }),
  );
  return isNew;
}

for (const input of [...seeds(), ...readdirSync(corpus).map((file) => readFileSync(join(corpus, file)))])
  if (await isNews(input)) kept.push(input);
for (const endMs = performance.now() + 1000 * seconds; performance.now() < endMs;) {
  let input = pick(kept);
  for (let left = 1 + randomInt(4); left > 0; left--) input = pick(MUTATIONS)(input).subarray(0, shown.length);
  if (!(await isNews(input))) continue;
  kept.push(input);
  writeFileSync(join(corpus, createHash("sha256").update(input).digest("hex").slice(0, 16)), input);
}
const taken = seen.flat().filter(Boolean).length;
parentPort.postMessage(`nothing found in ${words[0]} runs; ${kept.length} inputs kept, ${taken} branches taken`);
