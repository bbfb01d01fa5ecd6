import type { Command } from "commander";
import { print, printJson } from "./common/output.js";
import { deskCommand, type DeskOptions, GatewayClient } from "./desk/client.js";

export function register(program: Command): void {
  deskCommand(program, "restart", "restart a board's program, and wait until it is back")
    .argument("<device>")
    .action(run);
}

async function run(device: string, options: DeskOptions): Promise<void> {
  const result = await new GatewayClient(options).ask<{ device: string }>("POST", "restart", { device });
  if (options.json) printJson(result);
  else print(`${result.device} has restarted`);
}
