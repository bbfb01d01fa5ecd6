// Turns what a board prints about an exception or a panic into the lines of the user's own files.
import type { DebugInfo } from "./debug-info.js";
import { isWrittenByUser, shownPath } from "./sources.js";

type Lines = Omit<DebugInfo, "shapes">;

/** The runtime's own account of a frame: the function's number, and an offset in it. */
const FRAME = /\bat (\S*)_F(\d+) \(pc:(\d+)\)/g;
/** What a board adds to the message of an exception that it has caught: each frame's program counter, in 16 bits. */
const CAUGHT = / \[stack ([0-9a-f]*)\]$/;
const LINES_SHOWN = 4;

/** `FILE:LINE`, if the instruction that ends at this program counter is the user's. */
export function lineAt({ spans, files }: Lines, pc: number): string | undefined {
  const [, file, line] = spans.findLast(([at]) => at < pc) ?? [];
  return file !== undefined && isWrittenByUser(files[file]) ? `${shownPath(files[file].path)}:${line}` : undefined;
}

/** Rewrites a line of a board's console, or a panic's reason. `debug` must be that of the build which the board runs. */
export function withUserLines(text: string, debug: Lines): string {
  const caught = (_: string, hex: string): string => {
    const stack = Buffer.from(hex, "hex");
    const lines = Array.from({ length: stack.length >> 1 }, (_, i) => lineAt(debug, stack.readUInt16LE(2 * i)) ?? []);
    const shown = [...new Set(lines.flat())].slice(0, LINES_SHOWN);
    return shown.length > 0 ? ` (at ${shown.join(", from ")})` : "";
  };
  const frame = (_: string, name: string, index: string, offset: string): string =>
    `at ${lineAt(debug, debug.starts[Number(index)] + Number(offset)) ?? name}`;
  return text.replace(CAUGHT, caught).replace(FRAME, frame);
}
