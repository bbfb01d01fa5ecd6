import { closeSync, openSync, readSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { InputError, messageOf } from "../base/errors.js";
import { printable } from "../base/words.js";
import { FileError } from "./problems.js";

/** Some hundred times a 64-device fleet file, and still parsed in about a second. */
export const FILE_BYTES_MAX = 512 * 1024;

const READ_FAILURES: Record<string, string> = {
  ENOENT: "there is no such file. Check the path.",
  ENOTDIR: "there is no such file. Check the path.",
  EISDIR: "this is a folder. Name a file in it.",
  EACCES: "you may not read this file. Check its owner and mode.",
};

/** Reads a file as editors save it: UTF-8, or what its byte order mark says. */
export function readText(file: string): string {
  const bytes = readHead(file, FILE_BYTES_MAX + 1);
  if (bytes.length > FILE_BYTES_MAX) throw tooLarge(file);
  const text = legacyHookDecode(bytes);
  const flaw = text.search(/[\ufffd\0]/);
  if (flaw < 0) return text;
  // Which legacy code page it is cannot be told, and a wrong guess would rename a device.
  const line = text.slice(0, flaw).split("\n").length;
  throw new FileError([{ file, line, column: 1, message: "this line is not UTF-8 text. Save the file as UTF-8." }]);
}

export function tooLarge(file: string): FileError {
  const message = `the file is too large: the limit is ${FILE_BYTES_MAX / 1024} KB.`;
  return new FileError([{ file, line: 1, column: 1, message }]);
}

/** Stops at `length`, so that a huge file or an endless device is refused at once. */
function readHead(file: string, length: number): Buffer {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "r");
    const bytes = Buffer.alloc(length);
    let used = 0;
    for (let count = 1; count > 0 && used < length; used += count)
      count = readSync(descriptor, bytes, used, length - used, null);
    return bytes.subarray(0, used);
  } catch (error) {
    const cause = READ_FAILURES[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
    throw new InputError(printable(`${file}: ${cause}`));
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
