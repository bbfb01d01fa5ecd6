import type { Command } from "commander";
import { notAmong } from "../base/spelling.js";
import type { SendResult } from "../gateway/bridge/sender.js";
import type { FleetStatus } from "../gateway/desk/status.js";
import { parseTime } from "./common/arguments.js";
import { print, printJson, warn } from "./common/output.js";
import { deskCommand, type DeskOptions, GatewayClient } from "./desk/client.js";

interface Options extends DeskOptions {
  to?: string;
  instance?: string;
  reliability: string;
  timeout?: string;
  subscription?: string;
}

export function register(program: Command): void {
  deskCommand(program, "send", "send a message to a type-group")
    .argument("<type>")
    .argument("[body]", "text of up to 256 bytes", "")
    .option("--to <device>", "one device, and not the whole group")
    .option("--instance <number>", "one of several endpoints of the type")
    .option("--reliability <how>", "unreliable, at-least-one, all, or a number", "at-least-one")
    .option("--timeout <time>", "how long to keep trying (default: 5 intervals)")
    .option("--subscription <name>", "only this one (default: all, and the fleets that join the type)")
    .action(run);
}

function numberIfDigits(text: string | undefined): string | number | undefined {
  return text !== undefined && /^\d+$/.test(text) ? Number(text) : text;
}

async function run(type: string, body: string, options: Options): Promise<void> {
  const client = new GatewayClient(options);
  const result = await client.ask<SendResult>("POST", "send", {
    type,
    body,
    to: options.to,
    instance: numberIfDigits(options.instance),
    reliability: numberIfDigits(options.reliability),
    timeoutMs: options.timeout === undefined ? undefined : parseTime(options.timeout, "--timeout"),
    subscription: options.subscription,
  });
  const by = result.by.join(", ");
  if (options.json) printJson(result);
  else if (result.outcome === "sent") print("Sent, with no acknowledgement asked for");
  else if (result.outcome === "acknowledged") print(`Acknowledged by ${by}`);
  else warn(`Timed out: ${by ? `only ${by}` : "nobody"} acknowledged. To see who listens, run: systole groups`);
  if (result.outcome === "timeout") process.exitCode = 1;
  if (options.to !== undefined && !options.json && result.by.length === 0) await checkRecipient(client, options.to);
}

/** Only a hint, and only afterwards: the device may be in another fleet, behind a bridge. */
async function checkRecipient(client: GatewayClient, to: string): Promise<void> {
  const status = await client.ask<FleetStatus>("GET", "status").catch(() => undefined);
  const names = status?.devices.map(({ name }) => name);
  if (names && !names.includes(to)) warn(notAmong(to, names, "a device of this fleet"));
}
