// Reads and writes messages field by field. A read past the end gives zeros and spoils the cursor, so a parser checks
// once, when it is done.
import type { Bytes } from "./bytes.js";
import type { Platform } from "./platform.js";

export class Cursor {
  constructor(
    readonly platform: Platform,
    readonly bytes: Bytes,
    public at: number,
  ) {}
}

export function written(cursor: Cursor): Bytes {
  return cursor.bytes.slice(0, cursor.at);
}

export function putByte(cursor: Cursor, value: number): void {
  cursor.bytes[cursor.at++] = value;
}

/** Every number that is not a byte is an f64: a board has more room for bytes on the wire than for code. */
export function putNumber(cursor: Cursor, value: number): void {
  cursor.bytes.setAt(cursor.at, "f64", value);
  cursor.at += 8;
}

export function putBytes(cursor: Cursor, bytes: Bytes): void {
  cursor.bytes.blitAt(cursor.at, bytes, 0, bytes.length);
  cursor.at += bytes.length;
}

/** At most `most` bytes of a text's UTF-8, cut between characters. */
export function clip(platform: Platform, text: string, most: number): Bytes {
  const bytes = platform.encode(text);
  let length = Math.min(most, bytes.length);
  while (length < bytes.length && (bytes[length] & 0xc0) === 0x80) length--;
  return bytes.slice(0, length);
}

export function putText(cursor: Cursor, text: string, most: number): void {
  const bytes = clip(cursor.platform, text, most);
  putByte(cursor, bytes.length);
  putBytes(cursor, bytes);
}

export function isSpoilt(cursor: Cursor): boolean {
  return cursor.at > cursor.bytes.length;
}

export function takeBytes(cursor: Cursor, length: number): Bytes {
  const bytes = cursor.platform.alloc(length);
  cursor.at += length;
  if (!isSpoilt(cursor)) bytes.blitAt(0, cursor.bytes, cursor.at - length, length);
  return bytes;
}

export function takeByte(cursor: Cursor): number {
  return takeBytes(cursor, 1)[0];
}

export function takeNumber(cursor: Cursor): number {
  return takeBytes(cursor, 8).getAt(0, "f64");
}

export function takeText(cursor: Cursor): string {
  return takeBytes(cursor, takeByte(cursor)).toString();
}

/** A byte of count, then that many items. */
export function takeList<T>(cursor: Cursor, takeItem: () => T): T[] {
  const items: T[] = [];
  for (let left = takeByte(cursor); left > 0 && !isSpoilt(cursor); left--) items.push(takeItem());
  return items;
}
