import { findName, fold } from "../../src/base/spelling.js";
import { formatDuration, parseDuration } from "../../src/base/duration.js";
import { quote } from "../../src/base/words.js";
import { MEMBERS_MAX } from "../../src/protocol/base/limits.js";
import type { TraceEvent } from "../../src/trace/events.js";
import { lookUp, type Refuse } from "./names.js";
import { type Outcome, OUTCOME_CHECKS, type ScenarioDevice, sensorNames, subscriptionNames } from "./scenario.js";
import type { OutcomeEntry } from "./schema.js";

// prettier-ignore
const EVENT_KINDS: TraceEvent["event"][] = [
  "boot", "down", "action", "datagram", "pulse", "receipt", "view", "verdict", "message", "sent",
  "floor", "floor-message", "output", "pin", "drop", "flash", "heap", "load", "panic", "log",
];
const EVENT_FIELDS = [
  ..."event device subscription verb erase to bytes round possessor members wait state via heard".split(" "),
  ..."assertion subject outcome reason level from type body by name held fence until on text direction skipped pin place share".split(
    " ",
  ),
];

const GRAMMAR: Record<Outcome["check"], { needsDevices?: true; needs?: string[]; allows?: string[] }> = {
  steady: { needsDevices: true, allows: ["receipts", "subscription"] },
  kept: { needsDevices: true, allows: ["subscription"] },
  out: { needsDevices: true, allows: ["subscription"] },
  traffic: { needs: ["max"] },
  reading: { needsDevices: true, needs: ["of", "is"], allows: ["within", "subscription"] },
  holds: { needsDevices: true, allows: ["name"] },
  pumps: { allows: ["name", "max"] },
  on: { needsDevices: true, allows: ["name"] },
  off: { needsDevices: true, allows: ["name"] },
  heap: { needs: ["max"] },
  count: { allows: ["min", "max", ...EVENT_FIELDS] },
};

/** The outcomes that a scenario states in `#>` comments. */
export function commentedOutcomes(text: string): { line: number; text: string }[] {
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    const match = /^\s*#>(.*)$/.exec(line);
    return match ? [{ line: index + 1, text: match[1].trim() }] : [];
  });
}

/** Reads `CHECK FROM..TO [DEVICES] [key=value]...`, or the same as a map. `refuse` throws. */
export function resolveOutcome(
  stated: string | OutcomeEntry,
  devices: ScenarioDevice[],
  refuse: (message: string) => never,
): Outcome {
  const written = typeof stated === "string" ? readLine(stated, refuse) : readMap(stated);
  const { check } = written;
  const { needsDevices, needs = [], allows = [] } = GRAMMAR[check];
  if (written.fromMs >= written.toMs) refuse("this outcome ends before it starts. Put the earlier time first.");
  const names = devices.map(({ name }) => name);
  const chosen = [...new Set(written.devices.flatMap((part) => expand(part, names, refuse)))];
  if (needsDevices && chosen.length === 0) refuse(`"${check}" needs devices, such as d1..d4,d7 or all. Add them.`);
  if (check === "holds" && chosen.length > 1) refuse('"holds" takes one device.');
  const options: Record<string, string> = {};
  for (const [word, value] of Object.entries(written.options)) {
    const key = lookUp(word, [...needs, ...allows], `an option of "${check}"`, refuse);
    options[key] = optionValue(key, value, devices, refuse);
  }
  if (check === "on" || check === "off")
    checkOutputs(
      devices.filter(({ name }) => chosen.includes(name)),
      options,
      refuse,
    );
  for (const key of needs) if (!(key in options)) refuse(`"${check}" needs "${key}". Add it.`);
  return { ...written, devices: chosen, options };
}

/** An output that is not there would be off for ever. */
function checkOutputs(devices: ScenarioDevice[], options: Outcome["options"], refuse: Refuse): void {
  const names = [...new Set(devices.flatMap(({ outputs }) => outputs.map(({ name }) => name)))];
  if (options.name !== undefined) options.name = lookUp(options.name, names, "an output of those devices", refuse);
  else if (names.length === 0) refuse("those devices have no output.");
}

