// An entry describes one member: a head, its name, and the ids of its sensors.
import type { Bytes } from "../base/bytes.js";
import { hashOf } from "../base/bytes.js";
import { MEMBER_READINGS_MAX, MEMBERS_MAX, NAME_BYTES_MAX } from "../base/limits.js";
import type { Platform } from "../base/platform.js";

export const enum EntryAt {
  Slot = 0,
  Id = 1,
  NameLength = 5,
  Sensors = 6,
  Name = 7,
}

export function newEntry(platform: Platform, name: Bytes, sensorIds: Bytes): Bytes {
  const entry = platform.alloc(EntryAt.Name + name.length + sensorIds.length);
  entry.setAt(EntryAt.Id, "i32", hashOf(name, 0, name.length));
  entry[EntryAt.NameLength] = name.length;
  entry[EntryAt.Sensors] = sensorIds.length >> 2;
  entry.blitAt(EntryAt.Name, name, 0, name.length);
  entry.blitAt(EntryAt.Name + name.length, sensorIds, 0, sensorIds.length);
  return entry;
}

/** Where the entry at `at` ends, or -1 if it is malformed. */
export function entryEnd(entries: Bytes, at: number): number {
  if (at + EntryAt.Name > entries.length) return -1;
  const nameLength = entries[at + EntryAt.NameLength];
  const sensors = entries[at + EntryAt.Sensors];
  if (nameLength === 0 || nameLength > NAME_BYTES_MAX || sensors > MEMBER_READINGS_MAX) return -1;
  if (entries[at + EntryAt.Slot] >= MEMBERS_MAX || entries.getAt(at + EntryAt.Id, "i32") === 0) return -1;
  const end = at + EntryAt.Name + nameLength + sensors * 4;
  return end > entries.length ? -1 : end;
}

export function areEntries(entries: Bytes, from: number): boolean {
  let at = from;
  while (at >= 0 && at < entries.length) at = entryEnd(entries, at);
  return at === entries.length;
}

export function entryName(entry: Bytes): string {
  return entry.slice(EntryAt.Name, EntryAt.Name + entry[EntryAt.NameLength]).toString();
}

export function lengthOf(parts: Bytes[]): number {
  let length = 0;
  for (const part of parts) length += part.length;
  return length;
}

export function writeParts(bytes: Bytes, from: number, parts: Bytes[]): void {
  let at = from;
  for (const part of parts) {
    bytes.blitAt(at, part, 0, part.length);
    at += part.length;
  }
}

export function concat(platform: Platform, parts: Bytes[]): Bytes {
  const whole = platform.alloc(lengthOf(parts));
  writeParts(whole, 0, parts);
  return whole;
}
