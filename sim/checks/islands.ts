import { boardCapacity } from "../../src/protocol/base/limits.js";
import type { LinkQuality } from "./conditions.js";

type Quality = (a: number, b: number) => LinkQuality;

/** The sets of `places` that sound two-way links connect, without those of which the design promises nothing. */
export function soundIslands(places: number[], qualityOf: Quality): number[][] {
  const islands: number[][] = [];
  const left = new Set(places);
  for (const first of left) {
    const island = [first];
    left.delete(first);
    for (const near of island)
      for (const far of left) if (qualityOf(near, far) !== "none" && left.delete(far)) island.push(far);
    const isDoubtful = island.some((a) => island.some((b) => a < b && qualityOf(a, b) === "doubtful"));
    if (!isDoubtful && canSpan(island, qualityOf)) islands.push(island);
  }
  return islands;
}

/** Depth first, which keeps degrees low. The exact question is NP-hard, so a few islands that could be spanned go unjudged. */
function canSpan(island: number[], qualityOf: Quality): boolean {
  const { synapses } = boardCapacity();
  const reached = new Set<number>();
  const visit = (near: number, used: number): void => {
    reached.add(near);
    for (const far of island)
      if (used < synapses && !reached.has(far) && qualityOf(near, far) === "sound") {
        used++;
        visit(far, 1);
      }
  };
  visit(island[0], 0);
  return reached.size === island.length;
}
