// What takes the room in a build.
import { InputError } from "../base/errors.js";
import type { DebugInfo, SourceFile } from "./debug-info.js";
import { codeEnd } from "./linker/image.js";
import { isWrittenByUser, ownPath } from "./sources.js";

export interface Sized {
  bytecode: Uint8Array;
  debug: DebugInfo;
  codeLeft: number;
}

export interface Part {
  name: string;
  bytes: number;
}

export const YOUR_PROGRAM = "your program";
const PARTS_SHOWN = 4;
const DESCRIPTOR_BYTES = 16;

/** The first that fits a path names its part. `$1` is what the pattern took. */
const PART_NAMES: [RegExp, string][] = [
  [/^node_modules\/@devicescript\/drivers\/src\/(?:core|driver|sht)\.ts/, "drivers"],
  [/^node_modules\/@devicescript\/drivers\/src\/(\w+)\..*/, "$1"],
  [/^node_modules\/@devicescript\/(\w+)\/.*/, "@devicescript/$1"],
  [/^(?:src\/protocol\/tether|devs\/links\/tether)\/.*/, "Wi-Fi link"],
  [/^devs\/links\/w5500\/.*/, "W5500 link"],
  [/^src\/protocol\/floor\w*\/.*/, "floors"],
  [/^src\/protocol\/groups\/.*/, "type-groups"],
  [/^src\/protocol\/synapse\w*\/.*/, "synapses"],
  [/^src\/protocol\/(?!base\/)(\w+)\/.*/, "$1"],
  [/^src\/protocol\/.*/, "protocol base"],
  [/^devs\/sensors\/chips\/(\w+)\..*/, "$1"],
  [/^devs\/sensors\/.*/, "sensors"],
  [/^devs\/api\/.*/, "device API"],
  [/^sim\/.*/, "simulator"],
];

function partOf(file: SourceFile): string {
  if (isWrittenByUser(file)) return YOUR_PROGRAM;
  const own = ownPath(file.path);
  const [pattern, name] = PART_NAMES.find(([one]) => one.test(own)) ?? [/^.*/, "board"];
  return own.replace(pattern, name);
}

/** The largest first. Inlined code counts where it was written. */
export function sizeByPart({ bytecode, debug: { files, spans, starts } }: Sized): Part[] {
  const names = files.map(partOf);
  const functions = new Set(starts);
  const bytes = new Map<string, number>();
  spans.forEach(([at, file], i) => {
    const length =
      (spans[i + 1]?.[0] ?? codeEnd(Buffer.from(bytecode))) - at + (functions.has(at) ? DESCRIPTOR_BYTES : 0);
    bytes.set(names[file], (bytes.get(names[file]) ?? 0) + length);
  });
  return [...bytes].map(([name, sum]) => ({ name, bytes: sum })).sort((a, b) => b.bytes - a.bytes);
}

export const formatBytes = (bytes: number): string => bytes.toLocaleString("en-US");

/** The user's program is always among them: it is what they can change. */
export function largestParts(parts: Part[]): string {
  const shown = parts.filter(({ name }, i) => i < PARTS_SHOWN || name === YOUR_PROGRAM);
  return shown.map(({ name, bytes }) => `${name} ${formatBytes(bytes)}`).join(", ");
}

export class TooLargeError extends InputError {
  constructor(
    title: string,
    readonly firmware: Sized,
    wayOut = "Make the program shorter, or use fewer drivers and packages.",
  ) {
    super(
      `${title} is ${formatBytes(-firmware.codeLeft)} bytes too large. Largest: ${largestParts(sizeByPart(firmware))}. ${wayOut}`,
    );
  }
}
