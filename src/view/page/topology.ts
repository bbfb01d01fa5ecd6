import { Mark, type Round } from "../model/picture.js";
import type { Scene } from "./scene.js";

/** Past this many links a device, drawing them all shows nothing: a mesh of 64 has 2,016. */
const LINKS_PER_DEVICE_MAX = 3.5;

export type Pair = [string, string];

/** One step of a pulse. It is guessed where the source does not say who relayed it, as a gateway cannot. */
export interface Hop {
  from: string;
  to: string;
  /** Steps from the possessor to `to`. */
  depth: number;
  isGuessed: boolean;
}

export function pairKey(a: string, b: string): string {
  return a < b ? `${a}\n${b}` : `${b}\n${a}`;
}

/** The links among the shown devices, or none if there are too many to draw. */
export function linksOf({ picture, members }: Scene): Pair[] {
  const shown = new Set(members.map(({ name }) => name));
  const links = new Map<string, Pair>();
  for (const { name, peers } of picture.devices) {
    for (const peer of peers) {
      if (peer !== name && shown.has(name) && shown.has(peer)) links.set(pairKey(name, peer), [name, peer]);
    }
    if (links.size > LINKS_PER_DEVICE_MAX * shown.size) return [];
  }
  return [...links.values()];
}

/** The tree along which a round's pulse spread, nearest hops first. */
export function hopsOf(round: Round, links: Pair[]): Hop[] {
  const waiting = new Map<string, string | undefined>();
  round.members.forEach((name, index) => {
    if (round.marks[index] & Mark.Got && name !== round.possessor) waiting.set(name, round.members[round.via[index]]);
  });
  const linked = new Set(links.map((link) => pairKey(...link)));
  const hops: Hop[] = [];
  const reached = [{ name: round.possessor, depth: 0 }];
  const reach = (from: (typeof reached)[number], to: string): void => {
    hops.push({ from: from.name, to, depth: from.depth + 1, isGuessed: waiting.get(to) !== from.name });
    reached.push({ name: to, depth: from.depth + 1 });
    waiting.delete(to);
  };
  for (const from of reached) {
    for (const [name, via] of waiting) {
      if (via === undefined ? linked.has(pairKey(from.name, name)) : via === from.name) reach(from, name);
    }
    // No known path leads to the rest. Start again from one whose relay is unknown, as if the possessor reached it.
    if (from === reached.at(-1) && waiting.size > 0) {
      const rest = [...waiting];
      reach(reached[0], (rest.find(([, via]) => via === undefined || !waiting.has(via)) ?? rest[0])[0]);
    }
  }
  return hops;
}
