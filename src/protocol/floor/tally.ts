// A reply's cargo: a tally for each of the pulse's ballots, then claims for the next pulse. It takes no floor's
// configuration, so any member can relay votes.
import type { Bytes } from "../base/bytes.js";
import { MemberSet } from "../base/member-set.js";
import type { Claim } from "./claim.js";
import { At, findClaim, joinClaim, Kind, kindOf, Outcome, readClaims, writeClaims } from "./claim.js";

/** A tally travels as a byte with a bit for each of its words that is not 0, and then those words. */
const WORDS = 5;
const CARRIED_BIT = 32;

/** Votes are united, and of other words the highest stays: so neither order nor repetition matters. */
export function addToTally(ballot: Claim, word: At, value: number): void {
  if (word > At.VotesHigh) {
    if (value > ballot[word]) ballot[word] = value;
  } else if (ballot[At.Outcome] === Outcome.Open) {
    ballot[word] |= value;
    const votes = new MemberSet(ballot[At.VotesLow], ballot[At.VotesHigh]).count();
    if (votes * 2 > ((ballot[At.Head] >> 8) & 255)) ballot[At.Outcome] = Outcome.Carried;
  }
}

export function addVote(ballot: Claim, place: number): void {
  addToTally(ballot, At.VotesLow + (place >> 5), 1 << (place & 31));
}

/** Adds a claim for the next pulse. One that is on the ballot costs only a new stamp. */
export function addClaim(ballots: Claim[], claims: Claim[], claim: Claim): void {
  const kind = kindOf(claim);
  const ballot = findClaim(ballots, claim[At.Terms], kind);
  const isOnBallot =
    ballot && ballot[At.Token] === claim[At.Token] && (kind !== Kind.Held || ballot[At.Fence] === claim[At.Fence]);
  if (!isOnBallot) joinClaim(claims, claim);
  else if (kind !== Kind.Released) addToTally(ballot, At.NewStamp, claim[At.Stamp]);
}

/** Where the tallies end. Unless it only measures, it adds them to the ballots. */
function readTallies(ballots: Claim[], cargo: Bytes, onlyMeasures: boolean): number {
  let at = 0;
  for (const ballot of ballots) {
    if (at >= cargo.length) return Infinity;
    const bits = cargo[at++];
    for (let i = 0; i < WORDS; i++) {
      if (!(bits & (1 << i))) continue;
      if (!onlyMeasures) addToTally(ballot, At.VotesLow + i, cargo.getAt(at, "i32"));
      at += 4;
    }
    if (!onlyMeasures && bits & CARRIED_BIT) addToTally(ballot, At.Outcome, Outcome.Carried);
  }
  return at;
}

/** If the cargo is malformed, nothing changes and the answer is false. */
export function readReply(ballots: Claim[], claims: Claim[], cargo: Bytes): boolean {
  const arrived = readClaims(cargo, readTallies(ballots, cargo, true), false);
  if (!arrived) return false;
  readTallies(ballots, cargo, false);
  for (const claim of arrived) joinClaim(claims, claim);
  return true;
}

/** Once a ballot is carried its votes are left out, which keeps the largest replies short. */
export function writeReply(ballots: Claim[], claims: Claim[], cargo: Bytes): Bytes | undefined {
  let end = 0;
  for (const ballot of ballots) {
    const bitsAt = end++;
    const isCarried = ballot[At.Outcome] !== Outcome.Open;
    if (isCarried) cargo[bitsAt] = CARRIED_BIT;
    for (let i = isCarried ? At.NewStamp - At.VotesLow : 0; i < WORDS; i++) {
      if (ballot[At.VotesLow + i] === 0) continue;
      cargo[bitsAt] |= 1 << i;
      cargo.setAt(end, "i32", ballot[At.VotesLow + i]);
      end += 4;
    }
  }
  return writeClaims(cargo, end, claims);
}
