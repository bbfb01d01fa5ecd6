import type { Shelf, SourceMap } from "../../flash/shelf.js";
import { imageIn, isForUser, type Level, levelAndText } from "../../gateway/updates/console-lines.js";
import { withUserLines } from "../../toolchain/stack-trace.js";
import { clockTime } from "./narrator.js";
import { print } from "./output.js";

export interface ShownLine {
  t: number;
  level: Level;
  text: string;
}

export function printLine({ t, level, text }: ShownLine): void {
  print(`${clockTime(t)}  ${level === "log" ? "" : `${level}: `}${text}`);
}

/** Takes a runtime's console line by line, and shows what is meant for the user, at the lines of their own files. */
export function consoleReader(shelf: Shelf, image: string | undefined, show = printLine): (line: string) => void {
  const mapOf = (hash: string | undefined): SourceMap | undefined => (hash ? shelf.image(hash)?.debug : undefined);
  let map = mapOf(image);
  return (line) => {
    if (imageIn(line)) map = mapOf(imageIn(line));
    if (!isForUser(line)) return;
    const { level, text } = levelAndText(line);
    show({ t: Date.now(), level, text: map ? withUserLines(text, map) : text });
  };
}
