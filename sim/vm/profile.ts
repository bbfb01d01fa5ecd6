import type { Heap } from "./heap.js";
import { DESCRIPTOR, descriptorsOf } from "./image.js";
import { Values } from "./values.js";
import { WORD } from "./wasm/instrument.js";

export interface ProfileLine {
  /** A function of the linked program, so it includes those that were inlined into it. */
  name: string;
  steps: number;
}

/** Starts to count a running program's steps by function. What it gives reads the counts so far, largest first. */
export function startProfile(heap: Heap): () => ProfileLine[] {
  const { memory, exports } = heap.runtime;
  const descriptors = descriptorsOf(memory.subarray(heap.image())).map((offset) => heap.image() + offset);
  const bytes = descriptors.length * DESCRIPTOR.bytes;
  const table = exports.malloc(bytes);
  memory.fill(0, table, table + bytes);
  heap.words[WORD.profile] = table - descriptors[0];
  const values = new Values(heap);
  return () =>
    descriptors
      .map((at, i) => ({ name: values.functionName(at), steps: heap.word(table + i * DESCRIPTOR.bytes) }))
      .filter(({ steps }) => steps > 0)
      .sort((a, b) => b.steps - a.steps);
}
