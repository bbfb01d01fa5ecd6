import type { Bytes } from "../base/bytes.js";

/** In the order in which they go into a cargo that cannot hold them all. */
export const enum Kind {
  Held,
  Released,
  Waiting,
}
export const KINDS = 3;

/** One device's word about one floor, indexed by `At`. A claim that rides on a pulse is a ballot, and has a tally too. */
export type Claim = number[];

/** Each is a signed 32-bit word. The first six are the claim as it travels. */
export const enum At {
  /**
   * The kind in the low byte. Then the number of voters, so that a relay can count votes for a floor that it does not
   * know. Then 16 bits of the floor's name, by which a device with other terms for that floor can tell.
   */
  Head,
  /** The hash of the floor's name, voters and lease. */
  Terms,
  Device,
  /** What voters promise themselves to. A hand-over passes it on. */
  Token,
  Fence,
  /** The token's age when the claim was made; in a release, how long outputs must still stay off. */
  Stamp,

  /** A bit for each voter, in the order of their ids. */
  VotesLow,
  VotesHigh,
  /** The claimant repeats its claim, with this stamp. */
  NewStamp,
  /** The highest fence that a voter holds to be used, if the ballot's is not above it. */
  Spent,
  /** How long a former holder's output may still be on. */
  SettleMs,
  Outcome,
}
export const CLAIM_BYTES = 24;

export const enum Outcome {
  Open,
  Carried,
  /** Carried, and this device has acted on that. */
  Taken,
}

/** Twice what a cargo holds: a holder and a waiter for each ballot. */
const CLAIMS_MAX = 20;

export function kindOf(claim: Claim): Kind {
  return claim[At.Head] & 255;
}

/** The claims from `from` to the end, or `undefined` unless they are whole and possible. Ballots get an empty tally. */
export function readClaims(bytes: Bytes, from: number, areBallots: boolean): Claim[] | undefined {
  const claims: Claim[] = [];
  let at = from;
  for (; at + CLAIM_BYTES <= bytes.length; at += CLAIM_BYTES) {
    const claim = areBallots ? [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] : [0, 0, 0, 0, 0, 0];
    // A loop would take twice the steps.
    claim[At.Head] = bytes.getAt(at, "i32");
    claim[At.Terms] = bytes.getAt(at + At.Terms * 4, "i32");
    claim[At.Device] = bytes.getAt(at + At.Device * 4, "i32");
    claim[At.Token] = bytes.getAt(at + At.Token * 4, "i32");
    claim[At.Fence] = bytes.getAt(at + At.Fence * 4, "i32");
    claim[At.Stamp] = bytes.getAt(at + At.Stamp * 4, "i32");
    if (kindOf(claim) >= KINDS || claim[At.Token] === 0 || (claim[At.Fence] | claim[At.Stamp]) < 0) return undefined;
    claims.push(claim);
  }
  return at === bytes.length ? claims : undefined;
}

/** Writes as many claims as fit after `from`, and cuts the cargo there. Waiters come last, so they never cost a holder its floor. */
export function writeClaims(cargo: Bytes, from: number, claims: Claim[]): Bytes | undefined {
  let end = from;
  for (let kind = 0; kind < KINDS && claims.length > 0; kind++)
    for (const claim of claims) {
      if (kindOf(claim) !== kind || end + CLAIM_BYTES > cargo.length) continue;
      cargo.setAt(end, "i32", claim[At.Head]);
      cargo.setAt(end + At.Terms * 4, "i32", claim[At.Terms]);
      cargo.setAt(end + At.Device * 4, "i32", claim[At.Device]);
      cargo.setAt(end + At.Token * 4, "i32", claim[At.Token]);
      cargo.setAt(end + At.Fence * 4, "i32", claim[At.Fence]);
      cargo.setAt(end + At.Stamp * 4, "i32", claim[At.Stamp]);
      end += CLAIM_BYTES;
    }
  return end > 0 ? cargo.slice(0, end) : undefined;
}

/** The claim of this kind on the floor with these terms. */
export function findClaim(claims: Claim[], terms: number, kind: Kind): Claim | undefined {
  for (const claim of claims) if (claim[At.Terms] === terms && kindOf(claim) === kind) return claim;
  return undefined;
}

/** The latest holder outranks earlier ones, and the longest waiter the others. */
function outranks(a: Claim, b: Claim): boolean {
  const byFence = kindOf(a) === Kind.Waiting ? 0 : a[At.Fence] - b[At.Fence];
  return (byFence || a[At.Stamp] - b[At.Stamp] || a[At.Token] - b[At.Token]) > 0;
}

/** Adds to a table that keeps the best claim of each kind for each floor. */
export function joinClaim(claims: Claim[], claim: Claim, prevails?: boolean): void {
  const rival = findClaim(claims, claim[At.Terms], kindOf(claim));
  if (!rival) {
    if (claims.length < CLAIMS_MAX) claims.push(claim);
  } else if (prevails || outranks(claim, rival)) claims[claims.indexOf(rival)] = claim;
}
