import { readdirSync, readFileSync } from "node:fs";
import { packagePath } from "../../src/base/package-root.js";

export const PAGES = [
  "README.md",
  "boards/README.md",
  ...readdirSync(packagePath("docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
].map((name) => ({
  name,
  text: readFileSync(packagePath(name), "utf8"),
}));

/** Every block of code in that language, as `{ place, code }`. One that several pages show is listed once. */
export function blocks(language) {
  const found = PAGES.flatMap(({ name, text }) =>
    [...text.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm"))].map((match) => ({
      place: `${name}:${text.slice(0, match.index).split("\n").length}`,
      code: match[1],
    })),
  );
  return [...new Map(found.map((block) => [block.code, block])).values()];
}
