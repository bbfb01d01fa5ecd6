import { readdirSync } from "node:fs";

/** By target, the inputs in hex that once failed. */
const FOUND = {
  datagrams: [
    "0a01090703020e3bac0014010001092d31d52317eab61401140102001428010903020014010a00010903020001c5ff2102746ff3575f5f220a01",
  ],
};

describe("each fuzzed parser", () => {
  for (const file of readdirSync(new URL("targets", import.meta.url)))
    it(`in ${file} takes its first seeds, and all that the fuzzer has found`, async () => {
      const { seeds, fuzz } = await import(`./targets/${file}`);
      const found = (FOUND[file.replace(".js", "")] ?? []).map((hex) => Buffer.from(hex, "hex"));
      // A target throws at a crash, and asserts what else must hold.
      for (const input of [...seeds().slice(0, 2), ...found]) await fuzz(input);
    });
});
