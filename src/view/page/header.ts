import { formatDuration } from "../../base/duration.js";
import { isOver, reachedBy } from "../model/columns.js";
import type { Session } from "../model/session.js";
import { formatTime, listNames } from "../model/words.js";
import { editor } from "./connection.js";
import { byId, fill, html, setText } from "./dom.js";
import type { Scene } from "./scene.js";

const MODES = { simulation: "Live simulation", gateway: "Live", trace: "Replay" };

export function drawHeader(session: Session, scene: Scene): void {
  const { source, loss } = session;
  document.title = source ? `${source.title} · Systole` : "Systole";
  document.body.classList.toggle("stale", Boolean(loss && source));
  setText(byId("title"), source?.title ?? "Systole");
  setText(byId("mode"), !source ? "Connecting" : loss ? "Stale" : MODES[source.kind]);

  const notice = noticeOf(session);
  byId("notice").hidden = notice === "";
  byId("token-form").hidden = loss?.next !== "ask-token" || Boolean(editor);
  setText(byId("notice-text"), notice);

  const names = scene.picture.subscriptions.map(({ name }) => name);
  const menu = byId<HTMLSelectElement>("subscription");
  menu.hidden = names.length < 2;
  fill(menu, names, () => names.map((name) => new Option(name, name, false, name === menu.value)));
  fill(byId("summary"), summaryOf(scene), (facts) =>
    facts.flatMap(([name, value]) => [html("dt", {}, name), html("dd", { "data-fact": name }, value)]),
  );
}

function noticeOf({ source, loss, note, picture }: Session): string {
  if (!loss) return note ?? "";
  const next = loss.next === "retry" ? " Trying again…" : "";
  if (!source) return `Not connected. ${loss.reason}${next}`;
  const what = source.kind === "trace" ? "trace's server" : source.kind;
  return `The ${what} has gone away. ${loss.reason} What you see is stale, from ${formatTime(picture.nowMs)}.${next}`;
}

function summaryOf({ reigns, columns, rosterSize, nowMs }: Scene): [string, string][] {
  if (columns.length === 0) return [];
  const facts: [string, string][] = [
    [reigns.length > 1 ? "possessors" : "possessor", listNames(reigns.map((round) => round.possessor)) || "none"],
    ["members", String(rosterSize)],
  ];
  const last = columns.findLast(({ lead }) => isOver(lead, nowMs))?.lead;
  if (last) facts.push(["last pulse reached", `${reachedBy(last).length} of ${last.members.length}`]);
  if (reigns.length > 0) facts.push(["every", formatDuration(reigns[0].waitMs)]);
  if (reigns[0]?.state) facts.push(["state", reigns[0].state]);
  return facts;
}
