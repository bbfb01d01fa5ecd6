import { relative } from "node:path";
import type { Command } from "commander";
import { flashDevice, type FlashOptions } from "../flash/flash.js";
import type { Progress } from "../flash/progress.js";
import { findDevice, loadFleet } from "../fleet/fleet.js";
import { printable } from "../base/words.js";
import { parseBaud } from "./common/arguments.js";

/** Every common USB bridge manages this. */
const DEFAULT_BAUD = 460_800;

const terminal: Progress = {
  step: (text) => console.log(text),
  warn: (text) => console.error(`Warning: ${text}`),
  output: (text) => process.stdout.write(text),
};

export function register(program: Command): void {
  program
    .command("flash")
    .description("write the runtime, the program and a device's settings to a board over USB")
    .argument("<device>", "a device in the fleet file")
    .option("--fleet <path>", "the fleet file, or its folder", ".")
    .option("--port <port>", "the serial port, if there are several")
    .option("--baud <rate>", "the serial speed", parseBaud, DEFAULT_BAUD)
    .option("--runtime <file>", "a local runtime image, instead of downloading the pinned one")
    .option("--erase", "do not keep the fences, removals and other records that the board has stored")
    .option("--dry-run", "build the image and leave it in a file, without touching a port")
    .action(async (name: string, options: FlashOptions & { fleet: string }) => {
      const fleet = loadFleet(options.fleet, { checkSources: true });
      const device = findDevice(fleet, name);
      const left = await flashDevice(fleet, device, options, terminal);
      if (left)
        console.log(`The image is ${printable(relative(".", left))}\nIt holds the fleet's key: keep it private.`);
      else console.log(`${printable(device.name)} is flashed.`);
    });
}
