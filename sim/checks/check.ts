import type { EventOf, TraceEvent } from "../../src/trace/events.js";

/** Watches a run as it goes, with one optional handler for each kind of event. None may keep more as the run gets longer. */
export type Check = { [Kind in TraceEvent["event"]]?: (event: EventOf<Kind>) => void } & {
  any?(event: TraceEvent): void;
  overhear?(device: string, datagram: Uint8Array): void;
  /** About once an interval. */
  tick?(nowMs: number): void;
  /** May give a figure for the summary. */
  end?(nowMs: number): string | undefined;
};

/** Says what is wrong. `atMs` is where to look, if that is not now. */
export type Fail = (text: string, atMs?: number) => void;

/** A map that forgets its oldest entry past a size. */
export class RecentMap<Value> extends Map<string, Value> {
  hasForgotten = false;

  constructor(private readonly sizeMax: number) {
    super();
  }

  override set(key: string, value: Value): this {
    super.set(key, value);
    if (this.size <= this.sizeMax) return this;
    this.delete(this.keys().next().value as string);
    this.hasForgotten = true;
    return this;
  }
}

export function sameSet(a: string[], b: string[]): boolean {
  return a.length === b.length && a.every((name, i) => name === b[i] || b.includes(name));
}