function readLine(line: string, refuse: (message: string) => never): Outcome {
  const text = line.trim();
  const [name = "", span = "", ...words] = wordsOf(text, refuse);
  const check = lookUp(name, [...OUTCOME_CHECKS], "a check", refuse) as Outcome["check"];
  const [fromMs, toMs, extra] = span.split("..").map(parseDuration);
  if (fromMs === undefined || toMs === undefined || extra !== undefined)
    refuse(`${quote(span)} is not a stretch of time. Write one such as 20s..2m.`);
  const pairs = words.filter((word) => word.includes("=")).map((word) => word.split(/=(.*)/s, 2));
  const devices = words.filter((word) => !word.includes("=")).flatMap((word) => word.split(",").filter(Boolean));
  return { check, fromMs, toMs, devices, options: Object.fromEntries(pairs), text };
}

/** A space ends a word, except before a time's unit or in a value such as `text="door shut"`, which loses its quotes. */
function wordsOf(text: string, refuse: Refuse): string[] {
  const words = text.match(/(?<!\S)[^\s=]+="[^"]*"(?!\S)|(?:\S|(?<=\d)\s+(?=(?:ms|s|m|h|d)(?:\.\.|\s|$)))+/gi) ?? [];
  return words.map((word) => {
    const [, key, value] = /^([^=]+)="([^"]*)"$/.exec(word) ?? [];
    if (key !== undefined) return `${key}=${value}`;
    if (/^[^=]+="/.test(word))
      refuse(`${quote(word)} opens a quote that does not end the value. Write key="two words".`);
    return word.replace(/\s+/g, "");
  });
}

function readMap({ check, from = 0, to = Infinity, devices = [], ...options }: OutcomeEntry): Outcome {
  const span = `${formatDuration(from)}..${to === Infinity ? "" : formatDuration(to)}`;
  const pairs = Object.entries(options).map(([key, value]) =>
    /\s/.test(value) ? `${key}="${value}"` : `${key}=${value}`,
  );
  const text = [check, span, devices.join(","), ...pairs].filter(Boolean).join(" ");
  return { check, fromMs: from, toMs: to, devices, options, text };
}

/** One name, `all`, or a range such as `d1..d4` or `bed-1..bed-6`. */
function expand(part: string, names: string[], refuse: Refuse): string[] {
  if (fold(part) === "all") return names;
  const range = findName(part, names) ? undefined : rangeOf(part);
  if (!range) return [lookUp(part, names, "a device", refuse)];
  const [first, last] = [Number(range[2]), Number(range[3])];
  if (last < first || last - first >= MEMBERS_MAX)
    refuse(`${quote(part)} is not a range of 1 to ${MEMBERS_MAX} devices.`);
  const nameOf = (i: number): string => range[1] + String(first + i).padStart(range[2].length, "0");
  return Array.from({ length: last - first + 1 }, (_, i) => lookUp(nameOf(i), names, "a device", refuse));
}

/** A misspelt value would match nothing, and so let `max=0` or `is=null` pass. */
function optionValue(key: string, value: string, devices: ScenarioDevice[], refuse: Refuse): string {
  if (key === "event") return lookUp(value, EVENT_KINDS, "an event", refuse);
  if (key === "subscription") return lookUp(value, subscriptionNames(devices), "a subscription", refuse);
  if (key === "of") {
    const readings = devices.flatMap((device) => sensorNames(device).map((name) => `${device.name}.${name}`));
    return lookUp(value, readings, "a DEVICE.SENSOR", refuse);
  }
  if (key === "is" && fold(value) === "null") return "null";
  if (["is", "min", "max", "receipts", "within"].includes(key) && (value === "" || Number.isNaN(Number(value))))
    refuse(`"${key}" must be a number, not ${quote(value)}.`);
  return value;
}

/** `d1..d5` as its whole text, stem, first and last number. */
function rangeOf(text: string): string[] | undefined {
  const ends = text.split("..").map((end) => end.split(/(?<!\d)(\d+)$/));
  if (ends.length !== 2 || ends.some((end) => end.length < 2)) return undefined;
  const [[stem, first], [lastStem, last]] = ends;
  return stem.toLowerCase() === lastStem.toLowerCase() ? [text, stem, first, last] : undefined;
}
