import type { Update } from "./progress.js";
import { Stored } from "./stored.js";

/** What the gateway remembers of a board. Builds are given by their ids, and times in ms since 1970. */
export interface Entry {
  name: string;
  /** The build that it last said it runs, and how often it had restarted then. */
  runs?: string;
  restarts?: number;
  /** The build that it is being given. It stays until that has passed its trial, or has been undone. */
  tried?: string;
  /** What to put back if `tried` never passes. */
  back?: string;
  /** `text` is the runtime's, and `image` the hash of the program that it is about. */
  panic?: { t: number; text: string; image?: string };
  restart?: { t: number; reason: string };
}

/** Each step is written here before it is taken, so a gateway that is cut knows what it owes. */
export class Ledger extends Stored<{ boards: Entry[]; update: Update | null }> {
  constructor(file: string) {
    super(file, { boards: [], update: null });
  }

  of(name: string): Entry {
    const { boards } = this.value;
    return boards.find((entry) => entry.name === name) ?? boards[boards.push({ name }) - 1];
  }

  change(name: string, changes: Partial<Entry>): void {
    Object.assign(this.of(name), changes);
    this.save();
  }
}
