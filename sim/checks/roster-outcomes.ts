import type { Outcome, Scenario } from "../scenario/scenario.js";
import type { EventOf } from "../../src/trace/events.js";
import { type Check, type Fail, RecentMap, sameSet } from "./check.js";

/** Rounds that may be open at one time. */
const ROUNDS_KEPT = 256;

type Pulse = EventOf<"pulse">;

/** Follows the pulses that the outcome's devices see: they are from one possessor, and none is left out. */
function onePossessor(
  { devices, fromMs, toMs }: Outcome,
  fail: Fail,
  scenario: Scenario,
): { sees(pulse: Pulse): boolean; end(): void } {
  const named = new Set(devices);
  const recent = new RecentMap<true>(ROUNDS_KEPT);
  let first: Pulse | undefined;
  let rounds = 0;
  let longestWaitMs = 0;
  return {
    sees(pulse) {
      if (pulse.t < fromMs || pulse.t >= toMs || !named.has(pulse.device)) return false;
      first ??= pulse;
      if (pulse.possessor !== first.possessor)
        fail(`${pulse.device} follows ${pulse.possessor}, after ${first.device} followed ${first.possessor}`);
      if (!recent.has(pulse.round)) rounds++;
      longestWaitMs = Math.max(longestWaitMs, pulse.wait);
      recent.set(pulse.round, true);
      return true;
    },
    end() {
      if (!first) return fail("these devices saw no pulse", fromMs);
      // A wait is on the possessor's clock.
      const drift = scenario.devices.find(({ name }) => name === first?.possessor)?.drift ?? 0;
      if (rounds < Math.floor(((toMs - fromMs) * (1 + drift)) / longestWaitMs) - 1)
        fail(`there were only ${rounds} rounds`, fromMs);
    },
  };
}

export function steady(outcome: Outcome, fail: Fail, scenario: Scenario): Check {
  const { devices, toMs, options } = outcome;
  const pulses = onePossessor(outcome, fail, scenario);
  const open = new Map<string, { pulse: Pulse; waiting: Set<string> }>();
  let due = 0;
  let missed = 0;
  let firstMiss: { text: string; atMs: number } | undefined;

  function closeRounds(nowMs: number): void {
    for (const [round, { pulse, waiting }] of open) {
      if (pulse.t + pulse.wait >= nowMs) break;
      open.delete(round);
      due += devices.length;
      missed += waiting.size;
      if (waiting.size > 0) firstMiss ??= { text: `${[...waiting][0]} had none for round ${round}`, atMs: pulse.t };
    }
  }

  return {
    pulse(pulse) {
      if (!pulses.sees(pulse)) return;
      if (!sameSet(pulse.members, devices)) fail(`${pulse.device} has the roster ${pulse.members.join(",")}`);
      if (pulse.device !== pulse.possessor || pulse.t + pulse.wait > toMs) return;
      closeRounds(pulse.t);
      open.set(pulse.round, { pulse, waiting: new Set(devices) });
    },
    receipt({ round, device, t }) {
      const record = open.get(round);
      if (record && t <= record.pulse.t + record.pulse.wait) record.waiting.delete(device);
    },
    end() {
      pulses.end();
      closeRounds(Infinity);
      if (due === 0) fail("the possessor emitted no whole round", outcome.fromMs);
      const share = (due - missed) / due;
      const figure = `receipts in ${(Math.floor(share * 10_000) / 100).toFixed(2)}% of device-rounds`;
      if (share < Number(options.receipts ?? 1)) fail(`${figure}: ${firstMiss?.text}`, firstMiss?.atMs);
      return figure;
    },
  };
}

export function kept(outcome: Outcome, fail: Fail, scenario: Scenario): Check {
  const pulses = onePossessor(outcome, fail, scenario);
  const unseen = new Set(outcome.devices);
  return {
    pulse(pulse) {
      if (!pulses.sees(pulse)) return;
      unseen.delete(pulse.device);
      const dropped = outcome.devices.find((device) => !pulse.members.includes(device));
      if (dropped !== undefined) fail(`${dropped} is not in ${pulse.device}'s roster`);
    },
    end() {
      pulses.end();
      if (unseen.size > 0) fail(`${[...unseen][0]} got no pulse`, outcome.fromMs);
      return undefined;
    },
  };
}

export function out({ devices, fromMs, toMs }: Outcome, fail: Fail): Check {
  let othersPulsed = false;
  return {
    pulse({ device, possessor, members, t }) {
      if (t < fromMs || t >= toMs) return;
      if (devices.includes(possessor)) return void (devices.includes(device) || fail(`${device} follows ${possessor}`));
      othersPulsed = true;
      const intruder = devices.find((name) => name === device || members.includes(name));
      if (intruder !== undefined) fail(`${intruder} is in ${possessor}'s roster`);
    },
    end: () => void (othersPulsed || fail("nobody else pulsed", fromMs)),
  };
}
