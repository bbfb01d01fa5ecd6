import type { Bytes } from "../base/bytes.js";
import { findId } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import { idOf } from "../base/context.js";
import { MEMBERS_MAX, NAME_BYTES_MAX, READINGS_MAX } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";
import { noMembers } from "../base/member-set.js";
import { EntryAt, entryEnd } from "./entries.js";

/** A length, then the name. */
const NAME_ROW_BYTES = 1 + NAME_BYTES_MAX;
/** For each slot, and one past the last: the index of its first sensor, and the offset of its record. */
const LAYOUT_ROW_BYTES = 4;
const INDEX_ROW_BYTES = 3;
/** A record is a 32-bit float for each sensor, then their ages. An odd number of sensors wastes half a byte. */
const RECORDS_BYTES = READINGS_MAX * 4 + (READINGS_MAX + MEMBERS_MAX) / 2;

/**
 * Who is in the subscription. A member keeps its slot for as long as it stays, so slots may have holes between them.
 * @packed
 */
export class Roster {
  readonly members = noMembers();
  ownSlot = -1;
  /** Names this version of the roster. The possessor draws a new one for each change. */
  stamp = 0;
  /** The number of the first round that had this version under this reign. */
  sinceRound = 0;
  /** For each slot, the rounds that its member has missed in a row. */
  readonly silence: Bytes;
  readonly ids: Bytes;
  readonly nameRows: Bytes;
  readonly sensors: Bytes;
  readonly layout: Bytes;
  /** Each member's last record. It moves with its member when the layout changes. */
  readonly records: Bytes;

  constructor(readonly context: Context) {
    const platform = context.platform;
    this.silence = platform.alloc(MEMBERS_MAX);
    this.ids = platform.alloc(MEMBERS_MAX * 4);
    this.nameRows = platform.alloc(MEMBERS_MAX * NAME_ROW_BYTES);
    this.sensors = platform.alloc(READINGS_MAX * 4);
    this.layout = platform.alloc((MEMBERS_MAX + 1) * LAYOUT_ROW_BYTES);
    this.records = platform.alloc(RECORDS_BYTES);
  }

  /** -1 for a device outside the roster. */
  slotOf(id: number): number {
    return id === 0 ? -1 : findId(this.ids, id, 4);
  }

  slotNamed(name: string): number {
    return this.slotOf(idOf(this.context.platform, name));
  }

  /** A sensor's place among a member's, or -1. */
  sensorNamed(slot: number, name: string): number {
    return slot < 0 ? -1 : findId(this.sensorIds(slot), idOf(this.context.platform, name), 4);
  }

  idAt(slot: number): number {
    return this.ids.getAt(slot * 4, "i32");
  }

  nameAt(slot: number): string {
    const at = slot * NAME_ROW_BYTES;
    return this.nameRows.slice(at + 1, at + 1 + this.nameRows[at]).toString();
  }

  names(): string[] {
    return this.namesOf(this.members);
  }

  /** Of those in the set that are members. */
  namesOf(set: MemberSet): string[] {
    const names: string[] = [];
    for (let slot = set.next(0); slot < MEMBERS_MAX; slot = set.next(slot + 1))
      if (this.members.has(slot)) names.push(this.nameAt(slot));
    return names;
  }

  sensorCount(slot: number): number {
    return this.layout.getAt((slot + 1) * LAYOUT_ROW_BYTES, "u16") - this.layout.getAt(slot * LAYOUT_ROW_BYTES, "u16");
  }

  sensorIdAt(slot: number, sensor: number): number {
    return this.sensors.getAt((firstSensor(this, slot) + sensor) * 4, "i32");
  }

  sensorIds(slot: number): Bytes {
    return this.sensors.slice(firstSensor(this, slot) * 4, firstSensor(this, slot + 1) * 4);
  }

  /** Where a slot's record lies among a round's records. `MEMBERS_MAX` gives the end of the last. */
  recordAt(slot: number): number {
    return this.layout.getAt(slot * LAYOUT_ROW_BYTES + 2, "u16");
  }
}

function firstSensor(roster: Roster, slot: number): number {
  return roster.layout.getAt(slot * LAYOUT_ROW_BYTES, "u16");
}

export function readingCount(roster: Roster): number {
  return firstSensor(roster, MEMBERS_MAX);
}

export function entryOf(roster: Roster, slot: number): Bytes {
  const nameAt = slot * NAME_ROW_BYTES;
  const nameLength = roster.nameRows[nameAt];
  const sensors = roster.sensorCount(slot);
  const entry = roster.context.platform.alloc(EntryAt.Name + nameLength + sensors * 4);
  entry[EntryAt.Slot] = slot;
  entry.blitAt(EntryAt.Id, roster.ids, slot * 4, 4);
  entry[EntryAt.NameLength] = nameLength;
  entry[EntryAt.Sensors] = sensors;
  entry.blitAt(EntryAt.Name, roster.nameRows, nameAt + 1, nameLength);
  entry.blitAt(EntryAt.Name + nameLength, roster.sensors, firstSensor(roster, slot) * 4, sensors * 4);
  return entry;
}

