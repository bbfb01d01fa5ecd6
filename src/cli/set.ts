import type { Command } from "commander";
import type { SetResult } from "../gateway/desk/settings.js";
import { print, printJson } from "./common/output.js";
import { deskCommand, type DeskOptions, GatewayClient } from "./desk/client.js";

export function register(program: Command): void {
  deskCommand(program, "set", "change a setting of a running device; it survives a power cut")
    .argument("<device>")
    .argument("<setting>")
    .argument("<value>", "a number, true or false, or one of its choices")
    .action(run);
}

async function run(device: string, setting: string, value: string, options: DeskOptions): Promise<void> {
  const result = await new GatewayClient(options).ask<SetResult>("POST", "set", { device, setting, value });
  if (options.json) printJson(result);
  else print(`${result.device} has stored ${result.setting} = ${result.value}`);
}
