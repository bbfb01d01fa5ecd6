import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { InputError, messageOf } from "../base/errors.js";
import { packagePath } from "../base/package-root.js";

const COMMANDS = [
  "init",
  "check",
  "sim",
  "flash",
  "emulate",
  "node",
  "gateway",
  "status",
  "watch",
  "add",
  "remove",
  "cede",
  "send",
  "groups",
  "set",
  "press",
  "rekey",
  "update",
  "logs",
  "restart",
  "view",
  "campaign",
];
const EXIT_FAILED = 1;
const EXIT_BAD_INPUT = 2;

interface CommandModule {
  register(program: Command): void;
}

async function main(): Promise<void> {
  const { version, description } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  const program = new Command("systole").description(description).version(version).exitOverride();
  // Loading only the command that was asked for keeps start-up short.
  const asked = COMMANDS.filter((name) => name === process.argv[2]);
  for (const name of asked.length > 0 ? asked : COMMANDS) {
    const module: CommandModule = await import(`./${name}.js`);
    module.register(program);
  }
  await program.parseAsync();
}

// A reader such as `head` may go away first.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : EXIT_FAILED));

try {
  await main();
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : EXIT_BAD_INPUT);
  console.error(messageOf(error));
  process.exit(error instanceof InputError ? EXIT_BAD_INPUT : EXIT_FAILED);
}
