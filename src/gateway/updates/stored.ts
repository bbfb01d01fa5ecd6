import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { writeFileAtomically } from "../../base/atomic-file.js";
import { InputError } from "../../base/errors.js";
import { readTextIfAny } from "../../base/read-text.js";
import { printable } from "../../base/words.js";

const VERSION = 1;

/** A value that outlives the gateway, in a file that only its user can read. */
export class Stored<T extends object> {
  readonly value: T;
  private saved: string;

  constructor(
    private readonly file: string,
    empty: T,
  ) {
    const text = readTextIfAny(file);
    this.value = text === undefined ? empty : this.parse(text);
    this.saved = this.text();
  }

  /** It is durable when this returns. */
  save(): void {
    const text = this.text();
    if (text === this.saved) return;
    mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
    writeFileAtomically(this.file, text);
    this.saved = text;
  }

  private text(): string {
    return JSON.stringify({ ...this.value, version: VERSION });
  }

  private parse(text: string): T {
    try {
      const value = JSON.parse(text);
      if (value.version === VERSION) return value;
    } catch {
      // The parser's message would quote the file, which may hold keys.
    }
    throw new InputError(`${printable(this.file)} is damaged, or from a later Systole. Restore it, or delete it`);
  }
}
