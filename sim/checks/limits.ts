import type { RuledOutputConfig } from "../../src/protocol/floor/ruled-output.js";
import { RESTART_MS } from "../../src/protocol/floor/rules.js";
import { moment } from "../report/words.js";
import type { Scenario } from "../scenario/scenario.js";
import type { Check, Fail } from "./check.js";
import type { Conditions } from "./conditions.js";

/** A relay hears of a decision a little later. */
const SWITCH_SLACK_MS = 50;

interface Watched {
  device: string;
  config: RuledOutputConfig;
  /** Its board's clock runs this much faster than the true one. */
  rate: number;
  onAtMs?: number;
  offAtMs: number;
  restMs: number;
  /** Its board went down in the present run. */
  wasCut: boolean;
  /** For how long in that run no program could end it. */
  stalledMs: number;
}

/** Outputs keep their longest runs, rests and interlocks, whatever restarts their boards. An erased board knows of no run. */
export function keptLimits({ devices }: Scenario, conditions: Conditions, fail: Fail): Check {
  const all = devices.flatMap(({ name, outputs, drift }) =>
    outputs
      .filter(({ maxOnMs, restMs, interlocks }) => maxOnMs || restMs || interlocks)
      .map((config): Watched => ({
        device: name,
        config,
        rate: 1 + drift,
        offAtMs: -Infinity,
        restMs: 0,
        wasCut: false,
        stalledMs: 0,
      })),
  );
  if (all.length === 0) return {};
  const of = (device: string | null): Watched[] => all.filter((one) => one.device === (device ?? one.device));
  const slackMs = SWITCH_SLACK_MS + conditions.backlogMs;
  const erased = new Set<Watched>();

  function checkRun({ device, config, onAtMs, rate, stalledMs }: Watched, t: number): void {
    if (config.maxOnMs && onAtMs !== undefined && t - onAtMs > config.maxOnMs / rate + stalledMs + slackMs)
      fail(`${device}'s ${config.name} was on for ${moment(t - onAtMs)}, which is past its maxOn`);
  }

  function switchOn(output: Watched, t: number): void {
    const { device, config, offAtMs, restMs, rate } = output;
    if (!erased.delete(output) && t - offAtMs < restMs / rate - slackMs)
      fail(`${device}'s ${config.name} rested for only ${moment(t - offAtMs)} of ${moment(restMs)}`);
    for (const { name, deadMs } of config.interlocks ?? []) {
      const other = of(device).find((one) => one.config.name === name) as Watched;
      if (other.onAtMs !== undefined || t - other.offAtMs < deadMs / rate)
        fail(`${device}'s ${config.name} went on too close to its ${name}`);
    }
    Object.assign(output, { onAtMs: t, wasCut: false, stalledMs: 0 });
  }

  function switchOff(output: Watched, t: number): void {
    const { config, onAtMs = t, rate, wasCut } = output;
    const { maxOnMs = 0, restMs } = config;
    checkRun(output, t);
    // On a busy board, a run that was ended just in time may seem to have reached its longest.
    const isSpent = wasCut || (conditions.backlogMs === 0 && t - onAtMs >= maxOnMs / rate);
    Object.assign(output, { onAtMs: undefined, offAtMs: t, restMs: restMs || (isSpent ? maxOnMs : 0) });
  }

  return {
    action({ verb, device, erase, forMs, skipped }) {
      for (const output of skipped ? [] : of(device)) {
        if (erase) erased.add(output);
        if (verb === "freeze") output.stalledMs += Number(forMs);
      }
    },
    down({ device, t }) {
      for (const output of of(device)) {
        output.wasCut = true;
        output.stalledMs += RESTART_MS;
        // A power cut has opened the relay already.
        if (output.offAtMs === t) output.restMs = output.config.restMs || output.config.maxOnMs || 0;
      }
    },
    output({ device, name, on, t }) {
      const output = of(device).find(({ config }) => config.name === name);
      if (output) (on ? switchOn : switchOff)(output, t);
    },
    tick: (nowMs) => all.forEach((output) => checkRun(output, nowMs)),
  };
}
