import { boardCapacity, hostCapacity } from "../../src/protocol/base/limits.js";
import type { ScenarioDevice } from "../scenario/scenario.js";
import type { Conditions } from "./conditions.js";

type Links = Pick<Conditions, "qualityOf">;

/**
 * The sets of `places` that sound two-way links connect, without those of which the design promises nothing. A follower
 * relays nothing, so it only hangs on a set of peers. Nothing is promised of two sets that it could choose between.
 */
export function soundIslands(devices: ScenarioDevice[], places: number[], links: Links): number[][] {
  const followers = places.filter((place) => devices[place].role === "follower");
  const islands: number[][] = [];
  const left = new Set(places.filter((place) => !followers.includes(place)));
  for (const first of left) {
    const peers = [first];
    left.delete(first);
    for (const near of peers)
      for (const far of left) if (links.qualityOf(near, far) !== "none" && left.delete(far)) peers.push(far);
    islands.push([...peers, ...followers.filter((far) => peers.some((near) => links.qualityOf(near, far) !== "none"))]);
  }
  const isShared = (place: number): boolean => islands.filter((island) => island.includes(place)).length > 1;
  const isDoubtful = (island: number[]): boolean =>
    island.some((a) => island.some((b) => a < b && links.qualityOf(a, b) === "doubtful"));
  return islands.filter((island) => !island.some(isShared) && !isDoubtful(island) && canSpan(devices, island, links));
}

/** Depth first, which keeps degrees low. The exact question is NP-hard, so a few islands that could be spanned go unjudged. */
function canSpan(devices: ScenarioDevice[], island: number[], links: Links): boolean {
  const reached = new Set<number>();
  const visit = (near: number, used: number): void => {
    reached.add(near);
    if (devices[near].role === "follower") return;
    const { synapses } = devices[near].chip ? boardCapacity() : hostCapacity();
    for (const far of island)
      if (used < synapses && !reached.has(far) && links.qualityOf(near, far) === "sound") {
        used++;
        visit(far, 1);
      }
  };
  visit(island[0], 0);
  return reached.size === island.length;
}
