// A reply's cargo: a tally for each of the pulse's ballots, then claims for the next pulse. It takes no floor's
// configuration, so any member can relay votes.
import type { Bytes } from "../base/bytes.js";
import { bitCount } from "../base/member-set.js";
import type { Claim } from "./claim.js";
import { At, findClaim, joinClaim, Kind, kindOf, Outcome, readClaims, writeClaims } from "./claim.js";

/** A tally travels as a byte with a bit for each of its words that is not 0, and then those words. */
const WORDS = 5;
const WORD_BITS = 31;
const CARRIED_BIT = 32;
/** For each value of those bits, the place of the lowest, as a digit. */
const LOWEST_BIT = "00102010301020104010201030102010";

/** Votes are united, and of other words the highest stays: so neither order nor repetition matters. */
export function addToTally(ballot: Claim, word: At, value: number): void {
  if (word > At.VotesHigh) {
    if (value > ballot[word]) ballot[word] = value;
  } else if (ballot[At.Outcome] === Outcome.Open) {
    ballot[word] |= value;
    const votes = bitCount(ballot[At.VotesLow]) + (ballot[At.VotesHigh] && bitCount(ballot[At.VotesHigh]));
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

/** Where so many tallies end. */
function skipTallies(cargo: Bytes, count: number): number {
  let at = 0;
  for (let left = count; left > 0; left--) {
    if (at >= cargo.length) return Infinity;
    at += 1 + 4 * bitCount(cargo[at] & WORD_BITS);
  }
  return at;
}

function readTallies(ballots: Claim[], cargo: Bytes): void {
  let at = 0;
  for (const ballot of ballots) {
    const bits = cargo[at++];
    for (let rest = bits & WORD_BITS; rest !== 0; rest &= rest - 1, at += 4)
      addToTally(ballot, At.VotesLow + LOWEST_BIT.charCodeAt(rest) - 48, cargo.getAt(at, "i32"));
    if (bits & CARRIED_BIT && ballot[At.Outcome] === Outcome.Open) ballot[At.Outcome] = Outcome.Carried;
  }
}

/** If the cargo is malformed, nothing changes and the answer is false. */
export function readReply(ballots: Claim[], claims: Claim[], cargo: Bytes): boolean {
  const arrived = readClaims(cargo, skipTallies(cargo, ballots.length), false);
  if (!arrived) return false;
  readTallies(ballots, cargo);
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
