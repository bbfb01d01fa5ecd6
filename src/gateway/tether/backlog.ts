import type { Bytes } from "../../protocol/base/bytes.js";
import type { Address } from "../../protocol/base/platform.js";

/** Four datagrams from each of a board's 8 synapses. */
const BACKLOG_MAX = 32;

interface Entry {
  from: Address;
  record: Bytes;
  atMs: number;
}

/** The datagrams that wait for room in one board's window. Like a router's queue, it loses what does not fit. */
export class Backlog {
  lost = 0;
  private entries: Entry[] = [];

  add(from: Address, record: Bytes, atMs: number): void {
    this.entries.push({ from, record, atMs });
    if (this.entries.length <= BACKLOG_MAX) return;
    // The busiest sender loses its oldest, so a flood from one neighbour does not silence the others.
    const counts = new Map<Address, number>();
    for (const entry of this.entries) counts.set(entry.from, (counts.get(entry.from) ?? 0) + 1);
    const most = Math.max(...counts.values());
    const oldest = this.entries.findIndex((entry) => counts.get(entry.from) === most);
    this.entries.splice(oldest, 1);
    this.lost++;
  }

  peek(): Bytes | undefined {
    return this.entries[0]?.record;
  }

  shift(): void {
    this.entries.shift();
  }

  dropBefore(atMs: number): void {
    const count = this.entries.length;
    if (count === 0) return;
    this.entries = this.entries.filter((entry) => entry.atMs >= atMs);
    this.lost += count - this.entries.length;
  }
}
