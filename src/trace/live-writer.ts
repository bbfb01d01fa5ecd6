import { closeSync, openSync, writeFileSync } from "node:fs";
import { InputError, messageOf } from "../base/errors.js";

/** A trace that is written as it goes: each line is with the system before the next step, so `kill -9` loses none. */
export class TraceFile {
  private file: number | undefined;

  constructor(
    private readonly path: string,
    private readonly warn: (text: string) => void,
  ) {
    try {
      this.file = openSync(path, "w");
    } catch (error) {
      throw new InputError(`${path}: the trace cannot be written (${messageOf(error)}). Choose another file`);
    }
  }

  write(event: object): void {
    if (this.file === undefined) return;
    try {
      writeFileSync(this.file, `${JSON.stringify(event)}\n`);
    } catch (error) {
      // A full disk should not cost the fleet a member.
      this.warn(`${this.path}: the trace ends here (${messageOf(error)})`);
      this.close();
    }
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }
}
