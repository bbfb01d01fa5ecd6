import type { Moment } from "../model/moments.js";
import type { Replay } from "../model/replay.js";
import type { Session } from "../model/session.js";
import { formatTime } from "../model/words.js";
import { byId, fill, html, setAttributes, setText } from "./dom.js";

/** A hidden tab gets no frames, and should come back where it was. */
const FRAME_MS_MAX = 1000;

/** Play, pause, step and scrub. */
export class ReplayBar {
  private readonly scrub = byId<HTMLInputElement>("scrub");
  private readonly menu = byId<HTMLSelectElement>("moments");
  private isPlaying = false;
  private lastClockMs = 0;

  constructor(
    private readonly session: Session,
    private readonly redraw: () => void,
  ) {
    byId("play").addEventListener("click", () => this.toggle());
    byId("back").addEventListener("click", () => this.pauseAnd((replay) => replay.step(-1)));
    byId("forward").addEventListener("click", () => this.pauseAnd((replay) => replay.step(1)));
    byId("violation").addEventListener("click", () =>
      this.pauseAnd((replay) => replay.seek(nextBreak(replay)?.atMs ?? 0)),
    );
    this.menu.addEventListener("change", () => {
      const moment = session.replay?.moments[this.menu.selectedIndex - 1];
      if (moment) this.pauseAnd((replay) => replay.seek(moment.atMs));
    });
    this.scrub.addEventListener("input", () => this.pauseAnd((replay) => replay.seek(this.scrub.valueAsNumber)));
    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLSelectElement) return;
      if (event.key === "k") this.toggle();
      if (event.key === "," || event.key === ".") this.pauseAnd((replay) => replay.step(event.key === "," ? -1 : 1));
    });
  }

  /** Waits at the moment that was asked for, or at a broken guarantee. Otherwise it plays from the start. */
  start(): void {
    const { replay, openAtMs } = this.session;
    const atMs = openAtMs ?? replay?.moments.find(({ isBroken }) => isBroken)?.atMs;
    if (replay) this.drawMoments(replay);
    this.isPlaying = atMs === undefined;
    if (atMs !== undefined) replay?.seek(atMs);
  }

  /** True if the replay moved. */
  advance(clockMs: number): boolean {
    const { replay } = this.session;
    const elapsedMs = Math.min(clockMs - this.lastClockMs, FRAME_MS_MAX);
    this.lastClockMs = clockMs;
    if (!replay || !this.isPlaying) return false;
    replay.seek(replay.picture.nowMs + elapsedMs * Number(byId<HTMLSelectElement>("speed").value));
    this.isPlaying = replay.picture.nowMs < replay.endMs;
    return true;
  }

  draw(): void {
    const { replay } = this.session;
    byId("replay").hidden = !replay;
    if (!replay) return;
    const now = formatTime(replay.picture.nowMs, 3);
    setAttributes(this.scrub, { min: replay.startMs, max: replay.endMs, "aria-valuetext": now });
    this.scrub.valueAsNumber = replay.picture.nowMs;
    setText(byId("position"), `${now} / ${formatTime(replay.endMs, 3)}`);
    setText(byId("play"), this.isPlaying ? "Pause" : "Play");
    const { nowMs } = replay.picture;
    if (replay.moments[this.menu.selectedIndex - 1]?.atMs !== nowMs) this.menu.selectedIndex = 0;
    const here = replay.moments.filter(({ isBroken, atMs }) => isBroken && atMs === nowMs);
    const named = here.length > 0 ? here : [nextBreak(replay) ?? []].flat();
    byId("broken").hidden = named.length === 0;
    setText(byId("broken-text"), named.map(labelOf).join(" "));
  }

  private drawMoments({ moments, startMs, endMs }: Replay): void {
    this.menu.hidden = moments.length === 0;
    fill(this.menu, moments, () => ["Go to an event…", ...moments.map(labelOf)].map((label) => new Option(label)));
    fill(byId("marks"), moments, () =>
      moments.map((moment) => {
        const mark = html("span", { class: moment.isBroken ? "bad" : "", title: labelOf(moment) });
        mark.style.left = `${(100 * (moment.atMs - startMs)) / Math.max(1, endMs - startMs)}%`;
        return mark;
      }),
    );
  }

  private toggle(): void {
    const { replay } = this.session;
    if (!replay) return;
    this.isPlaying = !this.isPlaying;
    if (this.isPlaying && replay.picture.nowMs >= replay.endMs) replay.seek(replay.startMs);
    this.redraw();
  }

  private pauseAnd(move: (replay: Replay) => void): void {
    if (!this.session.replay) return;
    this.isPlaying = false;
    move(this.session.replay);
    this.redraw();
  }
}

/** After the last one comes the first again. */
function nextBreak({ moments, picture }: Replay): Moment | undefined {
  const breaks = moments.filter(({ isBroken }) => isBroken);
  return breaks.find(({ atMs }) => atMs > picture.nowMs) ?? breaks[0];
}

function labelOf({ atMs, isBroken, text }: Moment): string {
  return `${isBroken ? "Broken at " : ""}${formatTime(atMs, 1)}: ${text}.`;
}
