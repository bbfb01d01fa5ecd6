import { formatDuration } from "../../base/duration.js";
import type { Word } from "../feed.js";
import type { Picture } from "../model/picture.js";
import type { Session } from "../model/session.js";
import { reachOf } from "../model/standing.js";
import { formatShare, formatTime, listNames } from "../model/words.js";
import { editor } from "./connection.js";
import { byId, drawPairs, offer, setText } from "./dom.js";
import type { Scene } from "./scene.js";

const MODES = { simulation: "Live simulation", gateway: "Live", trace: "Replay" };

export function drawHeader(session: Session, scene: Scene): void {
  const { source, loss } = session;
  document.title = source ? `${source.title} · Systole` : "Systole";
  document.body.classList.toggle("stale", Boolean(loss && source));
  setText(byId("title"), source?.title ?? "Systole");
  setText(byId("mode"), modeOf(session));

  const notice = noticeOf(session);
  Object.assign(byId("notice"), { hidden: !notice, className: notice?.tone ?? "" });
  byId("token-form").hidden = loss?.next !== "ask-token" || Boolean(editor);
  setText(byId("notice-text"), notice?.text ?? "");

  const names = scene.picture.subscriptions.map(({ name }) => name);
  byId("subscription").hidden = names.length < 2;
  offer("subscription", names);
  drawPairs(byId("summary"), summaryOf(scene));
}

function modeOf({ source, loss, start, picture }: Session): string {
  if (start) return start.hasFailed ? "Failed" : "Building";
  if (picture.ending) return "Finished";
  return !source ? "Connecting" : loss ? "Stale" : MODES[source.kind];
}

function noticeOf({ source, loss, note, start, picture }: Session): Word | undefined {
  const warning = (text: string): Word => ({ tone: "warning", text });
  if (start) return { tone: start.hasFailed ? "bad" : "plain", text: start.text };
  if (!loss) return picture.ending ?? (note ? warning(note) : undefined);
  const next = loss.next === "retry" ? " Trying again…" : "";
  if (!source) return warning(`Not connected. ${loss.reason}${next}`);
  const what = source.kind === "trace" ? "trace's server" : source.kind;
  const since = formatTime(picture.nowMs);
  return warning(`The ${what} has gone away. ${loss.reason} What you see is stale, from ${since}.${next}`);
}

function summaryOf(scene: Scene): [string, string][] {
  const { reigns, sides, columns, expected, slowed, picture, nowMs } = scene;
  if (columns.length === 0) return [];
  const facts: [string, string][] = [
    [reigns.length > 1 ? "possessors" : "possessor", listNames(reigns.map((round) => round.possessor)) || "none"],
    ["devices", String(expected.length)],
  ];
  const reached = reachOf(scene, nowMs);
  if (sides.length > 1) facts.push(["split into", `${sides.length} sides`]);
  else if (reached) facts.push(["last pulse reached", `${reached.length} of ${expected.length}`]);
  if (reigns.length > 0) facts.push(["every", formatDuration(reigns[0].waitMs) + (slowed ? ", slowed" : "")]);
  if (picture.loss || picture.ownLosses.length > 0) facts.push(["loss", lossOf(picture)]);
  if (reigns[0]?.state) facts.push(["state", reigns[0].state]);
  return facts;
}

export function lossOf({ loss, ownLosses }: Picture): string {
  const own = ownLosses.map((one) => `${formatShare(one.loss)} at ${one.name}`);
  return [...(loss === null ? [] : [formatShare(loss)]), ...own].join(", ");
}
