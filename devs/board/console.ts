// Keeps the end of what the program has printed, for `systole logs`. The runtime's own copy cannot be read from here.
import * as ds from "@devicescript/core";
import type { Cursor } from "../../src/protocol/base/cursor.js";
import { putBytes, putNumber } from "../../src/protocol/base/cursor.js";
import { LOG_BYTES } from "../../src/protocol/upkeep/wire.js";
import { HAS_LOGS } from "./parts.js";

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
  // Any use of `concat` would keep a table of Buffer's own methods on the heap.
  const all = Buffer.alloc(tail.length + line.length);
  all.blitAt(0, tail, 0, tail.length);
  all.blitAt(tail.length, line, 0, line.length);
  tail = all.slice(Math.max(0, all.length - LOG_BYTES));
}

export function keepConsole(): void {
  // So the heap stays flat while a program prints. Systole itself prints only faults, which get room as they come.
  if (HAS_LOGS) tail = Buffer.alloc(LOG_BYTES);
  nativePrint = (ds as unknown as Printer).print;
  (ds as unknown as Printer).print = keepAndPrint;
}

/** How many bytes were printed in this boot, and those of them from `since` on that are still kept. */
export function putConsole(answer: Cursor, since: number): void {
  putNumber(answer, printedBytes);
  putBytes(answer, tail.slice(Math.max(0, tail.length - printedBytes + since)));
}
