import { relative } from "node:path";
import { packagePath } from "../../src/base/package-root.js";
import type { DebugInfo } from "../../src/toolchain/debug-info.js";
import type { Heap } from "./heap.js";
import { SHIFT_BYTES, WORD } from "./wasm/instrument.js";
import { descriptorsOf, isHook } from "./image.js";

export interface ProfileLine {
  file: string;
  line: number;
  steps: number;
  /** It lies in one of the simulator's hooks, which cost a board nothing. */
  isHook: boolean;
}

const PLACES = 0x10000 + SHIFT_BYTES;

/** Starts to count a running program's steps by the line of source that they come from. What it gives reads the counts. */
export function startProfile(heap: Heap, { files, spans, starts }: DebugInfo): () => ProfileLine[] {
  const table = heap.runtime.exports.malloc(4 * PLACES);
  heap.runtime.memory.fill(0, table, table + 4 * PLACES);
  heap.words[WORD.profile] = table;
  const image = heap.runtime.memory.subarray(heap.image());
  const hooks = descriptorsOf(image).map((descriptor) => isHook(image, descriptor));
  return () =>
    spans.map(([from, file, line], i) => {
      let steps = 0;
      for (let at = from; at < (spans[i + 1]?.[0] ?? PLACES); at++) steps += heap.word(table + 4 * at);
      return {
        file: relative(packagePath(), files[file]?.path ?? "unknown"),
        line,
        steps,
        isHook: hooks[starts.findLastIndex((start) => start <= from)],
      };
    });
}
