import { counted } from "../../src/base/words.js";
import type { Outcome, Scenario } from "../scenario/scenario.js";
import type { EventOf, TraceEvent } from "../../src/trace/events.js";
import type { Check, Fail } from "./check.js";
import { kept, out, steady } from "./roster-outcomes.js";
import { HEAP_NOISE_BYTES } from "./wear.js";

/** A reading is a 32-bit float, and outcomes give it to two decimals. */
const READING_TOLERANCE = 0.011;

function covers({ fromMs, toMs }: Outcome, { t }: TraceEvent): boolean {
  return t >= fromMs && t < toMs;
}

function traffic(outcome: Outcome, fail: Fail): Check {
  let datagrams = 0;
  let memberRounds = 0;
  return {
    datagram: (event) => void (covers(outcome, event) && datagrams++),
    pulse(event) {
      if (covers(outcome, event) && event.device === event.possessor) memberRounds += event.members.length;
    },
    end() {
      const each = datagrams / memberRounds;
      const figure = memberRounds > 0 ? `${each.toFixed(2)} datagrams per member per pulse` : "there was no pulse";
      if (!(each >= 1 && each <= Number(outcome.options.max))) fail(figure, outcome.fromMs);
      return figure;
    },
  };
}

function reading(outcome: Outcome, fail: Fail): Check {
  const { of, is, within = READING_TOLERANCE } = outcome.options;
  const unseen = new Set(outcome.devices);
  // Either name may hold a dot itself.
  const splits = [...of.matchAll(/\./g)].map(({ index }) => [of.slice(0, index), of.slice(index + 1)]);
  return {
    view(view) {
      if (!covers(outcome, view) || !outcome.devices.includes(view.device)) return;
      unseen.delete(view.device);
      const values = splits.map(([device, sensor]) => view.readings[device]?.[sensor]);
      const value = values.find((one) => typeof one === "number") ?? null;
      const isRight = value === null ? is === "null" : Math.abs(value - Number(is)) <= Number(within);
      if (!isRight) fail(`${view.device} saw ${value}`);
    },
    end: () => void (unseen.size > 0 && fail(`${[...unseen][0]} had no view`, outcome.fromMs)),
  };
}

function holds({ devices: [holder], fromMs, toMs, options }: Outcome, fail: Fail): Check {
  const spells = new Map<string, { fence: number; sinceMs: number; untilMs: number }>();
  /** How far a spell that began in time has reached. */
  let reachedMs = -Infinity;

  function close(floor: string, t: number): void {
    const spell = spells.get(floor);
    if (spell && spell.sinceMs <= fromMs) reachedMs = Math.max(reachedMs, Math.min(spell.untilMs, t));
    spells.delete(floor);
  }

  return {
    floor(event) {
      if (event.device !== holder || event.name !== (options.name ?? event.name)) return;
      const spell = spells.get(event.name);
      if (event.held && spell?.fence === event.fence && event.t <= spell.untilMs)
        return void (spell.untilMs = event.until);
      close(event.name, event.t);
      if (event.held) spells.set(event.name, { fence: event.fence, sinceMs: event.t, untilMs: event.until });
    },
    down: ({ device, t }) => void (device === holder && spells.forEach((_, floor) => close(floor, t))),
    end() {
      spells.forEach((_, floor) => close(floor, Infinity));
      if (reachedMs <= fromMs) fail(`${holder} did not hold the floor at the start`, fromMs);
      else if (reachedMs < toMs) fail(`${holder} lost the floor`, reachedMs);
      return undefined;
    },
  };
}

function pumps(outcome: Outcome, fail: Fail): Check {
  const idle = new Set(outcome.devices);
  let running: EventOf<"output">[] = [];
  return {
    output(event) {
      const { device, name, on } = event;
      if (name !== (outcome.options.name ?? name)) return;
      running = running.filter((one) => one.device !== device || one.name !== name);
      if (!on) return;
      running.push(event);
      if (!covers(outcome, event)) return;
      idle.delete(device);
      const devices = [...new Set(running.map((one) => one.device))];
      if (devices.length > Number(outcome.options.max ?? 1)) fail(`${devices.join(" and ")} ran together`);
    },
    end: () => void (idle.size > 0 && fail(`${[...idle][0]} never ran`, outcome.fromMs)),
  };
}

/** Throughout, each device has an output on, or none. */
function switched(outcome: Outcome, fail: Fail): Check {
  const { check, devices, options, fromMs, toMs } = outcome;
  const running = new Map(devices.map((device) => [device, new Set<string>()]));
  let hasBegun = false;
  const judge = (atMs: number): void => {
    hasBegun = true;
    const wrong = devices.find((device) => (running.get(device)?.size !== 0) !== (check === "on"));
    if (!wrong) return;
    const [name = options.name ?? "output"] = running.get(wrong) ?? [];
    fail(`${wrong}'s ${name} was ${check === "on" ? "off" : "on"}`, atMs);
  };
  return {
    output({ t, device, name, on }) {
      if (t > fromMs && !hasBegun) judge(fromMs);
      if (name === (options.name ?? name)) running.get(device)?.[on ? "add" : "delete"](name);
      if (t > fromMs && t < toMs) judge(t);
    },
    end: () => void (hasBegun || judge(fromMs)),
  };
}

function heap(outcome: Outcome, fail: Fail): Check {
  const middleMs = (outcome.fromMs + outcome.toMs) / 2;
  const peaks = new Map<string, { early: number; late: number }>();
  return {
    heap(event) {
      const { device, bytes, t } = event;
      if (!covers(outcome, event)) return;
      const peak = peaks.get(device) ?? { early: bytes, late: 0 };
      peaks.set(device, peak);
      const half = t < middleMs ? "early" : "late";
      peak[half] = Math.max(peak[half], bytes);
      if (bytes > Number(outcome.options.max)) fail(`${device} used ${bytes} bytes`);
      if (peak.late > peak.early + HEAP_NOISE_BYTES) fail(`${device} grew by ${peak.late - peak.early} bytes`);
    },
    end() {
      if (peaks.size === 0) fail("no heap was measured: that takes the vm engine, and 10 s", outcome.fromMs);
      return `live heap ${Math.max(...[...peaks.values()].flatMap(({ early, late }) => [early, late]))} bytes`;
    },
  };
}

function count(outcome: Outcome, fail: Fail): Check {
  const { min = "0", max = "Infinity", ...fields } = outcome.options;
  const wanted = Object.entries(fields);
  let found = 0;
  return {
    any(event) {
      if (!covers(outcome, event) || (outcome.devices.length > 0 && !outcome.devices.includes(event.device ?? "")))
        return;
      if (!wanted.every(([key, value]) => String(event[key as keyof TraceEvent]) === value)) return;
      if (++found > Number(max))
        fail(`there ${max === "1" ? "is" : "are"} more than ${counted(Number(max), "such event")}`);
    },
    end() {
      if (found < Number(min))
        fail(`there ${found === 1 ? "is" : "are"} ${counted(found, "such event")}`, outcome.fromMs);
      return counted(found, "such event");
    },
  };
}

/** The check of each outcome that a scenario can state. */
export const OUTCOMES: Record<Outcome["check"], (outcome: Outcome, fail: Fail, scenario: Scenario) => Check> = {
  steady,
  kept,
  out,
  traffic,
  reading,
  holds,
  pumps,
  on: switched,
  off: switched,
  heap,
  count,
};
