import { readdirSync, readFileSync } from "node:fs";
import { packagePath } from "../../src/base/package-root.js";

export const PAGES = [
  "README.md",
  "boards/README.md",
  ...readdirSync(packagePath("docs"), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name.replaceAll("\\", "/")}`),
].map((name) => ({
  name,
  text: readFileSync(packagePath(name), "utf8"),
}));

/** A page's blocks of code, in order: `{ place, language, code }`. */
export function blocksOf({ name, text }) {
  return [...text.matchAll(/^```(\w*)\n([^]*?)^```/gm)].map((match) => ({
    place: `${name}:${text.slice(0, match.index).split("\n").length}`,
    language: match[1],
    code: match[2],
  }));
}

/** Every block in that language. One that several pages show is listed once. */
export function blocks(language) {
  const found = PAGES.flatMap(blocksOf).filter((block) => block.language === language);
  return [...new Map(found.map((block) => [block.code, block])).values()];
}

/** `more` laid over `base`, as a reader adds a fragment to a file. */
export function merged(base, more) {
  const isMap = (value) => value?.constructor === Object;
  if (!isMap(base) || !isMap(more)) return more;
  return { ...base, ...Object.fromEntries(Object.keys(more).map((key) => [key, merged(base[key], more[key])])) };
}
