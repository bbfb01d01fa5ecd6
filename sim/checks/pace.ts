import type { EventOf } from "../../src/trace/events.js";
import type { Scenario } from "../scenario/scenario.js";
import type { Check, Fail } from "./check.js";
import type { Conditions } from "./conditions.js";
import { soundIslands } from "./islands.js";

/** Rounds in a row that may end with no receipt. */
const ROUNDS_WITHOUT_RECEIPT = 8;
/** A fleet whose busiest board would have less load than this at its own interval can keep that interval. */
const EASY_SHARE = 0.25;
/** If its rounds also fit this share of it. On a long path of slow chips they may not, however idle each board is. */
const FITTING_ROUND = 0.6;
/** Looks in a row at which it may be slower than it need be. */
const SLOW_LOOKS = 10;
const TICKS_BETWEEN_LOOKS = 4;

/**
 * Guarantee 8: on a steady network rounds go on ending in receipts, however much there is to do, and the wait is longer
 * than the interval only while a board is loaded. That the fleet keeps one possessor and its roster is guarantee 2.
 */
export function noCollapse({ devices }: Scenario, subscription: string, conditions: Conditions, fail: Fail): Check {
  const intervalOf = (name: string): number | undefined =>
    devices.find((device) => device.name === name)?.subscriptions.find(({ name }) => name === subscription)?.intervalMs;
  const pulses = new Map<string, EventOf<"pulse">>();
  const roundsSinceReceipt = new Map<string, number>();
  const shares = new Map<string, number>();
  const tookMs = new Map<string, number>();
  const slowLooks = new Map<string, number>();
  let ticks = 0;

  function lookAt(names: string[]): void {
    const starved = names.find((name) => (roundsSinceReceipt.get(name) ?? 0) > ROUNDS_WITHOUT_RECEIPT);
    if (starved !== undefined)
      fail(`on a steady network, ${starved} has had no receipt for ${roundsSinceReceipt.get(starved)} rounds`);
    const { possessor, wait } = pulses.get(names[0]) as EventOf<"pulse">;
    const intervalMs = Math.max(...names.map((name) => intervalOf(name) ?? 0));
    const share = Math.max(...names.map((name) => shares.get(name) ?? 0));
    const fits = names.every((name) => (tookMs.get(name) ?? 0) < FITTING_ROUND * intervalMs);
    const isNeedless = wait > intervalMs && fits && (share * wait) / intervalMs < EASY_SHARE;
    const looks = isNeedless ? (slowLooks.get(possessor) ?? 0) + 1 : 0;
    slowLooks.set(possessor, looks);
    if (looks > SLOW_LOOKS) fail(`${possessor} still waits ${wait} ms, though every board could keep ${intervalMs} ms`);
  }

  function look(nowMs: number): void {
    if (!conditions.isSettled(nowMs)) return slowLooks.clear();
    const isMember = (place: number): boolean => {
      const pulse = pulses.get(devices[place].name);
      return pulse !== undefined && nowMs - pulse.t <= 3 * pulse.wait && conditions.ground.isRunning(place);
    };
    for (const island of soundIslands(devices, [...devices.keys()].filter(isMember), conditions)) {
      const names = island.map((place) => devices[place].name);
      // A roster that reaches beyond the island has a link of which nothing is promised.
      if (names.every((name) => pulses.get(name)?.members.every((member) => names.includes(member)))) lookAt(names);
    }
  }

  return {
    pulse(pulse) {
      pulses.set(pulse.device, pulse);
      roundsSinceReceipt.set(pulse.device, (roundsSinceReceipt.get(pulse.device) ?? 0) + 1);
    },
    receipt({ device, t }) {
      roundsSinceReceipt.delete(device);
      tookMs.set(device, t - (pulses.get(pulses.get(device)?.possessor ?? device)?.t ?? t));
    },
    load: ({ device, share }) => void shares.set(device, share),
    down: ({ device }) => [pulses, roundsSinceReceipt, shares].forEach((map) => map.delete(device)),
    tick: (nowMs) => void (++ticks % TICKS_BETWEEN_LOOKS === 0 && look(nowMs)),
  };
}
