import type { Bytes } from "../base/bytes.js";
import { findId } from "../base/bytes.js";
import { Drop } from "../base/drops.js";
import { MEMBERS_MAX, READINGS_MAX } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";
import { nextSlot, noMembers } from "../base/member-set.js";
import { EntryAt } from "../following/entries.js";
import type { Removals } from "../following/removals.js";
import type { Roster } from "../following/roster.js";
import { entryOf, readingCount } from "../following/roster.js";

/**
 * What the possessor has accepted since its last pulse. A round fixes its roster, so it all waits for the next.
 * @packed
 */
export class Changes {
  readonly leaving = noMembers();
  /** Members that were added again. Their entries are in the roster, so they are copied only when needed. */
  readonly renewed = noMembers();
  readonly entries: Bytes[] = [];
  /** The entries' ids, once there are any. */
  private ids: Bytes | undefined = undefined;
  private newMembers = 0;
  private newReadings = 0;

  has(id: number): boolean {
    return this.ids !== undefined && findId(this.ids, id, 4) >= 0;
  }

  /** Notes a new member or a member's new sensors, or gives the limit that forbids it. */
  admit(roster: Roster, entry: Bytes): Drop | undefined {
    const ids = this.ids || roster.context.platform.alloc(MEMBERS_MAX * 4);
    const id = entry.getAt(EntryAt.Id, "i32");
    const slot = roster.slotOf(id);
    const index = findId(ids, id, 4);
    const isNew = slot < 0 && index < 0;
    const sensorsBefore = index >= 0 ? this.entries[index][EntryAt.Sensors] : slot >= 0 ? roster.sensorCount(slot) : 0;
    const newReadings = this.newReadings + entry[EntryAt.Sensors] - sensorsBefore;
    if (isNew && roster.members.count() + this.newMembers >= MEMBERS_MAX) return Drop.RosterFull;
    if (readingCount(roster) + newReadings > READINGS_MAX) return Drop.ReadingsFull;
    if (isNew) this.newMembers++;
    this.newReadings = newReadings;
    this.ids = ids;
    if (index >= 0) this.entries[index] = entry;
    else ids.setAt((this.entries.push(entry) - 1) * 4, "i32", id);
    return undefined;
  }
}

/** All the entries that the next pulse is to have. */
export function stagedEntries(changes: Changes, roster: Roster): Bytes[] {
  const entries = changes.entries.slice(0);
  for (let slot = changes.renewed.next(0); slot < MEMBERS_MAX; slot = changes.renewed.next(slot + 1))
    if (!changes.has(roster.idAt(slot))) entries.push(entryOf(roster, slot));
  return entries;
}

/** Gives each admitted device a slot in `members`, and lists their entries. */
export function seatEntries(changes: Changes, roster: Roster, removals: Removals, members: MemberSet): Bytes[] {
  const seated: Bytes[] = [];
  // A slot that is vacated now stays empty for a round, so what is under way to it reaches no stranger.
  const taken = roster.members.copy();
  for (const entry of stagedEntries(changes, roster)) {
    const id = entry.getAt(EntryAt.Id, "i32");
    let slot = roster.slotOf(id);
    if (removals.isRemoved(id) || changes.leaving.has(slot)) continue;
    if (slot < 0) slot = nextSlot(~taken.low, ~taken.high, 0);
    taken.add(slot);
    members.add(slot);
    entry[EntryAt.Slot] = slot;
    seated.push(entry);
  }
  return seated;
}
