/** A voter keeps a promise this much longer than a lease, and a granted lease is this much shorter: twice the drift allowed. */
export const DRIFT_MARGIN = 0.02;

/** Fence numbers that voters store at once. Hand-overs and releases count up within a block, and write no flash. */
export const FENCE_BLOCK = 1000;

/** The last fence of the last whole block that fits 31 bits. */
export const FENCE_MAX = 2147482999;

/** A crashed program leaves its relay as it was for the runtime's 5 s, and then needs a moment to switch it off. */
export const RESTART_MS = 6000;

/** From the call that switches an output off until its relay is open. */
export const SWITCH_MS = 100;

/** An output's wish lapses after this many waits. A change of possessor can leave a program without rounds for four. */
export const WISH_WAITS = 5;

/** A granted lease counts from the asking, so a request is renewed before much of one is gone. */
export const ASK_WAITS = 2;

/** One day: far below the range of a stamp, and the longest that a grant can be repeated. */
export const LEASE_MS_MAX = 86400000;

export function lastOfBlock(fence: number): number {
  return Math.floor(fence / FENCE_BLOCK) * FENCE_BLOCK + FENCE_BLOCK - 1;
}

/** The places of all a subscription's floors. Each holder's claim rides on every pulse, which has room for ten. */
export const PLACES_MAX = 8;

export const PRIORITY_MAX = 100;

/** What a level of priority is worth in waiting. */
export const PRIORITY_STEP_MS = 600000;

/** A waiter that has been passed over this often goes before all that have not, whatever their priority. */
export const PASSES_MAX = 4;
