import { mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Bytes } from "../protocol/base/bytes.js";
import { writeFileAtomically } from "../base/atomic-file.js";
import { HostBytes } from "./bytes.js";
import { InputError, messageOf, OperationError } from "../base/errors.js";

const FORMAT_VERSION = 1;

/** A host's flash: the protocol's records, in one file. With no file, they last as long as the process. */
export class Storage {
  private readonly records: Map<string, string>;

  constructor(private readonly path: string | undefined) {
    this.records = path === undefined ? new Map() : readRecords(path);
    // Finding out now that the file cannot be written is better than at the first removal or vote.
    this.write();
  }

  load(key: string): Bytes | undefined {
    const hex = this.records.get(key);
    return hex === undefined ? undefined : HostBytes.copyOf(Buffer.from(hex, "hex"));
  }

  save(key: string, record: Bytes): void {
    this.saveTogether({ [key]: record });
  }

  /** A power cut leaves all of them or none. */
  saveTogether(records: Record<string, Bytes>): void {
    for (const [key, record] of Object.entries(records)) this.records.set(key, record.toString("hex"));
    this.write();
  }

  private write(): void {
    if (this.path === undefined) return;
    try {
      mkdirSync(dirname(this.path), { recursive: true });
      const content = { version: FORMAT_VERSION, records: Object.fromEntries(this.records) };
      writeFileAtomically(this.path, `${JSON.stringify(content, null, 2)}\n`);
    } catch (error) {
      throw new OperationError(`${this.path}: cannot be written (${messageOf(error)}). Choose another place for it`);
    }
  }
}

function readRecords(path: string): Map<string, string> {
  const refuse = (cause: string): InputError =>
    new InputError(`${path}: ${cause}. Restore it, or move it away to start with nothing stored`);
  let content: { version?: unknown; records?: unknown } | null;
  try {
    content = JSON.parse(readFileSync(path, "utf8"));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return new Map();
    // The parser's own message would quote the file, and so perhaps a key.
    throw refuse(error instanceof SyntaxError ? "this is not a state file" : messageOf(error));
  }
  if (typeof content?.version !== "number" || typeof content.records !== "object" || content.records === null)
    throw refuse("this is not a state file");
  if (content.version !== FORMAT_VERSION)
    throw refuse(`its format is version ${content.version}, and this Systole reads version ${FORMAT_VERSION}`);
  const records = Object.entries(content.records);
  if (!records.every(([, hex]) => typeof hex === "string" && /^([0-9a-f]{2})*$/.test(hex)))
    throw refuse("a record in it is damaged");
  return new Map(records);
}
