import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { packagePath } from "../../src/base/package-root.js";
import { run } from "../support/commands.js";
import { folderWith, KEY, standInRuntime } from "./project.js";

const TSC = packagePath("node_modules/typescript/bin/tsc");

const HOST_PROGRAM = `import { startMember } from "systole/host";
const member = await startMember({ name: "desk", key: "${KEY}", listen: "127.0.0.1:0" });
member.onRound((round) => {
  const reading: number = round.reading("nobody", "nothing");
  console.log(round.possessor, reading);
  process.exit(0);
});
`;

async function succeed(program, args, cwd) {
  const result = await run(program, args, { cwd });
  assert.equal(result.status, 0, `${args.join(" ")}\n${result.stdout}${result.stderr}`);
  return result.stdout;
}

function link(name, folder) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  symlinkSync(packagePath(name), join(folder, name), "junction");
}

/** Packs a copy of the checkout, and unpacks it beside only its declared dependencies. It needs no registry. */
async function install(folder) {
  const copy = folderWith();
  const isSource = (path) => !/^[\\/](node_modules|dist|\.git|\.devicescript)$/.test(path.slice(packagePath().length));
  cpSync(packagePath(), copy, { recursive: true, filter: isSource });
  link("node_modules", copy);
  const tarball = (await succeed("npm", ["pack", "--offline", "--silent"], copy)).trim();
  await succeed("tar", ["xzf", join(copy, tarball)], folder);
  const { dependencies } = JSON.parse(readFileSync(join(folder, "package", "package.json"), "utf8"));
  for (const name of [...Object.keys(dependencies), "@types/node"]) link(`node_modules/${name}`, folder);
  renameSync(join(folder, "package"), join(folder, "node_modules", "systole"));
}

describe("the packed package, outside the checkout", () => {
  const folder = folderWith({ "runtime.bin": standInRuntime() });
  const project = join(folder, "my garden");
  const node = (args, cwd = project) => succeed(process.execPath, args, cwd);
  const cli = join(folder, "node_modules/systole/src/cli/systole.mjs");
  const systole = (args, cwd) => node([cli, ...args], cwd);

  before(async () => {
    await install(folder);
    await systole(["init", "my garden"], folder);
  });

  it("loads every command", async () => {
    assert.match(await systole(["--help"]), /init[^]*sim[^]*flash[^]*gateway[^]*campaign/);
  });

  it("simulates a new project straight away, with the user's program", async () => {
    writeFileSync(join(project, "dry.yaml"), "duration: 1m\nevents: [{ at: 0s, sensor: bed-1, set: { soil: 5 } }]");
    await systole(["sim", "--duration", "20s"]);
    await systole(["sim", "dry.yaml", "--trace", "trace.jsonl"]);
    const events = readFileSync(join(project, "trace.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
    const pumping = events.filter(({ event, on }) => event === "output" && on).map(({ device }) => device);
    assert.deepEqual(pumping, ["bed-1"]);
  });

  it("checks a new project", async () => {
    const { devices } = JSON.parse(await systole(["check", "--json", "--no-share"]));
    assert.ok(devices.length > 0 && devices.every(({ codeLeft }) => codeLeft > 0));
  });

  it("keeps its builds outside the installation and the project", async () => {
    const { stderr } = await run(process.execPath, [cli, "check", "--no-share"], { cwd: project });
    assert.doesNotMatch(stderr, /Building/);
    for (const place of [project, join(folder, "node_modules/systole")])
      assert.ok(!existsSync(join(place, ".devicescript")));
  });

  it("builds an image", async () => {
    await systole(["flash", "bed-1", "--dry-run", "--runtime", "../runtime.bin"]);
    assert.equal(readFileSync(join(project, ".systole/images/bed-1-0x1000.bin")).length, 0x200000 - 0x1000);
  });

  it("gives an editor the types of a board's program", async () => {
    await node([TSC]);
    writeFileSync(join(project, "slip.ts"), 'import { startMember } from "systole";\n(await startMember()).output(7);');
    const { stdout } = await run(process.execPath, [TSC], { cwd: project });
    assert.match(stdout, /^slip\.ts\(2,.*'number' is not assignable to parameter of type 'string'\.\n$/);
  });

  it("gives a Node program the host API, with types", async () => {
    mkdirSync(join(project, "host"));
    writeFileSync(join(project, "host", "desk.ts"), HOST_PROGRAM);
    await node([TSC, "--strict", "--module", "nodenext", "--types", "node", "host/desk.ts"]);
    assert.equal(await node(["host/desk.js"]), "desk NaN\n");
  });
});
