import type { Tone } from "../feed.js";
import { sentenceOf } from "../model/log.js";
import type { ConsoleLine, Hold, LogEntry } from "../model/picture.js";
import { formatTime } from "../model/words.js";
import { byId, drawPairs, fill, html } from "./dom.js";
import type { Scene } from "./scene.js";

const SIGNS = { plain: "·", good: "✓", warning: "!", bad: "✕" };
const TONES = { warning: "warning", error: "bad" } as const;

export function signOf(tone: Tone): HTMLElement {
  return html("span", { class: "sign", "aria-hidden": "true" }, SIGNS[tone]);
}

export function drawGroups({ floors, groups }: Scene): void {
  const holding = ({ holder, fence }: Hold): string => (fence === null ? holder : `${holder} (fence ${fence})`);
  drawPairs(byId("groups"), [
    ...floors.map(({ name, holds }): [string, string] => [
      `⚑ ${name}`,
      holds.length > 0 ? `held by ${holds.map(holding).join(", ")}` : "free",
    ]),
    ...groups.map(({ type, devices }): [string, string] => [type, devices.join(", ")]),
  ]);
}

/** Newest first, so that news needs no scrolling. */
export function drawLog(log: LogEntry[]): void {
  fill(byId("log"), log, () => log.toReversed().map((entry) => lineOf(entry.atMs, entry.tone, sentenceOf(entry))));
}

export function drawConsole(lines: ConsoleLine[]): void {
  fill(byId("console"), lines, () =>
    lines.toReversed().map(({ atMs, level, text }) => lineOf(atMs, level ? TONES[level] : "plain", text)),
  );
}

function lineOf(atMs: number, tone: Tone, text: string): HTMLElement {
  return html("li", { class: tone }, html("time", {}, formatTime(atMs, 1)), signOf(tone), html("span", {}, text));
}
