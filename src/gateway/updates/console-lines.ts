// What the runtime writes to its console, by its C sources.
import { CONSOLE_REPORT } from "../../protocol/tether/update-address.js";

export type Level = "log" | "warning" | "error";

const LEVELS: Record<string, Level> = { "*": "warning", "!": "error" };
/** A program's lines, and the runtime's about a program. The rest is its own bookkeeping. */
const MARKED = /^[>*!?#] /;
const BOOKKEEPING = /^\* DeviceScript .* file v|^! (frm send|loopback rx) ovf/;
/** The runtime's own connection to the gateway, which ends whenever a program takes the socket. */
const CHANNEL = /^\* (connected to \S+$|connection to \S+ closed$|connection error: )/;
const FAULT = /^[!*] (Exception: |Unhandled exception$| +at | +message| +\.\.\.)/;
const FRAMES_SHOWN = 4;

export const PROGRAM_STARTS = "* start: ";
export const PROGRAM_STOPS = "* stop program";
export const RESTART_ASKED = "* RESTART requested";

export const REPORT = `* Exception: ${CONSOLE_REPORT}`;

export const isOfChannel = (line: string): boolean => CHANNEL.test(line);
export const isForUser = (line: string): boolean =>
  MARKED.test(line) && line !== REPORT && !BOOKKEEPING.test(line) && !isOfChannel(line);
export const isFault = (line: string): boolean => FAULT.test(line);

/** The hash of the program that is starting or failing, if the line gives it. */
export function imageIn(line: string): string | undefined {
  return /^DevS-SHA256: ([0-9a-f]{64})$/.exec(line)?.[1];
}

export function levelAndText(line: string): { level: Level; text: string } {
  if (line.startsWith(PROGRAM_STARTS)) return { level: "log", text: "The program starts" };
  if (line === RESTART_ASKED) return { level: "log", text: "A restart was asked for" };
  if (line === PROGRAM_STOPS) return { level: "log", text: "The program has stopped" };
  return { level: isFault(line) ? "error" : (LEVELS[line[0]] ?? "log"), text: line.slice(2) };
}

/** The runtime's lines about a crash as one, such as `Error: boom at main_F0 (pc:257)`. */
export function panicText(lines: string[]): string {
  const after = (mark: RegExp): string[] => lines.flatMap((line) => mark.exec(line)?.[1] ?? []);
  const cause = [...after(/^. Exception: (.*)/), ...after(/^. +message: (.*)/)].join(": ");
  const frames = after(/^. +(at .*)/).slice(0, FRAMES_SHOWN);
  return `${cause || "Unhandled exception"} ${frames.join(", ")}`.trim();
}
