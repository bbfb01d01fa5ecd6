// What a peer does when no pulse comes: in the end it founds the subscription, or claims it.
import { randomId } from "../base/context.js";
import { PulseAt, readSection } from "../following/pulse-frame.js";
import { adoptOwnRoster } from "../following/pulses.js";
import type { Lead } from "./lead.js";
import { Possessor } from "./lead.js";

/** Claims come after two missed pulses, spread in the order of succession so that most never have to be made. */
const CLAIM_BEATS = 2.25;
const CLAIM_SPREAD_BEATS = 0.75;
/** How long a device listens before it founds, however long its interval. */
const LISTEN_MS_MAX = 2000;
/** One that has heard of a reign waits this long to be let in. It outlasts a succession. */
const ADMISSION_WAITS = 4.5;

/** Boards that share a power switch must not all found at one instant. */
export function listenFirst(lead: Lead): void {
  const { context, intervalMs } = lead.member;
  const share = 0.5 + (randomId(context.platform) & 0xff) / 512;
  lead.foundAtMs = lead.mayFound ? context.nowMs + Math.floor(Math.min(intervalMs, LISTEN_MS_MAX) * share) : Infinity;
  lead.hasDeferred = false;
}

/** Only once, so that a device which is refused still gets rounds of its own. */
export function deferFounding(lead: Lead, waitMs: number): void {
  if (!lead.hasDeferred)
    lead.foundAtMs = Math.max(lead.foundAtMs, lead.member.context.nowMs + waitMs * ADMISSION_WAITS);
  lead.hasDeferred = true;
}

/** Peers succeed in the order of their slots. */
function rankOf(lead: Lead): number {
  const { round, roster } = lead.member;
  const peers = roster.members.without(lead.followers);
  let rank = 0;
  for (let slot = peers.next(0); slot < roster.ownSlot; slot = peers.next(slot + 1))
    if (slot !== round.possessorSlot) rank++;
  return rank;
}

export function succeed(lead: Lead): void {
  const member = lead.member;
  const { context, round } = member;
  let rank = -1;
  if (member.isMember) {
    // The pulse may lie in its own queue, so the time that it spent computing is no silence.
    const fromMs = round.startedAtMs + Math.min(context.busyMs - member.busyBeforeMs, member.beatMs * CLAIM_BEATS);
    if (!context.isDue(Math.floor(fromMs + member.beatMs * CLAIM_BEATS))) return;
    rank = rankOf(lead);
    const beats = CLAIM_BEATS + (CLAIM_SPREAD_BEATS * rank) / (rank + 3);
    if (!context.isDue(Math.floor(fromMs + member.beatMs * beats))) return;
  } else {
    if (!context.isDue(lead.foundAtMs)) return;
    adoptOwnRoster(member);
    round.heard.assign(1, 0);
    lead.late.assign(0, 0);
  }
  const state = rank < 0 ? undefined : readSection(round.pulse, PulseAt.State);
  const possessor = new Possessor(member, state, context.nowMs);
  possessor.rank = rank;
  lead.possessor = possessor;
  context.wakeNow();
}
