import { formatDuration } from "../../base/duration.js";
import { strainText } from "../../trace/strain-words.js";
import type { Word } from "../feed.js";
import type { Fault, Picture } from "./picture.js";
import type { Standing } from "./standing.js";
import { listNames } from "./words.js";

/** At power-on each device is a side of its own. */
const SIDES_SHOWN_MAX = 6;

/** Something that is wrong now. `device` is where to look. */
export interface Concern extends Word {
  kind: "split" | "side" | "slow" | "device" | "fault" | "warning";
  device?: string;
}

export function concernsOf(picture: Picture, standing: Standing): Concern[] {
  const { members, slowed } = standing;
  return [
    ...splitOf(standing),
    ...(slowed ? [{ kind: "slow", tone: "warning", device: slowed.device, text: slowText(slowed) } as const] : []),
    ...members.flatMap(({ name, problem }): Concern[] =>
      problem ? [{ kind: "device", tone: "warning", device: name, text: problem }] : [],
    ),
    ...members.flatMap(({ name, faults }) =>
      faults.map((fault): Concern => ({ kind: "fault", tone: "bad", device: name, text: faultText(name, fault) })),
    ),
    ...picture.warnings.map((text): Concern => ({ kind: "warning", tone: "warning", text })),
  ];
}

export function slowText(slowed: NonNullable<Standing["slowed"]>): string {
  return `The fleet runs slower than its interval, at a pulse every ${formatDuration(slowed.waitMs)}: ${strainText(slowed)}`;
}

export function faultText(device: string, { kind, text }: Fault): string {
  return `${device} ${kind === "panic" ? "panicked" : "had an error"}: ${text}`;
}

function splitOf({ sides, expected }: Standing): Concern[] {
  if (sides.length < 2) return [];
  const told = sides.slice(0, SIDES_SHOWN_MAX).map(({ possessor, devices }): Concern => {
    const lacking = listNames(expected.filter((name) => !devices.includes(name)));
    const text = `${possessor} is the possessor of ${devices.join(", ")}. That side is missing ${lacking}.`;
    return { kind: "side", tone: "warning", device: possessor, text };
  });
  return [{ kind: "split", tone: "bad", text: `The fleet is split into ${sides.length} sides.` }, ...told];
}
