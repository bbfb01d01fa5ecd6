// Which changes of a floor are safe while boards with the old terms still run. docs/internals/floor.md gives the reasons.
import type { Provision } from "../../../devs/provision.js";
import { quote } from "../../base/words.js";
import type { FloorConfig, SubscriptionConfig } from "../../protocol/base/config.js";
import { DRIFT_MARGIN } from "../../protocol/floor/rules.js";

/** What one device runs, or may come back with. */
export interface Terms {
  name: string;
  subscriptions: Pick<SubscriptionConfig, "name" | "floors">[];
}

const STEPS =
  "A floor changes in steps: add one voter, or remove one, or change the lease. Update every board and restart every " +
  "gateway, let the floor be held once, and only then take the next step. For any other change, power off every " +
  "device that has the floor, and power none on until it is flashed. A lease follows the interval unless it is set.";

/** By subscription and name. */
export function floorsOf({ subscriptions }: Pick<Terms, "subscriptions">): Map<string, FloorConfig> {
  const keyed = subscriptions.flatMap(({ name, floors = [] }) =>
    floors.map((floor): [string, FloorConfig] => [JSON.stringify([name, floor.name]), floor]),
  );
  return new Map(keyed);
}

/** Each is one step, and `Infinity` a change that no steps make safe. */
function stepsBetween(a: FloorConfig, b: FloorConfig): number {
  const only = (one: FloorConfig, other: FloorConfig): number =>
    one.voters.filter((voter) => !other.voters.includes(voter)).length;
  const holders = (floor: FloorConfig & { holders?: number }): number => floor.holders ?? 1;
  return holders(a) !== holders(b) ? Infinity : only(a, b) + only(b, a) + Number(a.leaseMs !== b.leaseMs);
}

export function refusal(cause: string): string {
  return `${cause} ${STEPS}`;
}

/** The floors whose terms are not the same everywhere. It throws nothing, and gives the first reason to refuse. */
export function reviewTerms(running: Terms[], wanted: Terms[]): { changing: FloorConfig[]; fault?: string } {
  const changing: FloorConfig[] = [];
  for (const [key, next] of new Map(wanted.flatMap((terms) => [...floorsOf(terms)]))) {
    const others = running.flatMap((terms) => {
      const floor = floorsOf(terms).get(key);
      return floor && stepsBetween(floor, next) > 0 ? [{ name: terms.name, floor }] : [];
    });
    if (others.length > 0) changing.push(next);
    const far = others.find(({ floor }) => stepsBetween(floor, next) > 1);
    const third = others.find(({ floor }) => stepsBetween(floor, others[0].floor) > 0);
    const title = `The floor ${quote(next.name)}`;
    if (far)
      return { changing, fault: refusal(`${title} would change by more than one step from what ${far.name} has.`) };
    if (third)
      return { changing, fault: refusal(`${title} has other terms on ${third.name} than on ${others[0].name}.`) };
  }
  return { changing };
}

/** A new name is a new floor, which excludes nothing on the old one. */
export function renameFault(old: Provision, next: Provision): string | undefined {
  const [before, after] = [old, next].map(floorsOf);
  const onlyIn = (one: typeof before, other: typeof before): string | undefined =>
    [...one].find(([key]) => !other.has(key))?.[1].name;
  const moved = old.outputs?.flatMap(({ name, floor }) => {
    const now = next.outputs?.find((output) => output.name === name)?.floor;
    return floor !== undefined && now !== undefined && now !== floor ? [[floor, now]] : [];
  });
  const [from, to] = moved?.[0] ?? [onlyIn(before, after), onlyIn(after, before)];
  if (from === undefined || to === undefined) return undefined;
  return refusal(
    `${next.name} would go from the floor ${quote(from)} to ${quote(to)}, which do not exclude each other.`,
  );
}

export const promiseMs = ({ leaseMs }: FloorConfig): number => leaseMs * (1 + DRIFT_MARGIN);

/** How long a voter must be off, so that a promise made under a longer lease has ended when it votes again. */
export function pauseMs(earlier: Terms[], next: Terms): number {
  const waits = earlier.flatMap((terms) =>
    [...floorsOf(terms)].map(([key, floor]) => {
      const isShortened = (floorsOf(next).get(key)?.leaseMs ?? Infinity) < floor.leaseMs;
      return isShortened && floor.voters.includes(next.name) ? promiseMs(floor) : 0;
    }),
  );
  return Math.max(0, ...waits);
}
