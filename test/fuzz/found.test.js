import { readdirSync } from "node:fs";

/** By target, the inputs in hex that once failed. */
const FOUND = {};

describe("each fuzzed parser", () => {
  for (const file of readdirSync(new URL("targets", import.meta.url)))
    it(`in ${file} takes its first seeds, and all that the fuzzer has found`, async () => {
      const { seeds, fuzz } = await import(`./targets/${file}`);
      const found = (FOUND[file.replace(".js", "")] ?? []).map((hex) => Buffer.from(hex, "hex"));
      // A target throws at a crash, and asserts what else must hold.
      for (const input of [...seeds().slice(0, 2), ...found]) await fuzz(input);
    });
});
