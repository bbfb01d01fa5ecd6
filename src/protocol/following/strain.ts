// What a member makes of being short of time, once a round.
import { judgeLink } from "../synapse/synapse.js";
import type { Edge } from "./edges.js";
import type { Member } from "./member.js";
import { Note } from "./notes.js";
import { PulseAt, PulseFlag } from "./pulse-frame.js";

/** A device that computed for more than this share of a round says that it is short of time. */
const STRAINED_LOAD = 0.25;
/** Above this share, loss may well be a full buffer, which copies would only fill further. */
const COPYING_LOAD = 0.6;
/** With the pulse's own way down, a longer round would run into the next. */
const CROWDED_WAITS = 0.7;
/** A late reply must still say so. */
const STRAINED_ROUNDS = 3;
/** A pulse may wait in a busy board's queue, so silence means less. */
const STRAINED_BEATS = 1.5;
/** Where a round has time for fewer round trips than this, a lost datagram cannot be made good by retries. */
const RETRY_TRIPS = 6;

/** Gives the share of the new round that this device would spend computing, if it had the last round's work. */
export function noteStrain(member: Member, lastDueMs: number, parent: Edge | undefined): number {
  const { context, exchange, round } = member;
  const spanMs = Math.max(context.nowMs - lastDueMs, 0) + round.waitMs;
  const load = (context.busyMs - member.busyBeforeMs) / spanMs;
  member.busyBeforeMs = context.busyMs;
  exchange.strainedRounds = load > STRAINED_LOAD ? STRAINED_ROUNDS : exchange.strainedRounds - 1;
  exchange.isCrowded = exchange.tookMs > CROWDED_WAITS * round.waitMs;
  const flags = round.pulse[PulseAt.Flags];
  exchange.isSparing = load > STRAINED_LOAD || (flags & PulseFlag.Strained) !== 0;
  if (flags & PulseFlag.Strained) member.beatMs *= STRAINED_BEATS;
  if ((flags & PulseFlag.Slowed) === 0) return load;
  const rttMs = parent ? parent.synapse.rttMs : 0;
  round.addNote(Note.Strain, Math.min(load * 100, 100) | (Math.min(rttMs / 16, 255) << 8));
  return load;
}

/** In a late round: mending it must not use up the time that the next one needs. */
export function noteWork(member: Member): void {
  if (member.context.busyMs - member.busyBeforeMs > STRAINED_LOAD * member.waitMs) member.exchange.isSparing = true;
}

/** Copies are for a lossy link where there is no time for retries: it is slow, or the boards are busy. */
export function watchLink(member: Member, edge: Edge, load: number, hadBadLink: boolean): void {
  const { exchange, intervalMs } = member;
  const slowMs = load > COPYING_LOAD ? Infinity : exchange.isSparing ? 0 : intervalMs / RETRY_TRIPS;
  if (judgeLink(edge.synapse, slowMs, member.waitMs / intervalMs, hadBadLink)) exchange.hasBadLink = true;
}
