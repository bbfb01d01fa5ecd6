// A holder's or a waiter's part in the vote: what it claims, and what it makes of the result.
import type { Claim } from "./claim.js";
import { At, findClaim, Kind, kindOf } from "./claim.js";
import type { Tenancy } from "./state.js";
import { Candidacy, State, Wish } from "./state.js";
import { addClaim } from "./tally.js";
import { becomeHolder, leaseEndMs, settleMs, stampNow, standAgain, tell, waitOut, wake } from "./tenure.js";
import { spentBefore } from "./voter.js";

/** Wins that one token may let pass. It keeps every other waiter off the ballot meanwhile. */
const PASSED_WINS_MAX = 3;

/** The release that it still has to report, and its claim as holder or waiter. */
export function ownClaims(floor: Tenancy): Claim[] {
  const { state, context } = floor;
  const claims: Claim[] = [];
  const add = (kind: Kind, token: number, fence: number, stamp: number): void => {
    claims.push([state[State.Head] | kind, state[State.Terms], context.id, token, fence, stamp]);
  };
  const token = state[State.Token];
  // By then the voters' promises have run out anyway.
  if (context.nowMs > state[State.ReleasedAtMs] + 2 * state[State.LeaseMs]) state[State.Released] = 0;
  if (state[State.Released] !== 0)
    add(Kind.Released, state[State.Released], state[State.ReleasedFence], settleMs(floor));
  if (state[State.Fence] !== 0) add(Kind.Held, token, state[State.Fence], stampNow(floor));
  // With no majority in sight a waiter makes no claim, and so binds no voter.
  else if (token !== 0 && floor.hasMajority()) {
    state[State.Candidacy] = Math.max(state[State.Candidacy], Candidacy.Claimed);
    add(Kind.Waiting, token, spentBefore(state, token) + 1, stampNow(floor));
  }
  return claims;
}

export function addOwnClaims(floor: Tenancy, ballots: Claim[], claims: Claim[]): void {
  for (const claim of ownClaims(floor)) addClaim(ballots, claims, claim);
}

/** Notes a new ballot. A waiter that has lost its place on the ballot frees the voters that it had won. */
export function seeBallot(floor: Tenancy, ballot: Claim): void {
  const state = floor.state;
  if (kindOf(ballot) === Kind.Released) {
    if (ballot[At.Token] === state[State.HolderToken]) state[State.Holder] = 0;
  } else if (state[State.Fence] === 0) {
    if (ballot[At.Token] === state[State.Token]) state[State.Candidacy] = Candidacy.OnBallot;
    else if (state[State.Candidacy] === Candidacy.OnBallot) standAgain(floor);
  }
}

/** Notes, from the claims of a round that has ended, whose turn is next. */
export function noteFirstWaiter(floor: Tenancy, claims: Claim[]): void {
  const state = floor.state;
  const first = findClaim(claims, state[State.Terms], Kind.Waiting);
  state[State.FirstWaiter] = first ? first[At.Device] : 0;
  if (!first) return;
  state[State.FirstWaitedMs] = first[At.Stamp];
  if (state[State.Token] !== 0) wake(floor);
}

export function noteHolder(floor: Tenancy, id: number, token: number, fence: number): void {
  const state = floor.state;
  if (id !== state[State.Holder]) wake(floor);
  state[State.Holder] = id;
  state[State.HolderToken] = token;
  state[State.HolderFence] = fence;
  state[State.HolderUntilMs] = floor.context.nowMs + state[State.LeaseMs];
}

function learnHolder(floor: Tenancy, ballot: Claim): void {
  const state = floor.state;
  const fence = kindOf(ballot) === Kind.Held ? ballot[At.Fence] : 0;
  // Ballots lag behind hand-overs.
  if (ballot[At.Token] === state[State.HolderToken] && fence < state[State.HolderFence]) return;
  if (ballot[At.Device] !== floor.context.id && state[State.Wish] !== Wish.Asked) state[State.Wish] = Wish.None;
  noteHolder(floor, ballot[At.Device], ballot[At.Token], fence);
}

/**
 * A claim that rode up with the replies is a wait old when it is voted on. If that leaves no time to renew the lease,
 * the waiter lets it pass, and claims again just before the next pulse.
 */
function takeWin(floor: Tenancy, ballot: Claim, untilMs: number): void {
  const { carrier, state } = floor;
  const leastMs =
    state[State.PassedWins] < PASSED_WINS_MAX ? Math.min(2 * carrier.tripMs, state[State.LeaseMs] / 3) : 0;
  if (untilMs > floor.context.nowMs + leastMs) {
    waitOut(floor, ballot[At.SettleMs]);
    return becomeHolder(floor, ballot[At.Fence], untilMs);
  }
  state[State.PassedWins] += 1;
  state[State.News] = lastCallMs(floor);
  wake(floor);
}

/** The latest time at which a claim still reaches the next pulse. */
function lastCallMs({ carrier }: Tenancy): number {
  return Math.floor(carrier.round.startedAtMs + carrier.waitMs * 0.95 - carrier.tripMs);
}

/** Where the wait alone would use up most of a lease, the first waiter does not wait to see a win pass. */
export function planLastCall(floor: Tenancy): void {
  const { carrier, context, state } = floor;
  const isFirst = state[State.FirstWaiter] === 0 || state[State.FirstWaiter] === context.id;
  if (state[State.News] !== 0 || !isFirst || carrier.waitMs + carrier.tripMs < state[State.LeaseMs] / 2) return;
  if (!context.isDue(lastCallMs(floor))) state[State.News] = lastCallMs(floor);
}

/** Acts on a ballot, with this floor's terms, that a majority has just carried. */
export function takeResult(floor: Tenancy, ballot: Claim): void {
  const state = floor.state;
  if (kindOf(ballot) === Kind.Released) {
    if (ballot[At.Token] === state[State.Released]) state[State.Released] = 0;
    return;
  }
  learnHolder(floor, ballot);
  const untilMs = leaseEndMs(floor, ballot[At.Stamp]);
  if (ballot[At.Token] !== state[State.Token]) return;
  if (state[State.Fence] === 0) {
    if (kindOf(ballot) === Kind.Waiting) takeWin(floor, ballot, untilMs);
  } else if (untilMs > Math.max(state[State.UntilMs], floor.context.nowMs)) {
    state[State.UntilMs] = untilMs;
    tell(floor, "renewed");
  }
}
