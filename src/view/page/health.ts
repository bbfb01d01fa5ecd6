import { counted } from "../../base/words.js";
import type { Tone, UpdateProgress } from "../feed.js";
import { type Concern, concernsOf } from "../model/concerns.js";
import type { Session } from "../model/session.js";
import { byId, fill, html, setAttributes, setText } from "./dom.js";
import { signOf } from "./lists.js";
import type { Scene } from "./scene.js";

const STEPS = new Map<string, [Tone, string]>([
  ["current", ["good", "up to date"]],
  ["queued", ["plain", "in the queue"]],
  ["waiting", ["plain", "waiting"]],
  ["writing", ["plain", "writing"]],
  ["trial", ["plain", "on trial"]],
  ["updated", ["good", "updated"]],
  ["undoing", ["warning", "undoing, because of:"]],
  ["undone", ["warning", "undone, because of:"]],
  ["failed", ["bad", "failed:"]],
  ["off", ["warning", "off"]],
  ["cable", ["warning", "needs the cable"]],
  ["skipped", ["warning", "not updated:"]],
]);
const MOVING = ["writing", "trial", "undoing"];

/** What is wrong now, in plain words, or that nothing is. */
export function drawHealth({ source }: Session, scene: Scene, onPick: (device: string) => void): void {
  byId("health-card").hidden = !source;
  const found = concernsOf(scene.picture, scene);
  const concerns = found.some(({ kind }) => kind === "device" || kind === "split") ? found : [calmOf(scene), ...found];
  const list = byId("health");
  // A reason counts the seconds. Its row stays, and with it the focus.
  fill(
    list,
    concerns.map(({ kind, device, tone }) => [kind, device, tone]),
    () => concerns.map((concern) => rowOf(concern, onPick)),
  );
  concerns.forEach(({ text }, index) => setText(list.children[index].children[1], text));
  drawUpdate(scene.picture.update);
}

function calmOf({ reigns, columns, expected }: Scene): Concern {
  const kind = "warning";
  if (columns.length === 0) return { kind, tone: "plain", text: "There has been no pulse yet." };
  if (reigns.length === 0) return { kind, tone: "warning", text: "No possessor is sending the pulse now." };
  return {
    kind,
    tone: "good",
    text: `Nothing is missing: ${counted(expected.length, "device")}, under one possessor.`,
  };
}

function rowOf({ kind, tone, device }: Concern, onPick: (device: string) => void): HTMLElement {
  const row = html("li", { class: tone, "data-concern": kind }, signOf(tone), html("span"));
  if (device === undefined) return row;
  const button = row.appendChild(html("button", { type: "button", "aria-label": `Show ${device}` }, "Show"));
  button.addEventListener("click", () => onPick(device));
  return row;
}

function drawUpdate(update: UpdateProgress | null): void {
  byId("update").hidden = !update;
  if (!update) return;
  const updated = update.steps.filter(({ state }) => state === "updated").length;
  const heading = update.isUnderWay ? "An update is under way" : "The last update has ended";
  setText(byId("update-heading"), `${heading}: ${counted(updated, "board")} updated`);
  setText(byId("update-notes"), update.notes.join(" "));
  fill(byId("update-steps"), update.steps, (steps) =>
    steps.map(({ device, state, detail, percent }) => {
      const [tone, words] = STEPS.get(state) ?? ["plain", state];
      const row = html("li", { class: tone }, html("b", {}, device), ` ${words} ${detail}`.trimEnd());
      if (MOVING.includes(state))
        row.append(setAttributes(html("progress"), { max: 100, value: percent, "aria-label": `${device}, ${words}` }));
      return row;
    }),
  );
}
