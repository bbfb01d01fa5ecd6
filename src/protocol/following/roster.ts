import type { Bytes } from "../base/bytes.js";
import { findId } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import { idOf, lengthened } from "../base/context.js";
import { MEMBERS_MAX, READINGS_MAX } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";
import { noMembers } from "../base/member-set.js";
import { EntryAt, entryEnd } from "./entries.js";

/** Names lie in pages of 16 slots, which are short enough for the holes in a board's heap. */
const PAGE_SHIFT = 4;
const PAGE_SLOTS = 16;
/**
 * For each slot: its sensors' count and, above that, the offset of their list; then the offset of its record. One past
 * the last has the count of all readings, and the end of the records.
 */
const LAYOUT_ROW_BYTES = 4;
const COUNT_BITS = 4;
const COUNT_MASK = 15;
/** Places at which a list of sensors is looked for. More would cost a turn too many steps where all lists differ. */
const LIST_TRIES_MAX = 6;
/** The lists of members that are gone stay, until all take this much more than they would unshared. Repacking is slow. */
const LISTS_SLACK_BYTES = 256;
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
  /** A row is a length, then the name. A page's rows are as wide as the longest name that it has had. */
  readonly namePages: Bytes[];
  /** Lists of sensors' ids. Members of one kind share a list. */
  sensors: Bytes;
  readonly layout: Bytes;
  /** Each member's last record. It moves with its member when the layout changes. */
  readonly records: Bytes;

  constructor(readonly context: Context) {
    const platform = context.platform;
    this.silence = platform.alloc(MEMBERS_MAX);
    this.ids = platform.alloc(MEMBERS_MAX * 4);
    const blank = platform.alloc(PAGE_SLOTS);
    this.namePages = [blank, blank, blank, blank];
    this.sensors = platform.alloc(0);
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
    return nameBytesAt(this, slot).toString();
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
    return this.layout[slot * LAYOUT_ROW_BYTES] & COUNT_MASK;
  }

  sensorIdAt(slot: number, sensor: number): number {
    return this.sensors.getAt(listAt(this, slot) + sensor * 4, "i32");
  }

  sensorIds(slot: number): Bytes {
    const at = listAt(this, slot);
    return this.sensors.slice(at, at + this.sensorCount(slot) * 4);
  }

  /** Where a slot's record lies among a round's records. `MEMBERS_MAX` gives the end of the last. */
  recordAt(slot: number): number {
    return this.layout.getAt(slot * LAYOUT_ROW_BYTES + 2, "u16");
  }
}

function listAt(roster: Roster, slot: number): number {
  return roster.layout.getAt(slot * LAYOUT_ROW_BYTES, "u16") >> COUNT_BITS;
}

export function readingCount(roster: Roster): number {
  return roster.layout.getAt(MEMBERS_MAX * LAYOUT_ROW_BYTES, "u16");
}

function nameBytesAt(roster: Roster, slot: number): Bytes {
  const page = roster.namePages[slot >> PAGE_SHIFT];
  const at = (slot & (PAGE_SLOTS - 1)) * (page.length >> PAGE_SHIFT);
  return page.slice(at + 1, at + 1 + page[at]);
}

function setName(roster: Roster, slot: number, source: Bytes, from: number, length: number): void {
  let page = roster.namePages[slot >> PAGE_SHIFT];
  const width = page.length >> PAGE_SHIFT;
  if (length >= width) {
    const narrow = page;
    page = roster.context.platform.alloc((length + 1) << PAGE_SHIFT);
    for (let row = 0; row < PAGE_SLOTS; row++) page.blitAt(row * (length + 1), narrow, row * width, width);
    roster.namePages[slot >> PAGE_SHIFT] = page;
  }
  const at = (slot & (PAGE_SLOTS - 1)) * (page.length >> PAGE_SHIFT);
  page[at] = length;
  page.blitAt(at + 1, source, from, length);
}

/** The offset of this list among the roster's, to which it is added unless it is found. */
function shareList(roster: Roster, source: Bytes, from: number, bytes: number): number {
  if (bytes === 0) return 0;
  const lists = roster.sensors;
  for (let tries = 0, at = -1; tries < LIST_TRIES_MAX; tries++) {
    at = lists.indexOf(source[from], at + 1);
    if (at < 0 || at + bytes > lists.length) break;
    let same = 0;
    while (same < bytes && lists.getAt(at + same, "i32") === source.getAt(from + same, "i32")) same += 4;
    if (same === bytes) return at;
  }
  roster.sensors = lengthened(roster.context.platform, lists, bytes);
  roster.sensors.blitAt(lists.length, source, from, bytes);
  return lists.length;
}

export function entryOf(roster: Roster, slot: number): Bytes {
  const name = nameBytesAt(roster, slot);
  const sensors = roster.sensorCount(slot);
  const entry = roster.context.platform.alloc(EntryAt.Name + name.length + sensors * 4);
  entry[EntryAt.Slot] = slot;
  entry.blitAt(EntryAt.Id, roster.ids, slot * 4, 4);
  entry[EntryAt.NameLength] = name.length;
  entry[EntryAt.Sensors] = sensors;
  entry.blitAt(EntryAt.Name, name, 0, name.length);
  entry.blitAt(EntryAt.Name + name.length, roster.sensors, listAt(roster, slot), sensors * 4);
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
  const { ids, layout, records } = roster;
  const oldSensors = roster.sensors;
  const isRepacked = oldSensors.length > readingCount(roster) * 4 + LISTS_SLACK_BYTES;
  if (isRepacked) roster.sensors = oldSensors.slice(0, 0);
  const oldRecords = records.slice(0, roster.recordAt(MEMBERS_MAX));
  const changed = noMembers();
  let readings = 0;
  let recordAt = 0;
  for (let slot = 0; slot < MEMBERS_MAX; slot++) {
    const oldId = ids.getAt(slot * 4, "i32");
    const at = index.getAt(slot * INDEX_ROW_BYTES + 1, "u16") - 1;
    let row = recordAt << 16;
    if (oldId !== 0 || at >= 0) {
      let count = roster.sensorCount(slot);
      let list = listAt(roster, slot);
      if (!members.has(slot)) {
        count = 0;
        ids.setAt(slot * 4, "i32", 0);
      } else if (at < 0) {
        if (isRepacked) list = shareList(roster, oldSensors, list, count * 4);
      } else {
        const entries = pages[index[slot * INDEX_ROW_BYTES]];
        const nameLength = entries[at + EntryAt.NameLength];
        count = entries[at + EntryAt.Sensors];
        ids.blitAt(slot * 4, entries, at + EntryAt.Id, 4);
        setName(roster, slot, entries, at + EntryAt.Name, nameLength);
        list = shareList(roster, entries, at + EntryAt.Name + nameLength, count * 4);
        roster.silence[slot] = 0;
      }
      const bytes = count * 4 + ((count + 1) >> 1);
      if (ids.getAt(slot * 4, "i32") !== oldId) changed.add(slot);
      // A new entry may list other sensors. All ones is a fault.
      if (at < 0) records.blitAt(recordAt, oldRecords, roster.recordAt(slot), bytes);
      else records.fillAt(recordAt, bytes, 255);
      row |= count | (list << COUNT_BITS);
      readings += count;
      recordAt += bytes;
    }
    layout.setAt(slot * LAYOUT_ROW_BYTES, "i32", row);
  }
  layout.setAt(MEMBERS_MAX * LAYOUT_ROW_BYTES, "i32", readings | (recordAt << 16));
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
