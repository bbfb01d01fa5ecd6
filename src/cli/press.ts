import type { Command } from "commander";
import type { Press } from "../gateway/desk/buttons.js";
import { print, printJson } from "./common/output.js";
import { deskCommand, type DeskOptions, GatewayClient } from "./desk/client.js";

export function register(program: Command): void {
  deskCommand(program, "press", "press a button of a running device")
    .argument("<device>")
    .argument("<button>")
    .action(run);
}

async function run(device: string, button: string, options: DeskOptions): Promise<void> {
  const result = await new GatewayClient(options).ask<Press>("POST", "press", { device, button });
  if (options.json) printJson(result);
  else print(`${result.device} has had a press of ${result.button}`);
}
