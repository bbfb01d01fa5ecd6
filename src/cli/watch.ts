import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import type { TraceLine } from "../trace/events.js";
import { clockTime, Narrator } from "./common/narrator.js";
import { formatValues, print, printJson, warn } from "./common/output.js";
import { deskCommand, type DeskOptions, GatewayClient, NoGateway } from "./desk/client.js";

const RECONNECT_MS = 1000;

type Options = DeskOptions & { readings?: boolean };

export function register(program: Command): void {
  deskCommand(program, "watch", "follow a running fleet's rounds and events")
    .option("--readings", "show every reading of every round")
    .action(run);
}

async function run(options: Options): Promise<void> {
  const client = new GatewayClient(options);
  const show = options.json ? printJson : narration(options);
  let state: "starting" | "watching" | "waiting" = "starting";
  for (;;) {
    try {
      for await (const line of client.events()) {
        state = "watching";
        if (line.event !== "heartbeat") show(line);
      }
    } catch (error) {
      if (!(error instanceof NoGateway) || state === "starting") throw error;
      if (state === "watching") warn("The gateway went away. Waiting for it to come back");
      state = "waiting";
      await sleep(RECONNECT_MS);
    }
  }
}

function narration({ readings }: Options): (line: TraceLine) => void {
  const narrator = new Narrator(print);
  const members = new Map<unknown, string[]>();
  return (line) => {
    narrator.tell(line);
    if (line.event === "pulse") members.set(line.subscription, line.members);
    const roster = members.get(line.subscription);
    if (line.event !== "view" || !roster) return;
    const missing = roster.filter((name) => !line.heard.includes(name));
    const rest = missing.length > 0 ? `; not ${missing.join(", ")}` : "";
    print(`${clockTime(line.t)}  ${line.subscription}: ${line.heard.length} of ${roster.length} replied${rest}`);
    for (const [device, values] of readings ? Object.entries(line.readings) : [])
      if (Object.keys(values).length > 0) print(`          ${device}: ${formatValues(values, "fault")}`);
  };
}
