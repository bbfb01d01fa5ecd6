import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { packagePath } from "../../src/base/package-root.js";
import { reference, REFERENCE_PATH } from "../../src/setup/reference.js";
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

  it("has every page listed in the README, or for internals in their own", () => {
    const indexOf = (name) =>
      posix.dirname(name) === "docs/internals" && !name.endsWith("README.md")
        ? "docs/internals/README.md"
        : "README.md";
    const isListed = ({ name }) =>
      PAGES.find((page) => page.name === indexOf(name)).text.includes(
        `(${posix.relative(posix.dirname(indexOf(name)), name)})`,
      );
    assert.deepEqual(
      PAGES.slice(1).flatMap((page) => (isListed(page) ? [] : page.name)),
      [],
    );
  });

  it("has the reference that the schemas give", async () => {
    assert.equal(readFileSync(REFERENCE_PATH, "utf8"), await reference(), "Run: npm run reference");
  });
});
