// What a round needed, as the possessor sees it.
import { readMemberSet } from "../base/member-set.js";
import type { Member } from "../following/member.js";
import { PulseAt } from "../following/pulse-frame.js";
import type { Lead, Possessor } from "./lead.js";
import { receiptMs } from "./lead.js";

/** Over bad links a round counts for this share of its time, so the motor slows when it takes nine tenths of the wait. */
const BAD_LINK_SHARE = 0.65;
/** What a round is taken to need, in waits, if it missed a living member. */
const UNFINISHED_WAITS = 1.2;
/** How many times as long a flood may take. Among busy boards it queues, and a W5500 must first look up each neighbour. */
const FLOOD = 2;
const BUSY_FLOOD = 6;
/** A possessor that computes for more of the wait than this takes its fleet for busy. */
const IDLE_SHARE = 0.05;
const LOADED_SHARE = 0.2;
const STRETCH_STEP = 1.25;
const STRETCH_DECAY = 0.98;
const STRETCH_MAX = 3;

/** True if the missing are more likely far than dead: members answer earlier rounds, or more answer with each. */
export function isOnItsWay({ member: { round }, late }: Lead): boolean {
  if (round.hasReceipt) return false;
  const newlyHeard = round.heard.without(readMemberSet(round.pulse, PulseAt.Alive));
  return late.without(round.heard).count() + newlyHeard.count() > 1;
}

/**
 * The time that a round spends on its way. Waiting for the dead, or for a retry, is no part of it. Bad links have no
 * time for retries, and their round trips say little, so there the round is timed as a whole and may fill the wait.
 */
function travelMs(lead: Lead): number {
  const { round, exchange } = lead.member;
  if (isOnItsWay(lead)) return round.waitMs;
  if (!exchange.hasBadLink) return Math.min(exchange.branchTripMs, receiptMs(lead.member));
  if (round.hasReceipt) return BAD_LINK_SHARE * exchange.tookMs;
  const missesLiving = !round.heard.covers(readMemberSet(round.pulse, PulseAt.Alive));
  return BAD_LINK_SHARE * (missesLiving ? round.waitMs * UNFINISHED_WAITS : exchange.branchTripMs);
}

/** Without load, a long round means a slow link, and a flood or a vote makes it no longer. */
export function isLoaded({ context, exchange, busyBeforeMs, waitMs }: Member): boolean {
  return exchange.strainedRounds > 0 || context.busyMs - busyBeforeMs > LOADED_SHARE * waitMs;
}

/** The result has every member's records, so in a deep tree of slow chips its way down is the longest part of a round. */
function restretch({ round, exchange }: Member, { stretch, pulses, floodedAt }: Possessor): number {
  // Members speak of the round before, and a flood says nothing of the usual one.
  const isLateBelow = exchange.isCrowded && round.hasReceipt && !exchange.hasBadLink && pulses > floodedAt + 2;
  return isLateBelow ? Math.min(stretch * STRETCH_STEP, STRETCH_MAX) : Math.max(stretch * STRETCH_DECAY, 1);
}

/**
 * Sets the wait. A round needs its time on the way, and the possessor's own computing. It gives what a heavy round would
 * need: one that is a flood, or has votes to store.
 */
export function pace(lead: Lead, possessor: Possessor): number {
  const { context, round, roster, exchange } = lead.member;
  const motor = possessor.motor;
  const busyMs = context.busyMs - lead.member.busyBeforeMs;
  possessor.stretch = restretch(lead.member, possessor);
  let needMs = Math.max(travelMs(lead) * possessor.stretch, Math.max(context.nowMs - motor.dueAtMs, busyMs));
  const isStrained =
    exchange.strainedRounds > 0 || (!round.hasReceipt && roster.members.without(round.heard).count() > 1);
  if (possessor.pulses > 0) motor.pace(needMs, isStrained);
  else needMs = lead.member.tripMs;
  return needMs * (isStrained || busyMs > IDLE_SHARE * motor.waitMs ? BUSY_FLOOD : FLOOD);
}
