import { InvalidArgumentError } from "commander";
import { parseDuration } from "../../base/duration.js";
import { InputError } from "../../base/errors.js";
import { quote } from "../../base/words.js";

/** For an option that may be repeated. */
export function collect(value: string, earlier: string[]): string[] {
  return [...earlier, value];
}

export function parseTime(text: string, flag: string): number {
  const ms = parseDuration(text);
  if (ms === undefined)
    throw new InputError(`${flag}: ${quote(text)} is not a time. Write one such as 500ms, 30s or 5m`);
  return ms;
}

export function parseBaud(text: string): number {
  if (!/^[1-9]\d{3,6}$/.test(text)) throw new InvalidArgumentError("Give bits a second, such as 115200.");
  return Number(text);
}
