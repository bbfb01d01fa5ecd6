import {
  BODY_BYTES_MAX,
  boardCapacity,
  MEMBERS_MAX,
  NAME_BYTES_MAX,
  REMOVALS_MAX,
  STATE_BYTES_MAX,
} from "../../src/protocol/base/limits.js";

/** A board's settings hold no more for four floors, with names this long. */
const VOTERS = 20;

const range = (count: number): number[] => [...Array(count).keys()];
const longest = (text: string): string => text.padEnd(NAME_BYTES_MAX, "x");

/**
 * A scenario that holds one board's tables at their limits whenever the heap is sampled: the longest names and state,
 * all readings, interests and floors, and every assertion and reliable send under way.
 */
export function fullHouse(subscriptionCount: number): { duration: string } {
  const capacity = boardCapacity();
  const names = range(MEMBERS_MAX).map((i) => longest(`d${i}-`));
  const subscriptions = range(subscriptionCount).map((i) => `s${i}`);
  const sensors = Object.fromEntries(range(4).map((i) => [longest(`sensor${i}-`), 20]));
  const devices = names.map((name) => ({
    name,
    sensors,
    interests: range(capacity.interests).map((i) => longest(`type${i}.`)),
  }));
  const floors = range(capacity.floors).map((i) => `floor${i}`);
  const [busy] = names;
  const beforeEachSample = (sample: number): object[] => {
    const at = `${sample * 10_000 - 300}ms`;
    const spread = (i: number): { subscription: string } => ({ subscription: subscriptions[i % subscriptionCount] });
    const body = (i: number): string => `${sample}-${i}-`.padEnd(BODY_BYTES_MAX, "x");
    // Adding a member changes no roster, but takes a row among the removals.
    const added = (i: number): string => names[(sample * capacity.assertions + i) % REMOVALS_MAX];
    return [
      ...range(capacity.assertions).map((i) => ({ at, add: added(i), by: busy, ...spread(i) })),
      ...range(capacity.sends).map((i) => ({
        at,
        send: busy,
        type: "nobody",
        body: body(i),
        reliability: "at-least-one",
        ...spread(i),
      })),
    ];
  };
  const events = [
    ...subscriptions.map((subscription) => ({ at: "15s", cede: busy, subscription })),
    ...subscriptions.map((subscription) => ({ at: "19s", state: "x".repeat(STATE_BYTES_MAX), subscription })),
    ...floors.map((floor) => ({ at: "20s", request: busy, floor })),
    ...range(12).flatMap((i) => beforeEachSample(3 + i)),
  ];
  const document = {
    duration: "145s",
    devices,
    subscriptions: Object.fromEntries(subscriptions.map((name) => [name, { members: names }])),
    floors: Object.fromEntries(floors.map((name) => [name, { voters: names.slice(0, VOTERS) }])),
    events,
  };
  return document;
}
