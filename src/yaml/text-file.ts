import { closeSync, openSync, readSync } from "node:fs";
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

/** Reads a file as editors save it: UTF-8 or UTF-16, with or without a byte order mark. */
export function readText(file: string): string {
  const bytes = readHead(file, FILE_BYTES_MAX + 1);
  if (bytes.length > FILE_BYTES_MAX) throw tooLarge(file);
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    // Which legacy code page it is cannot be told, and a wrong guess would rename a device.
    const line = new TextDecoder(encoding).decode(bytes).split("\ufffd")[0].split("\n").length;
    const message = `this line is not ${encoding.toUpperCase()} text. Save the file as UTF-8.`;
    throw new FileError([{ file, line, column: 1, message }]);
  }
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

/** YAML's own rule: without a mark, the first character is ASCII, so a zero byte beside it shows UTF-16. */
function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second > 0)) return "utf-16be";
  return "utf-8";
}
