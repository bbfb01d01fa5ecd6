import { counted, printable } from "../../src/base/words.js";
import { longestIntervalMs, runsProject } from "../scenario/scenario.js";
import type { Result } from "../simulation.js";
import { moment, nameList } from "./words.js";

const LABEL_WIDTH = 12;
const CHIP_TIME = 'chip time: the same run passes if the boards compute in no time ("cpu: 0"), which real ones do not';

/** What happened in a run, in a screenful. */
export function summaryOf(result: Result, isChipTimeTheCause = false): string {
  const { scenario, engine, endMs, wallMs } = result;
  const speed = Math.round(endMs / wallMs);
  const pace = speed > 1 ? ` (${speed.toLocaleString("en-US")} times real time)` : "";
  const heading =
    `${scenario.title}: ${counted(scenario.devices.length, "device")} on the ${engine} engine, seed ${scenario.seed}. ` +
    `${moment(endMs)} simulated in ${(wallMs / 1000).toFixed(1)} s${pace}.`;
  const rows = Object.entries({
    ...stateRows(result),
    ...activityRows(result),
    ...paceRows(result),
    ...consoleRows(result),
    ...judgementRows(result),
    Cause: isChipTimeTheCause ? [CHIP_TIME] : [],
  });
  const lines = rows.flatMap(([label, texts]) =>
    texts.map((text, i) => `  ${(i ? "" : label).padEnd(LABEL_WIDTH)}${text}`),
  );
  return [heading, "", ...lines].map(printable).join("\n");
}

export function violationLines({ violations }: Pick<Result, "violations">): string[] {
  return violations.map(({ check, atMs, text }) => printable(`Broken at ${moment(atMs)}: ${check}: ${text}.`));
}

function stateRows({ tally, endMs, scenario }: Result): Record<string, string[]> {
  const reigns = tally.reigns(endMs);
  const names = scenario.devices.map(({ name }) => name);
  const off = names.filter((name) => !tally.running.has(name));
  const absent = names.filter((name) => tally.running.has(name) && !reigns.some((one) => one.members.includes(name)));
  return {
    "At the end": [
      ...reigns.map(({ subscription, possessor, members }) => {
        const roster = `${possessor} is the possessor of ${counted(members.length, "member")}: ${nameList(members)}`;
        return subscription ? `${subscription}: ${roster}` : roster;
      }),
      ...(absent.length > 0 ? [`in no roster: ${nameList(absent)}`] : []),
      ...(off.length > 0 ? [`off: ${nameList(off)}`] : []),
      ...tally
        .holders(endMs)
        .map(({ name, device, fence }) => `${device} holds the floor "${name}", with fence ${fence}`),
    ],
  };
}

function activityRows({ tally, scenario }: Result): Record<string, string[]> {
  const { receipt = 0, view = 0, datagram = 0, message = 0, sent = 0, flash = 0 } = tally.counts;
  const { rounds, memberRounds, timeouts, grants, outputRuns, heapBytesMax } = tally;
  const only = (count: number, text: string): string[] => (count > 0 ? [text] : []);
  const share =
    view > 0 ? `; ${(Math.floor((1000 * receipt) / view) / 10).toFixed(1)}% of device-rounds had a receipt` : "";
  const each =
    memberRounds > 0 ? `; ${(datagram / memberRounds).toFixed(2)} per member per pulse, start-up included` : "";
  const drops = [...tally.drops].sort((a, b) => b[1] - a[1]).map(([reason, count]) => `${count} ${reason}`);
  const isProject = runsProject(scenario);
  const ends = `${sent - timeouts} acknowledged and ${timeouts} timed out`;
  const sends = isProject && sent === 0 ? "" : `; of reliable sends, ${ends}`;
  const outputs = scenario.devices.flatMap(({ project, outputs }) => (project ? outputs : []));
  return {
    Pulses: [counted(rounds, "round") + share],
    Traffic: [`${counted(datagram, "datagram")}, ${counted(tally.datagramBytes, "byte")}${each}`],
    Messages: only(message + sent, `${message} delivered${sends}`),
    Floor: only(grants, counted(grants, "grant")),
    Outputs: only(outputRuns + outputs.length, counted(outputRuns, "run")),
    Drops: only(drops.length, drops.join(", ")),
    Flash: only(flash, counted(flash, "write")),
    Heap: only(heapBytesMax, `at most ${counted(heapBytesMax, "live byte")}`),
  };
}

function paceRows({ tally, scenario }: Result): Record<string, string[]> {
  const pace = tally.paceMeter.pace();
  if (!pace) return { Load: scenario.cpu > 0 ? ["not known: that takes 10 s, and a possessor"] : [] };
  const { busiest, share, peakShare, waitMs, roundMs, shortestIntervalMs } = pace;
  const percent = (part: number): string => `${Math.round(100 * part)}%`;
  const slowed = scenario.cpu === 1 ? "" : `, at cpu ${scenario.cpu}`;
  const intervalMs = longestIntervalMs(scenario.devices);
  return {
    Load: [`${busiest} is the busiest board: ${percent(share)}, and ${percent(peakShare)} in its worst 10 s${slowed}`],
    Interval: [
      ...(waitMs > intervalMs
        ? [`the fleet ran at ${moment(waitMs)}, slower than its interval of ${moment(intervalMs)}`]
        : []),
      roundMs === undefined || shortestIntervalMs === undefined
        ? "the shortest is not known: no round ended in a receipt for all"
        : `the shortest interval that this fleet can keep is about ${moment(shortestIntervalMs)}; ` +
          `a round takes ${moment(Math.ceil(roundMs))}`,
    ],
  };
}

function consoleRows({ tally: { printed, warnings, errors } }: Result): Record<string, string[]> {
  const errorLines = errors.lines();
  const note = "A board does not log an error that repeats its last one, so each may have happened more often.";
  return {
    Printed:
      printed > 0 ? [`${counted(printed, "line")}; --live shows them, and --trace has them as "log" events`] : [],
    Warnings: warnings.lines(),
    Errors: errorLines.length > 0 ? [...errorLines, note] : [],
  };
}

function judgementRows({ tally, scenario, endMs, violations, outcomes }: Result): Record<string, string[]> {
  const broken = violations.filter(({ check }) => !outcomes.some(({ text }) => text === check));
  const late = scenario.events.filter(({ atMs }) => atMs > endMs).length;
  return {
    Skipped: [
      ...tally.skipped.map(({ verb, t, skipped }) => `${verb} at ${moment(t)}: ${skipped}`),
      ...(late > 0 ? [`${counted(late, "event")} after the end`] : []),
    ],
    Guarantees: broken.length > 0 ? broken.map(({ check }) => `BROKEN  ${check}`) : ["all held"],
    Outcomes: outcomes.map(({ text, status, figure }) => {
      return `${status === "broken" ? "BROKEN" : status.padEnd(6)}  ${text}${figure ? ` (${figure})` : ""}`;
    }),
  };
}
