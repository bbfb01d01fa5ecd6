import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadFleet } from "../../src/fleet/fleet.js";
import { initProject } from "../../src/cli/starter/init.js";
import { loadSecrets } from "../../src/fleet/secrets.js";
import { systole } from "../support/commands.js";
import { folderWith } from "./project.js";

const WIFI = { ssid: "it's mine", password: '12#34e5 é" \\n' };
const init = (folder) => initProject(folder, async () => WIFI);

describe("systole init", () => {
  it("asks nothing without a terminal, and makes a project whose key git does not see", async () => {
    const parent = folderWith();
    const { status, stdout } = await systole(["init", "my garden"], { cwd: parent });
    const folder = join(parent, "my garden");
    const fleet = loadFleet(folder, { checkSources: true });
    assert.deepEqual([status, fleet.name, fleet.devices.length], [0, "my garden", 3]);
    assert.ok(!stdout.includes(loadSecrets(fleet).key.toString("hex")));
    if (process.platform !== "win32") assert.equal(statSync(join(folder, "secrets.yaml")).mode & 0o777, 0o600);
    execFileSync("git", ["init", "-q"], { cwd: folder });
    const seen = execFileSync("git", ["ls-files", "--others", "--exclude-standard"], { cwd: folder }).toString();
    assert.equal(
      seen.trim().split("\n").join(" "),
      ".gitignore bed.ts devsconfig.json fleet.schema.json fleet.yaml package.json tsconfig.json",
    );
  });

  it("gives each project a key of its own, and keeps the Wi-Fi answers as typed", async () => {
    const folders = [folderWith(), join(folderWith(), "a name that is too long for a fleet")];
    for (const folder of folders) await init(folder);
    const [first, second] = folders.map((folder) => loadSecrets(loadFleet(folder)));
    assert.notDeepEqual(first.key, second.key);
    assert.deepEqual(first.wifi, WIFI);
  });

  it("overwrites nothing, and adds only what a project lacks", async () => {
    const folder = folderWith({ ".gitignore": "*.log", "package.json": "{}" });
    const read = (name) => readFileSync(join(folder, name), "utf8");
    await init(folder);
    writeFileSync(join(folder, "fleet.yaml"), "# mine");
    for (const name of ["bed.ts", "tsconfig.json"]) rmSync(join(folder, name));
    const before = [read("secrets.yaml"), read(".gitignore")];
    assert.deepEqual((await init(folder)).made, ["tsconfig.json"]);
    assert.deepEqual(
      [read("fleet.yaml"), read("package.json"), read("secrets.yaml"), read(".gitignore")],
      ["# mine", "{}", ...before],
    );
    assert.match(read(".gitignore"), /^\*\.log\nsecrets\.yaml/);
    assert.ok(!existsSync(join(folder, "bed.ts")));
  });

  it("refuses a path that is a file", async () => {
    await assert.rejects(init(join(folderWith({ x: "" }), "x")), /cannot be a project's folder/);
  });
});
