import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { posix } from "node:path";
import { packagePath } from "../../src/base/package-root.js";
import { PAGES } from "./pages.js";

const anchorsOf = (text) =>
  [...text.matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w\- ]/g, "")
      .replaceAll(" ", "-"),
  );

describe("the manual", () => {
  it("links only to files and headings that exist", () => {
    const broken = PAGES.flatMap(({ name, text }) =>
      [...text.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, file, anchor]) => {
        const path = file ? posix.join(posix.dirname(name), file) : name;
        const isThere = anchor
          ? anchorsOf(PAGES.find((page) => page.name === path)?.text ?? "").includes(anchor)
          : existsSync(packagePath(path));
        return isThere ? [] : [`${name}: ${link}`];
      }),
    );
    assert.deepEqual(broken, []);
  });

  it("has every page listed in the README", () => {
    const [readme, ...others] = PAGES;
    assert.deepEqual(
      others.map(({ name }) => name).filter((name) => !readme.text.includes(`(${name})`)),
      [],
    );
  });
});
