import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { type Command, Option } from "commander";
import { EXAMPLES } from "./starter/examples.js";
import { initProject } from "./starter/init.js";
import type { Wifi } from "./starter/templates.js";
import { SECRETS_FILE } from "../fleet/secrets.js";
import { printable } from "../base/words.js";

const NO_WIFI: Wifi = { ssid: "", password: "" };

export function register(program: Command): void {
  program
    .command("init")
    .description("make a project: a fleet file, a fresh key and a short program")
    .argument("[folder]", "where to make it; a file that is already there is kept (default: the example's name)")
    .addOption(new Option("--example <name>", "start from a whole project, with its scenarios").choices(EXAMPLES))
    .action(async (given: string | undefined, { example }: { example?: string }, command: Command) => {
      const folder = given ?? example ?? command.error("error: missing required argument 'folder'");
      const { made, kept } = await initProject(folder, askWifi, example);
      if (made.length > 0) console.log(`Made in ${printable(folder)}: ${made.join(", ")}`);
      if (kept.length > 0) console.log(`Already there, and kept as they are: ${printable(kept.join(", "))}`);
      if (made.includes(SECRETS_FILE) && kept.some((name) => /^fleet\.ya?ml$/i.test(name)))
        console.log(`The key is new. If boards are already flashed, put their ${SECRETS_FILE} in its place.`);
      console.log(`
Next, in that folder:
  systole sim          runs the fleet on simulated boards
  systole flash NAME   writes a device to a board; Wi-Fi boards need the network in ${SECRETS_FILE}
  systole gateway      lets Wi-Fi boards reach each other; before you flash, put its machine under "gateways" in fleet.yaml`);
    });
}

async function askWifi(): Promise<Wifi> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return NO_WIFI;
  let isEchoing = true;
  const output = new Writable({
    write(chunk, _encoding, done) {
      if (isEchoing) process.stdout.write(chunk);
      done();
    },
  });
  const prompt = createInterface({ input: process.stdin, output, terminal: true });
  try {
    const ssid = await prompt.question("The Wi-Fi network for your boards (Enter to skip): ");
    if (ssid === "") return NO_WIFI;
    process.stdout.write("Its password (not shown): ");
    isEchoing = false;
    const password = await prompt.question("");
    process.stdout.write("\n");
    return { ssid, password };
  } finally {
    prompt.close();
  }
}
