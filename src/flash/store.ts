// Reads, and adds to, the runtime's key-value store ("fstor" in jacdac-c). It starts with two halves, of which the newer counts. A half
// is a header and then a log of entries, each of which says where its value lies.
import { STORE_BYTES } from "./layout.js";

const MAGIC = Buffer.from("465354520aeaec6b", "hex");
const GENERATION_OFFSET = 8;
const HALF_BYTES = STORE_BYTES / 16;
const HEADER_BYTES = 24;
const ENTRY_BYTES = 24;
const KEY_BYTES = 16;
const VALUE_ALIGN = 8;
const UNWRITTEN = 0xffffffff;
const SETTING_PREFIX = ":";

/** A program's settings, by key. A store that is blank or foreign has none. */
export function readSettings(store: Buffer): Map<string, Buffer> {
  // A deleted setting is an empty value.
  const entries = [...readEntries(store)].filter(([key, value]) => key.startsWith(SETTING_PREFIX) && value.length > 0);
  return new Map(entries.map(([key, value]) => [key.slice(SETTING_PREFIX.length), value]));
}

function currentHalf(store: Buffer): number | undefined {
  const generationAt = (start: number): number => store.readUInt32LE(start + GENERATION_OFFSET);
  return (store.length === STORE_BYTES ? [0, HALF_BYTES] : [])
    .filter((at) => store.subarray(at, at + MAGIC.length).equals(MAGIC))
    .sort((a, b) => generationAt(b) - generationAt(a))[0];
}

function readEntries(store: Buffer): Map<string, Buffer> {
  const start = currentHalf(store);
  const entries = new Map<string, Buffer>();
  if (start === undefined) return entries;
  for (let at = start + HEADER_BYTES; at + ENTRY_BYTES <= start + HALF_BYTES; at += ENTRY_BYTES) {
    const offset = store.readUInt32LE(at + KEY_BYTES);
    if (offset === UNWRITTEN) break;
    const [key] = store.toString("utf8", at, at + KEY_BYTES).split("\0");
    entries.set(key, store.subarray(offset, offset + store.readUInt32LE(at + KEY_BYTES + 4)));
  }
  return entries;
}

export function isStore(store: Buffer): boolean {
  return currentHalf(store) !== undefined;
}

/** Adds one of the runtime's own settings, which no service lets a program write. Values fill a half from its end. */
export function addEntry(store: Buffer, key: string, text: string): void {
  const start = currentHalf(store) as number;
  const value = Buffer.from(text);
  let [at, lowest] = [start + HEADER_BYTES, start + HALF_BYTES];
  for (; store.readUInt32LE(at + KEY_BYTES) !== UNWRITTEN; at += ENTRY_BYTES)
    lowest = Math.min(lowest, store.readUInt32LE(at + KEY_BYTES));
  const offset = lowest - VALUE_ALIGN * Math.max(1, Math.ceil(value.length / VALUE_ALIGN));
  store.set(value, offset);
  store.fill(0, at, at + KEY_BYTES).write(key, at);
  store.writeUInt32LE(offset, at + KEY_BYTES);
  store.writeUInt32LE(value.length, at + KEY_BYTES + 4);
}
