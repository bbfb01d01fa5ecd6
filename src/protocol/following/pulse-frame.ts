// The pulse's layout. A fixed head, then the state, each rider's cargo, and perhaps a change of roster.
import type { Bytes } from "../base/bytes.js";
import { INTERVAL_MS_MAX, INTERVAL_MS_MIN, MEMBERS_MAX, STATE_BYTES_MAX } from "../base/limits.js";

/** Type-groups and floors. Devices of the first release refuse a pulse with a third section, so later riders use notes. */
export const RIDERS = 2;

export const enum PulseAt {
  Flags = 5,
  /** Hops from the possessor to the sender. */
  Depth = 6,
  /** How many members answer this possessor, as far as the sender knows. */
  Weight = 7,
  /** In a claim, the claimant's place in the order of succession. */
  Rank = 8,
  Possessor = 9,
  Reign = 10,
  Number = 14,
  Wait = 18,
  RosterStamp = 22,
  /** Of the sender's removals. */
  Digest = 26,
  /** The sender's clock stamp, which replies echo. */
  Clock = 30,
  /** The round trip from the possessor to its farthest member, in ms. */
  Trip = 32,
  /** The members that showed life in the last round. */
  Alive = 34,
  /** The reign that ceded to this one, during its first rounds; else 0. */
  CededBy = 42,
  /** A length, then that many bytes; and so for each rider's cargo. */
  State = 46,
}

export const enum PulseFlag {
  /** It goes over every synapse, and the tree is learned afresh. */
  Flood = 1,
  /** The first pulse of a member that has stopped hearing its possessor. */
  Claim = 2,
  /** The sender has waited in vain for this member's reply. */
  Retry = 4,
  /** The wait is longer than the possessor's interval, because the fleet has too much to do. */
  Slowed = 8,
  /** Some member is short of time, so all are patient: lateness then means a queue, not a loss. */
  Strained = 16,
}

/** A change names the stamp that it starts from and the new members, and then lists the new entries. */
export const enum ChangeAt {
  BaseStamp = 0,
  Members = 4,
  Entries = 12,
}

/** Where the length-prefixed section at `at` ends. */
export function sectionEnd(frame: Bytes, at: number): number {
  return at + 1 + frame[at];
}

export function readSection(frame: Bytes, at: number): Bytes | undefined {
  return frame[at] === 0 ? undefined : frame.slice(at + 1, at + 1 + frame[at]);
}

/** Gives where the next section starts. */
export function writeSection(frame: Bytes, at: number, section: Bytes | undefined): number {
  if (!section) return at + 1;
  frame[at] = section.length;
  frame.blitAt(at + 1, section, 0, section.length);
  return at + 1 + section.length;
}

export function sectionBytes(section: Bytes | undefined): number {
  return section ? 1 + section.length : 1;
}

/** Where `count` sections that start at `at` end, or -1 if they overrun the frame. */
export function skipSections(frame: Bytes, at: number, count: number): number {
  let end = at;
  for (let i = 0; i < count; i++) {
    if (end >= frame.length) return -1;
    end += 1 + frame[end];
  }
  return end > frame.length ? -1 : end;
}

/** Where the change starts, which is the frame's end if it has none; or -1 if the pulse is malformed. */
export function changeOffset(pulse: Bytes): number {
  const end = skipSections(pulse, PulseAt.State, 1 + RIDERS);
  if (end < 0 || (end < pulse.length && end + ChangeAt.Entries > pulse.length)) return -1;
  const waitMs = pulse.getAt(PulseAt.Wait, "u32");
  if (waitMs < INTERVAL_MS_MIN || waitMs > INTERVAL_MS_MAX || pulse.getAt(PulseAt.RosterStamp, "i32") === 0) return -1;
  return pulse[PulseAt.State] > STATE_BYTES_MAX || pulse[PulseAt.Possessor] >= MEMBERS_MAX ? -1 : end;
}
