import type { TraceEvent } from "../../src/trace/events.js";

/** What one run showed of the boards' heaps and flash. */
export interface HeapRun {
  samples: { t: number; bytes: number }[];
  lastWriteMs: number;
  endMs: number;
}

export function noteHeap(run: HeapRun, event: TraceEvent): void {
  if (event.event === "heap") run.samples.push(event);
  if (event.event === "flash") run.lastWriteMs = event.t;
}
