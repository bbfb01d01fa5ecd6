import { Note, noteValue } from "../protocol/following/notes.js";
import type { Subscription } from "../protocol/subscription.js";
import type { Strain } from "../trace/events.js";
import { slotsOf } from "./slots.js";

const RTT_UNIT_MS = 16;

/** The member that holds a slowed round up the most, by computing or by its link. Undefined unless the round is slowed. */
export function strainOf({ round, roster }: Subscription): Strain | undefined {
  if (!round.isSlowed()) return undefined;
  const strains = slotsOf(round.heard).map((slot) => {
    const value = noteValue(round.notes, slot, Note.Strain, 0);
    return { device: roster.nameAt(slot), load: (value & 255) / 100, rttMs: (value >> 8) * RTT_UNIT_MS };
  });
  // A round trip includes the wait for a busy parent, so it is blamed only where no board's load explains the wait.
  const [busiest] = strains.toSorted((a, b) => b.load - a.load);
  const [farthest] = strains.toSorted((a, b) => b.rttMs - a.rttMs);
  const isLoad = 4 * busiest.load * round.waitMs >= farthest.rttMs && busiest.load >= 0.1;
  return isLoad ? { ...busiest, cause: "load" } : { ...farthest, cause: "link" };
}
