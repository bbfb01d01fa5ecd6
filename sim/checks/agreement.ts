import { READINGS_MAX } from "../../src/protocol/base/limits.js";
import { runsProject, type Scenario } from "../scenario/scenario.js";
import type { EventOf } from "../../src/trace/events.js";
import { type Check, type Fail, sameSet } from "./check.js";
import type { Conditions } from "./conditions.js";
import { soundIslands } from "./islands.js";

/** A device with no pulse for this many waits is not a member. */
const MEMBER_WAITS = 3;
/** Finding the islands costs a look at every pair. */
const TICKS_BETWEEN_LOOKS = 4;
/** A project's program may leave or remove unseen, so there only a lasting disagreement counts. */
const PROJECT_LOOKS = 6;

/** Guarantee 2: once the network is steady, each connected set of members has one possessor and one roster. */
export function oneRoster(scenario: Scenario, subscription: string, conditions: Conditions, fail: Fail): Check {
  const { devices } = scenario;
  const isProject = runsProject(scenario);
  const configOf = (place: number): { invited?: boolean } | undefined =>
    devices[place].subscriptions.find(({ name }) => name === subscription);
  const subscribers = devices.map((_, place) => place).filter(configOf);
  const mayOverflow = subscribers.reduce((sum, place) => sum + devices[place].sensors.length, 0) > READINGS_MAX;
  const pulses = new Map<string, EventOf<"pulse">>();
  /** When each device was last asked to go. Such a one may be in or out; the others must be in. */
  const dismissedAtMs = new Map<string | null, number>();
  let ticks = 0;
  let badLooks = 0;

  const freshPulse = (name: string, nowMs: number): EventOf<"pulse"> | undefined => {
    const pulse = pulses.get(name);
    return pulse && nowMs - pulse.t <= MEMBER_WAITS * pulse.wait ? pulse : undefined;
  };
  const mustBeIn = (place: number): boolean =>
    !isProject && !configOf(place)?.invited && !dismissedAtMs.has(devices[place].name) && !dismissedAtMs.has(null);

  function faultOf(names: string[], nowMs: number): string | undefined {
    const first = freshPulse(names[0], nowMs);
    for (const name of names) {
      const pulse = freshPulse(name, nowMs);
      if (!pulse || !first) return `${name} gets no pulse`;
      if (pulse.possessor !== first.possessor)
        return `${name} follows ${pulse.possessor} and ${first.device} follows ${first.possessor}, though they are connected`;
      if (!sameSet(pulse.members, names))
        return `${name} has the roster ${pulse.members.join(",")}, but the connected members are ${names.join(",")}`;
    }
    return undefined;
  }

  function look(nowMs: number): undefined {
    if (mayOverflow || !conditions.isSettled(nowMs)) return void (badLooks = 0);
    const members = subscribers.filter(
      (place) => conditions.ground.isRunning(place) && (mustBeIn(place) || freshPulse(devices[place].name, nowMs)),
    );
    const islands = soundIslands(devices, members, conditions);
    const namesOf = (island: number[]): string[] => island.sort((a, b) => a - b).map((place) => devices[place].name);
    const fault = islands.map((island) => faultOf(namesOf(island), nowMs)).find(Boolean);
    badLooks = fault ? badLooks + 1 : 0;
    if (fault && badLooks >= (isProject ? PROJECT_LOOKS : 1)) fail(`on a steady network, ${fault}`);
  }

  return {
    pulse: (pulse) => void pulses.set(pulse.device, pulse),
    down: ({ device }) => void pulses.delete(device),
    action({ verb, device, t, skipped }) {
      if (!skipped && (verb === "remove" || verb === "leave")) dismissedAtMs.set(device, t);
    },
    verdict({ assertion, subject, outcome, t }) {
      // In a split, or just after a removal, an addition may not be the last word.
      const isLastWord = t - (dismissedAtMs.get(subject) ?? t) > conditions.settleMs / 4 && conditions.isWhole();
      if (assertion === "add" && outcome === "accepted" && isLastWord) dismissedAtMs.delete(subject);
    },
    tick: (nowMs) => void (++ticks % TICKS_BETWEEN_LOOKS === 0 && look(nowMs)),
    end: look,
  };
}
