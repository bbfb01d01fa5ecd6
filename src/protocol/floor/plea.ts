// A renewal takes two whole rounds, which slow or lossy links may never give. So a holder whose lease is half gone
// asks the voters directly. It is the same vote on the same claim: only the way differs.
import type { Bytes } from "../base/bytes.js";
import { findId } from "../base/bytes.js";
import { MEMBERS_MAX } from "../base/limits.js";
import { noMembers } from "../base/member-set.js";
import { Service } from "../following/rider.js";
import { At, CLAIM_BYTES, Kind, kindOf, Outcome, readClaims, writeClaims } from "./claim.js";
import { takeResult } from "./election.js";
import type { Tenancy } from "./state.js";
import { State } from "./state.js";
import { addVote } from "./tally.js";
import { leaseEndMs, stampNow } from "./tenure.js";
import { vote } from "./voter.js";

/** A vote is the claim, and then the voter's place. */
export const VOTE_BYTES = CLAIM_BYTES + 1;
/** Two words that a plea has no other use for hold who has answered, by the order of the list: a tally goes by rank. */
const ANSWERED_AT = At.NewStamp;
/** Tries in a lease, at most. */
const TRIES_A_LEASE = 12;

export function pollPlea(floor: Tenancy): void {
  const { context, carrier, state, voters } = floor;
  const leaseMs = state[State.LeaseMs];
  if (!context.isDue(Math.max(state[State.UntilMs] - leaseMs / 2, state[State.PleadAtMs]))) return;
  state[State.PleadAtMs] = context.nowMs + Math.max(leaseMs / TRIES_A_LEASE, Math.min(carrier.tripMs, leaseMs / 5));
  context.wake(state[State.PleadAtMs]);
  let plea = floor.plea;
  let most = MEMBERS_MAX;
  // Votes add up only on one stamp, so a plea is repeated for as long as it could still lengthen the lease.
  if (!plea || leaseEndMs(floor, plea[At.Stamp]) < Math.max(state[State.UntilMs] + 1, context.nowMs + leaseMs / 4)) {
    const head = state[State.Head] | Kind.Held;
    plea = [
      head,
      state[State.Terms],
      context.id,
      state[State.Token],
      state[State.Fence],
      stampNow(floor),
      0,
      0,
      0,
      0,
      0,
      0,
    ];
    floor.plea = plea;
    // Where time is short, the first try is for just a majority.
    if (carrier.round.isStrained()) most = (voters.length >> 3) + 1;
    vote(floor, plea);
    if (plea[At.Outcome] !== Outcome.Open) return takeResult(floor, plea);
  }
  const slots = noMembers();
  for (let at = 0; at < voters.length && most > 0; at += 4) {
    const slot = carrier.roster.slotOf(voters.getAt(at, "i32"));
    if (slot < 0 || plea[ANSWERED_AT + (at >> 7)] & (1 << ((at >> 2) & 31))) continue;
    slots.add(slot);
    most--;
  }
  carrier.route(Service.Floors, slots, writeClaims(floor.polling.emptyCargo(), 0, [plea]) as Bytes);
}

/** A plea, or a vote on one. A voter only renews this way: a late copy must not bind it to a token that was released. */
export function hearPlea(floor: Tenancy, fromId: number, payload: Bytes): void {
  const { carrier, state, plea } = floor;
  const claims = readClaims(payload.slice(0, CLAIM_BYTES), 0, true);
  if (!claims || kindOf(claims[0]) !== Kind.Held) return;
  const claim = claims[0];
  if (payload.length === VOTE_BYTES) {
    if (!plea || plea[At.Token] !== claim[At.Token] || plea[At.Stamp] !== claim[At.Stamp]) return;
    if (payload[CLAIM_BYTES] < floor.voters.length >> 2) addVote(plea, payload[CLAIM_BYTES]);
    const row = findId(floor.voters, fromId, 4);
    if (row >= 0) plea[ANSWERED_AT + (row >> 5)] |= 1 << (row & 31);
    if (plea[At.Outcome] !== Outcome.Open) takeResult(floor, plea);
  } else if (claim[At.Token] === state[State.Promised] && vote(floor, claim)) {
    const answer = floor.context.platform.alloc(VOTE_BYTES);
    answer.blitAt(0, payload, 0, CLAIM_BYTES);
    answer[CLAIM_BYTES] = state[State.Place];
    carrier.routeTo(Service.Floors, carrier.roster.slotOf(fromId), answer);
  }
}
