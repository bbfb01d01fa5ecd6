import { closeSync, openSync, writeFileSync } from "node:fs";
import { InputError, messageOf, OperationError } from "../base/errors.js";
import { printable } from "../base/words.js";
import type { TraceEvent } from "./events.js";

const CHUNK_CHARACTERS = 1 << 16;

/** Writes a trace in chunks. The writes block, so a slow disk or reader slows the run and never fills memory. */
export class TraceWriter {
  private readonly file: number;
  private chunk = "";
  private failure: string | undefined;

  constructor(private readonly path: string) {
    try {
      this.file = openSync(path, "w");
    } catch (error) {
      throw new InputError(
        printable(`${path}: the trace cannot be written (${messageOf(error)}). Choose another file.`),
      );
    }
  }

  /** Never throws: it is called from inside firmware, where an error would pass for a panic. */
  write(event: TraceEvent): void {
    this.chunk += `${JSON.stringify(event)}\n`;
    if (this.chunk.length >= CHUNK_CHARACTERS) this.writeChunk();
  }

  /** Throws if any write has failed. */
  flush(): void {
    this.writeChunk();
    if (this.failure) throw new OperationError(printable(`${this.path}: the trace is cut short (${this.failure}).`));
  }

  close(): void {
    this.writeChunk();
    closeSync(this.file);
  }

  private writeChunk(): void {
    try {
      if (this.chunk !== "" && !this.failure) writeFileSync(this.file, this.chunk);
    } catch (error) {
      this.failure = messageOf(error);
    }
    this.chunk = "";
  }
}