/** For each slot, the page that has its entry and one more than the offset there; or `undefined` if one is malformed. */
function indexEntries(roster: Roster, pages: Bytes[]): Bytes | undefined {
  const index = roster.context.platform.alloc(MEMBERS_MAX * INDEX_ROW_BYTES);
  for (let page = 0; page < pages.length; page++) {
    const entries = pages[page];
    for (let at = 0; at < entries.length;) {
      const end = entryEnd(entries, at);
      if (end < 0) return undefined;
      const row = entries[at + EntryAt.Slot] * INDEX_ROW_BYTES;
      index[row] = page;
      index.setAt(row + 1, "u16", at + 1);
      at = end;
    }
  }
  return index;
}

/** This device's slot in the roster that would result, or -1 if that omits it or is not whole. */
function ownSlotIn(roster: Roster, members: MemberSet, pages: Bytes[], index: Bytes, isChange: boolean): number {
  let ownSlot = -1;
  let readings = 0;
  for (let slot = members.next(0); slot < MEMBERS_MAX; slot = members.next(slot + 1)) {
    const entries = pages[index[slot * INDEX_ROW_BYTES]];
    const at = index.getAt(slot * INDEX_ROW_BYTES + 1, "u16") - 1;
    if (at < 0 && !(isChange && roster.members.has(slot))) return -1;
    readings += at < 0 ? roster.sensorCount(slot) : entries[at + EntryAt.Sensors];
    if (at < 0 ? slot === roster.ownSlot : entries.getAt(at + EntryAt.Id, "i32") === roster.context.id) ownSlot = slot;
  }
  return readings > READINGS_MAX ? -1 : ownSlot;
}

/**
 * Moves to another version. In a change, a member without an entry stays as it is. It gives the slots that changed
 * hands; or `undefined`, leaving the roster as it was, if the new one is malformed, omits this device or has it in
 * `barredSlot`.
 */
export function revise(
  roster: Roster,
  stamp: number,
  members: MemberSet,
  pages: Bytes[],
  isChange: boolean,
  barredSlot: number,
): MemberSet | undefined {
  const index = indexEntries(roster, pages);
  const ownSlot = index ? ownSlotIn(roster, members, pages, index, isChange) : -1;
  if (!index || ownSlot < 0 || ownSlot === barredSlot) return undefined;
  const { ids, nameRows, layout, records } = roster;
  const oldSensors = roster.sensors.slice(0, readingCount(roster) * 4);
  const oldRecords = records.slice(0, roster.recordAt(MEMBERS_MAX));
  const changed = noMembers();
  let first = 0;
  let recordAt = 0;
  for (let slot = 0; slot < MEMBERS_MAX; slot++) {
    const oldId = ids.getAt(slot * 4, "i32");
    const at = index.getAt(slot * INDEX_ROW_BYTES + 1, "u16") - 1;
    const start = first | (recordAt << 16);
    if (oldId !== 0 || at >= 0) {
      let count = roster.sensorCount(slot);
      if (!members.has(slot)) {
        count = 0;
        ids.setAt(slot * 4, "i32", 0);
      } else if (at < 0) roster.sensors.blitAt(first * 4, oldSensors, firstSensor(roster, slot) * 4, count * 4);
      else {
        const entries = pages[index[slot * INDEX_ROW_BYTES]];
        const nameLength = entries[at + EntryAt.NameLength];
        count = entries[at + EntryAt.Sensors];
        ids.blitAt(slot * 4, entries, at + EntryAt.Id, 4);
        nameRows[slot * NAME_ROW_BYTES] = nameLength;
        nameRows.blitAt(slot * NAME_ROW_BYTES + 1, entries, at + EntryAt.Name, nameLength);
        roster.sensors.blitAt(first * 4, entries, at + EntryAt.Name + nameLength, count * 4);
        roster.silence[slot] = 0;
      }
      const bytes = count * 4 + ((count + 1) >> 1);
      if (ids.getAt(slot * 4, "i32") !== oldId) changed.add(slot);
      // A new entry may list other sensors. All ones is a fault.
      if (at < 0) records.blitAt(recordAt, oldRecords, roster.recordAt(slot), bytes);
      else records.fillAt(recordAt, bytes, 255);
      first += count;
      recordAt += bytes;
    }
    layout.setAt(slot * LAYOUT_ROW_BYTES, "i32", start);
  }
  layout.setAt(MEMBERS_MAX * LAYOUT_ROW_BYTES, "i32", first | (recordAt << 16));
  roster.members.assign(members.low, members.high);
  roster.ownSlot = ownSlot;
  roster.stamp = stamp;
  return changed;
}

/** Every peer counts silences from the pulse, so that a successor carries on where the possessor stopped. */
export function countSilence(roster: Roster, alive: MemberSet): void {
  if (alive.covers(roster.members)) return roster.silence.fillAt(0, MEMBERS_MAX, 0);
  const before = roster.silence.slice();
  const silent = roster.members.without(alive);
  roster.silence.fillAt(0, MEMBERS_MAX, 0);
  for (let slot = silent.next(0); slot < MEMBERS_MAX; slot = silent.next(slot + 1))
    roster.silence[slot] = Math.min(before[slot] + 1, 255);
}
