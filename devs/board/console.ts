// Keeps the end of what the program has printed, for `systole logs`. The runtime's own copy cannot be read from here.
import * as ds from "@devicescript/core";
import type { Cursor } from "../../src/protocol/base/cursor.js";
import { putBytes, putNumber } from "../../src/protocol/base/cursor.js";
import { LOG_BYTES } from "../../src/protocol/upkeep/wire.js";

/** Every `console` call ends in this native, with its level as a character. */
interface Printer {
  print(level: number, text: string): void;
}

let nativePrint: Printer["print"];
let tail: Buffer = hex``;
let printedBytes = 0;

function keepAndPrint(level: number, text: string): void {
  nativePrint(level, text);
  const line = Buffer.from(`  ${text}\n`);
  line[0] = level;
  printedBytes += line.length;
  tail = tail.concat(line).slice(line.length);
}

export function keepConsole(): void {
  tail = Buffer.alloc(LOG_BYTES);
  nativePrint = (ds as unknown as Printer).print;
  (ds as unknown as Printer).print = keepAndPrint;
}

/** How many bytes were printed in this boot, and those of them from `since` on that are still kept. */
export function putConsole(answer: Cursor, since: number): void {
  putNumber(answer, printedBytes);
  putBytes(answer, tail.slice(Math.max(0, LOG_BYTES - printedBytes + since)));
}
