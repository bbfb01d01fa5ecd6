// The protocol's records in flash. Parts go to the bank that is not in use, and the head is written last, so a power
// cut between two writes leaves the old record or the new one.
import { partsOf } from "../../src/protocol/base/text.js";
import { HEAD_BYTES, PART_BYTES, partKey, RECORD_VERSION } from "../record-layout.js";
import { readFlash, writeFlash } from "./flash.js";

/** The settings service cannot list its keys, so this record does, with a line for each. */
const DIRECTORY = "";

export async function readRecord(key: string): Promise<Buffer | undefined> {
  const head = await readFlash(`~${key}`);
  if (head.length < HEAD_BYTES || head[0] !== RECORD_VERSION) return undefined;
  const record = Buffer.alloc(head.getAt(2, "u16"));
  record.blitAt(0, head, HEAD_BYTES, PART_BYTES);
  for (let at = PART_BYTES; at < record.length; at += PART_BYTES)
    record.blitAt(at, await readFlash(partKey(key, head[1], at)), 0, PART_BYTES);
  return record;
}

async function writeParts(key: string, record: Buffer): Promise<boolean> {
  const bank = record.length > PART_BYTES && (await readFlash(`~${key}`))[1] === 0 ? 1 : 0;
  for (let at = PART_BYTES; at < record.length; at += PART_BYTES)
    if (!(await writeFlash(partKey(key, bank, at), record.slice(at, at + PART_BYTES)))) return false;
  const head = Buffer.alloc(HEAD_BYTES + Math.min(record.length, PART_BYTES));
  head[0] = RECORD_VERSION;
  head[1] = bank;
  head.setAt(2, "u16", record.length);
  head.blitAt(HEAD_BYTES, record, 0, PART_BYTES);
  return await writeFlash(`~${key}`, head);
}

async function readDirectory(): Promise<string[]> {
  const directory = await readRecord(DIRECTORY);
  return directory ? partsOf(directory.toString(), "\n") : [];
}

/** Every stored record, by key. */
export async function readRecords(): Promise<Record<string, Buffer | undefined>> {
  const records: Record<string, Buffer | undefined> = {};
  for (const key of await readDirectory()) records[key] = await readRecord(key);
  return records;
}

/** Takes each record out once it is durable. False if one is left. */
export async function writeRecords(records: Record<string, Buffer>): Promise<boolean> {
  const keys = Object.keys(records);
  const listed = await readDirectory();
  const count = listed.length;
  for (const key of keys) if (!listed.includes(key)) listed.push(key);
  if (listed.length > count && !(await writeParts(DIRECTORY, Buffer.from(listed.join("\n"))))) return false;
  for (const key of keys) {
    if (!(await writeParts(key, records[key]))) return false;
    // eslint-disable-next-line @typescript-eslint/no-dynamic-delete -- the device has no Map
    delete records[key];
  }
  return true;
}
