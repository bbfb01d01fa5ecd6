import type { Address } from "../../protocol/base/platform.js";

/** Steps along the ring of tethered boards. Two each way keep it whole when one board dies. */
const RING_STEPS = [1, -1, 2, -2];
/** With the gateway's member and the ring, this leaves a board one synapse for whoever calls on it. */
const OUTSIDERS_MAX = 2;

function affinity(board: Address, outsider: Address): number {
  const mixed = Math.imul((board % 65536) + 1, 0x9e3779b1) ^ (outsider / 65536) ^ ((outsider % 65536) << 16);
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b);
}

/**
 * Whom the board at `boards[index]` should try: the gateway's member, the boards beside it, and some of the fleet
 * beyond this gateway. Each board has its own favourite outsiders, so they share the load, and one more board or
 * outsider changes few lists.
 */
export function neighboursOf(index: number, boards: Address[], member: Address, outsiders: Address[]): Address[] {
  const own = boards[index];
  const beside = RING_STEPS.map((step) => boards[(index + step + 2 * boards.length) % boards.length]);
  const beyond = outsiders.toSorted((a, b) => affinity(own, a) - affinity(own, b)).slice(0, OUTSIDERS_MAX);
  return [...new Set([member, ...beside, ...beyond])].filter((address) => address !== own);
}
