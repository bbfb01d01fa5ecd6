import { readdirSync } from "node:fs";

/** By target, the inputs in hex that once failed. */
const FOUND = {
  datagrams: [
    "0a01090703020e3bac0014010001092d31d52317eab61401140102001428010903020014010a00010903020001c5ff2102746ff3575f5f220a01",
    "0a3d090f03020014010001090302d52317eab61401140102001428010903020014010a00020014010001090302d52317eab614011401020014280903025b5d0903020001ff090302001401140102005328010903027c831b0014010a780903020001ffff143af5095b5d62020001ff2102cc334b1ac4f1746f5f54220a2d315fb57c24b80109030214090302000a01390014ff2801786a0903257e55880214090a019609070200013165803c01803c01090300147f080109030200149ff1746f5f5f220a0104d60b1d9d58017b7d0126763114010a0128017291e425fb1de4035907132d312109030214090302000a3e8740222b0a38ab0139001401020001ff2801786a0903257e55880214090a01090702316539393900013165803c01090300142c",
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
