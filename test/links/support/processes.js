import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../../../src/base/package-root.js";
import { until } from "../../support/until.js";
import { KEY } from "./world.js";

/** A project whose one subscription is "default", and the programs that a test starts in it. All stay on loopback. */
export class Project {
  folder = mkdtempSync(join(tmpdir(), "systole-links-"));
  #children = [];

  constructor() {
    writeFileSync(join(this.folder, "fleet.yaml"), "version: 1\nfleet: default\ninterval: 1s\n");
    writeFileSync(join(this.folder, "secrets.yaml"), `version: 1\nkey: "${KEY.toString("hex")}"\n`, { mode: 0o600 });
  }

  start(...args) {
    const child = spawn(process.execPath, args, { cwd: packagePath(), stdio: ["ignore", "pipe", "pipe"] });
    const program = { child, output: "" };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (program.output += text));
    this.#children.push(child);
    return program;
  }

  /** Runs `systole gateway` or `systole node`, and reads the ports that it took. */
  async member(command, name, ...args) {
    const options = ["--fleet", this.folder, "--name", name, "--listen", "127.0.0.1:0", ...args];
    const program = this.start(packagePath("src/cli/systole.mjs"), command, ...options);
    const portAfter = (words) => Number(new RegExp(`${words} 127.0.0.1:(\\d+)`).exec(program.output)?.[1]);
    await until(
      () => `${name} to listen: ${program.output}`,
      () => portAfter("listens on"),
    );
    return Object.assign(program, { port: portAfter("listens on"), tetherPort: portAfter("Tethers:") });
  }

  async close() {
    for (const child of this.#children.reverse()) if (child.kill()) await once(child, "close");
    rmSync(this.folder, { recursive: true, force: true });
  }
}
