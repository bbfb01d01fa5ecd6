import type { TraceEvent } from "../../src/trace/events.js";
import { run } from "./run.js";

/** What one run showed of the boards' heaps and flash. */
export interface HeapRun {
  samples: { t: number; bytes: number }[];
  lastWriteMs: number;
  endMs: number;
}

export function noteHeap(watched: HeapRun, event: TraceEvent): void {
  if (event.event === "heap") watched.samples.push(event);
  if (event.event === "flash") watched.lastWriteMs = event.t;
}

export async function heapOf(document: object): Promise<HeapRun> {
  const watched: HeapRun = { samples: [], lastWriteMs: 0, endMs: 0 };
  const { endMs } = await run(document, "vm", (event) => noteHeap(watched, event));
  return { ...watched, endMs };
}
