// The possessor's part: which claims the next pulse puts to the vote. Safety does not rest on it, since voters check.
import type { Claim } from "./claim.js";
import { At, findClaim, joinClaim, Kind, kindOf, Outcome } from "./claim.js";

function isReleased(claims: Claim[], claim: Claim): boolean {
  const release = findClaim(claims, claim[At.Terms], Kind.Released);
  return !!release && release[At.Token] === claim[At.Token];
}

function deservesBallot(claims: Claim[], claim: Claim): boolean {
  if (kindOf(claim) === Kind.Released) return true;
  const held = findClaim(claims, claim[At.Terms], Kind.Held);
  return !isReleased(claims, claim) && (!held || held === claim || isReleased(claims, held));
}

/** The lowest fence that voters are likely to accept for a waiter. */
function fenceFor(ballots: Claim[], claims: Claim[], waiter: Claim): number {
  const release = findClaim(claims, waiter[At.Terms], Kind.Released);
  const last = findClaim(ballots, waiter[At.Terms], Kind.Waiting);
  const guess = release && release[At.Fence] > 0 ? release[At.Fence] + 1 : waiter[At.Fence];
  if (!last || (last[At.Outcome] !== Outcome.Open && last[At.Token] !== waiter[At.Token])) return guess;
  return Math.max(guess, Math.max(last[At.Fence], last[At.Spent] + 1));
}

/** From a round's ballots and claims: every holder, every release, and one waiter for each floor that nobody claims to hold. */
export function drawBallots(ballots: Claim[], claims: Claim[]): Claim[] {
  for (const ballot of ballots) {
    if (ballot[At.NewStamp] === 0 || isReleased(claims, ballot)) continue;
    const repeated = ballot.slice(0);
    repeated[At.Stamp] = ballot[At.NewStamp];
    // A waiter stays on the ballot until it wins or withdraws: a change would split the voters' promises.
    joinClaim(claims, repeated, kindOf(ballot) === Kind.Waiting);
  }
  for (const claim of claims) if (kindOf(claim) === Kind.Waiting) claim[At.Fence] = fenceFor(ballots, claims, claim);
  return claims.filter((claim) => deservesBallot(claims, claim));
}
