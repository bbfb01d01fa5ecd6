// The only place where a member's standing changes.
import { invariant } from "../base/invariant.js";
import { askAround } from "./beacons.js";
import type { Edge } from "./edges.js";
import { Tie } from "./edges.js";
import { closeView } from "./exchange.js";
import type { Member } from "./member.js";
import { Standing } from "./member.js";
import { PulseAt } from "./pulse-frame.js";

/** A follower's first round alone comes this many beats after its last pulse. By then a successor has had its turn. */
export const ALONE_BEATS = 3;

function become(member: Member, standing: Standing, waitMs: number): void {
  member.standing = standing;
  member.isMember = standing === Standing.Member;
  member.waitMs = waitMs;
  member.beatMs = waitMs;
  member.transfer = undefined;
}

/** The round is the new pulse's already. */
export function becomeMember(member: Member, parent: Edge | undefined): void {
  const round = member.round;
  invariant(member.roster.members.has(member.roster.ownSlot), "no device takes a pulse whose roster omits it");
  invariant(!!parent || !!member.leader, "a follower never possesses");
  become(member, Standing.Member, round.waitMs);
  if (parent) member.pulseAtMs = Infinity;
  member.tripMs = round.pulse.getAt(PulseAt.Trip, "u16");
  member.beatMs = Math.max(round.waitMs, 1.5 * Math.max(member.tripMs, parent ? parent.synapse.rttMs : 0));
}

/** A neighbour is outside the reign, and has this wait. If the pulse came by way of it, a lengthened wait promises nothing. */
export function hasten(member: Member, edge: Edge, waitMs: number): void {
  const round = member.round;
  if (!round.isSlowed() || (edge.synapse.peerId !== round.parentId && edge.slot !== round.possessorSlot)) return;
  // The pulse may have overtaken word from before the neighbour took it.
  if (member.context.nowMs < round.startedAtMs + Math.max(member.intervalMs, 2 * member.tripMs)) return;
  member.beatMs = Math.min(member.beatMs, Math.max(waitMs, member.intervalMs));
  member.context.wakeNow();
}

export function becomeSeeking(member: Member): void {
  invariant(!member.isPossessor(), "a possessor seeks no pulse");
  become(member, Standing.Seeking, member.intervalMs);
  member.askedAtMs = -Infinity;
  member.joinAtMs = 0;
  member.aloneAtMs = member.context.nowMs + ALONE_BEATS * member.intervalMs;
  if (member.leader) member.leader.listenFirst();
  member.context.wakeNow();
}

export function becomeOut(member: Member): void {
  become(member, Standing.Out, member.intervalMs);
  if (member.leader) member.leader.abdicate();
  askAround(member, 1);
  closeView(member);
  // A possessor may have changed its mind while it was ceding.
  if (member.wantsIn()) reconsider(member);
}

/** Goes out or comes back in, after the application or the removals have had their say. */
export function reconsider(member: Member): void {
  if (member.wantsIn()) {
    member.outUntilVersion = -1;
    // Neighbours that were out are asked again: they may have missed their add, or this device's return.
    for (const edge of member.exchange.edges) if (edge.tie === Tie.Out) edge.tie = Tie.None;
    if (member.standing === Standing.Out) becomeSeeking(member);
  } else if (member.leader && member.isPossessor()) member.leader.depart();
  else if (member.standing !== Standing.Out) becomeOut(member);
}
