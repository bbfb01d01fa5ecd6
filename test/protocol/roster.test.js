import assert from "node:assert/strict";
import fc from "fast-check";
import { HostBytes } from "../../src/host/bytes.js";
import { hostPrimitives as platform } from "../../src/host/cryptography.js";
import { idOf } from "../../src/protocol/base/context.js";
import { MEMBERS_MAX, READINGS_MAX } from "../../src/protocol/base/limits.js";
import { noMembers } from "../../src/protocol/base/member-set.js";
import { EntryAt, newEntry } from "../../src/protocol/following/entries.js";
import { entryOf, readingCount, revise, Roster } from "../../src/protocol/following/roster.js";

function entryFor(slot, name, sensors) {
  const ids = HostBytes.copyOf(new Uint8Array(Int32Array.from(sensors).buffer));
  const entry = newEntry(platform, platform.encode(name), ids);
  entry[EntryAt.Slot] = slot;
  return entry;
}

/** Few ids, and alike in their bytes, so that lists overlap and the search meets false starts. */
const sensors = fc.array(fc.oneof(fc.constantFrom(1, 257, 0x01010101, -1), fc.integer()), { maxLength: 8 });
const member = fc.record({ letters: fc.nat(22), sensors });
const edits = fc.array(fc.tuple(fc.integer({ min: 1, max: MEMBERS_MAX - 1 }), fc.option(member)), { maxLength: 40 });

describe("a roster", () => {
  it("gives back every entry through any versions, and its lists of sensors stay bounded", () =>
    fc.assert(
      fc.property(fc.array(fc.tuple(edits, fc.boolean()), { maxLength: 30, size: "max" }), (versions) => {
        const roster = new Roster({ platform, id: idOf(platform, "own") });
        let entries = new Map([[0, entryFor(0, "own", [1])]]);
        const countOf = (all) => [...all.values()].reduce((sum, entry) => sum + entry[EntryAt.Sensors], 0);
        for (const [changes, isChange] of [[[], false], ...versions]) {
          const next = new Map(entries);
          for (const [slot, one] of changes)
            if (one) next.set(slot, entryFor(slot, "n".repeat(one.letters) + slot, one.sensors));
            else next.delete(slot);
          const members = noMembers();
          for (const slot of next.keys()) members.add(slot);
          const pages = [...next].filter(([slot, one]) => !isChange || entries.get(slot) !== one).map(([, one]) => one);
          const isTaken = revise(roster, 1, members, pages, isChange, -1) !== undefined;
          assert.equal(isTaken, countOf(next) <= READINGS_MAX);
          if (isTaken) entries = next;
          for (const [slot, entry] of entries) assert.deepEqual(entryOf(roster, slot), entry);
          assert.equal(readingCount(roster), countOf(entries));
          assert.ok(roster.sensors.length <= 2 * READINGS_MAX * 4 + 256);
        }
      }),
      { numRuns: 50 },
    ));

  it("keeps one list of sensors for the members of one kind", () => {
    const roster = new Roster({ platform, id: idOf(platform, "bed-0") });
    const members = noMembers();
    members.assign(-1, -1);
    const pages = Array.from({ length: MEMBERS_MAX }, (_, slot) => entryFor(slot, `bed-${slot}`, [7, 8, 9, slot & 1]));
    revise(roster, 1, members, pages, false, -1);
    assert.equal(roster.sensors.length, 2 * 4 * 4);
  });
});
