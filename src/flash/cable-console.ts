// Where each chip's console is, by main/usb.c and main/dmesg.c in devicescript-esp32.
import type { Readable } from "node:stream";
import { messageOf, OperationError } from "../base/errors.js";
import { printable } from "../base/words.js";
import { CHIPS } from "../fleet/hardware/chips.js";
import type { ChipId } from "../fleet/model.js";
import { checkPort } from "./ports.js";

export const consoleBaud = (chip: ChipId): number => (chip === "esp32" ? 1_500_000 : 115_200);

export function consoleAdvice(chip: ChipId): string {
  const { title, logPin } = CHIPS[chip];
  if (logPin === undefined) return `The ${title}'s console is on the port that flashes it`;
  return (
    `The ${title}'s console is on GPIO${logPin}, and its own USB port may stay silent. ` +
    "Use the board's UART port, or a USB serial adapter on that pin and ground"
  );
}

export async function openConsole(path: string, baudRate: number): Promise<Readable> {
  checkPort(path);
  // It loads native code, which few commands need.
  const { SerialPort } = await import("serialport");
  return new Promise((resolve, reject) => {
    const port = new SerialPort({ path, baudRate }, (error) => {
      if (error) reject(new OperationError(printable(`${path} cannot be opened: ${messageOf(error)}`)));
      else resolve(port);
    });
  });
}
