// The runtime's own channel to the gateway, over which programs are replaced. It shares the board's one socket.
import * as ds from "@devicescript/core";
import { CONSOLE_REPORT } from "../../src/protocol/tether/update-address.js";
import { avoidWrap, sleep } from "../clock.js";

const enum Command {
  Connect = 0x81,
  Disconnect = 0x82,
  SetAddress = 0x86,
}

/** The runtime starts a program 1.1 s after power-on. Any later start follows a crash or a restart. */
const FIRST_START_MS = 2000;
/** The time for the runtime to connect, and then for a gateway to stop a program that has crashed. */
const DIAL_MS = 1000;
const ANSWER_MS = 500;
/** A command takes effect in the runtime's next turn. */
const TURN_MS = 10;

let service: ds.Role | undefined;

async function tell(command: Command, text: string): Promise<void> {
  // The runtime's "cloud configuration" service, for which there is no stock client.
  if (!service) service = ds._allocRole(0x1462eefc);
  await avoidWrap();
  await service.sendCommand(command, Buffer.from(text));
  await sleep(TURN_MS);
}

/** Has the runtime dial now, and not up to 33 s later. So no program, however soon it crashes, shuts the gateway out. */
export async function lendSocket(): Promise<void> {
  if (ds.millis() < FIRST_START_MS) return;
  await tell(Command.Connect, "");
  await sleep(DIAL_MS);
  // Printing an error is the only way to have the runtime send what it still has of its console, such as a crash.
  const report = new Error();
  report.name = CONSOLE_REPORT;
  (report as { message?: string }).message = undefined;
  report.print();
  await sleep(ANSWER_MS);
}

/** A runtime that is not told goes on writing to the socket, and closes it in the end. */
export async function reclaimSocket(): Promise<void> {
  await tell(Command.Disconnect, "");
}

/** The runtime writes it to flash only if it differs. */
export async function setChannel(address: string): Promise<void> {
  await tell(Command.SetAddress, address);
}
