// code.long.js compiles the manual's programs, and commands.long.js runs its shell blocks. This checks all the rest.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { parse, stringify } from "yaml";
import { loadScenario } from "../../sim/scenario/load.js";
import { packagePath } from "../../src/base/package-root.js";
import { loadFleet } from "../../src/fleet/fleet.js";
import { folderWith, GREENHOUSE } from "../fleet/project.js";
import { blocks, blocksOf, merged, PAGES } from "./pages.js";

/** A project of three boards, with this fragment in its fleet file. One of a device's keys goes to the beds. */
function projectWith(fragment, files) {
  const isDevices = ["link", "sensors", "outputs", "settings"].some((key) => key in fragment);
  const more = isDevices ? { kinds: { bed: fragment } } : fragment;
  const fleet = fragment.version ? fragment : merged(parse(GREENHOUSE), more);
  const named = JSON.stringify([fragment, files])
    .split(/[^\w.-]/)
    .filter((word) => /\.(ts|mjs)$/.test(word));
  const empty = Object.fromEntries(["bed.ts", ...named].map((name) => [name, ""]));
  return folderWith({ ...empty, "fleet.yaml": stringify(fleet), ...files });
}

const mentions = (pattern) =>
  PAGES.flatMap(({ name, text }) => [...text.matchAll(pattern)].map((match) => ({ name, match })));

describe("the manual's examples", () => {
  it("are in languages that some test reads", () => {
    const known = ["ts", "js", "sh", "yaml", "json", "ini", "text"];
    assert.deepEqual(
      PAGES.flatMap(blocksOf).flatMap(({ place, language }) => (known.includes(language) ? [] : place)),
      [],
    );
  });

  for (const { place, code } of blocks("yaml").filter(({ code }) => !code.startsWith("# secrets.yaml")))
    it(`load: ${place}`, () => {
      const document = parse(code);
      if (!document.duration) return assert.ok(loadFleet(projectWith(document)).devices.length > 0);
      const scenario = stringify(document.devices ? document : { project: ".", ...document });
      assert.ok(loadScenario(join(projectWith({}, { "s.yaml": scenario }), "s.yaml")).durationMs > 0);
    });

  for (const { place, code } of blocks("js"))
    it(`model a chip: ${place}`, async () => {
      const { default: makeChip } = await import(`data:text/javascript,${encodeURIComponent(code)}`);
      assert.equal(typeof makeChip, "function");
    });

  it("have a board file that a fleet can use, and trace lines", () => {
    const [board, trace, ...others] = blocks("json").map(({ code }) => code);
    const devices = { shed: { board: "shed", outputs: { fan: { pin: "RELAY" } } } };
    const fleet = loadFleet(projectWith({ devices }, { "boards/shed.board.json": board }));
    assert.equal(fleet.devices.at(-1).outputs[0].pin, 10);
    for (const line of trace.trim().split("\n"))
      assert.deepEqual(Object.keys(JSON.parse(line)).slice(0, 3), ["t", "device", "event"]);
    assert.deepEqual(others, []);
  });

  it("name only commands and flags that exist, in running text and the service's unit too", async () => {
    const program = new Command();
    for (const file of readdirSync(packagePath("src/cli")).filter((name) => /^(?!main)\w+\.ts$/.test(name)))
      (await import(packagePath("src/cli", file))).register(program);
    const found = mentions(/(?:^|`|bin\/)systole ([a-z]+)([^`\n#]*)/gm);
    const wrong = found.filter(({ match: [, verb, rest] }) => {
      const flags = program.commands.find((command) => command.name() === verb)?.options.map(({ long }) => long);
      return !flags || (rest.match(/--[a-z-]+/g) ?? []).some((flag) => !flags.includes(flag));
    });
    assert.ok(found.length > 50);
    assert.deepEqual(
      wrong.map(({ name, match }) => `${name}: ${match[0]}`),
      [],
    );
  });

  it("name only scripts that exist", () => {
    const { scripts } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
    assert.deepEqual(
      mentions(/npm run ([\w:]+)/g).flatMap(({ name, match }) => (scripts[match[1]] ? [] : `${name}: ${match[0]}`)),
      [],
    );
  });
});
