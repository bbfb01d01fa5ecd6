import type { Facts, LiveEvent, UpdateProgress } from "../../view/feed.js";
import type { LiveView } from "../../view/serve.js";
import type { Census } from "../census/census.js";
import { itemsOf } from "../census/snapshot.js";
import type { Desk } from "../desk/desk.js";
import type { DeviceStatus } from "../desk/status.js";
import { isFault } from "../updates/console-lines.js";
import { isUnderWay, type Update } from "../updates/progress.js";

/** A device goes missing by the clock alone, so an open page's facts are looked over this often. */
const GLANCE_MS = 500;
/** A board sends no word of an error. So while a page is open, one board is asked each interval, but no more often. */
const ASK_MS_MIN = 1000;

/** Tells the page what `systole status` would, whenever that changes, and fetches boards' consoles for it. */
export class PageFacts {
  private readonly told = new Map<string, string>();
  private readonly consoles = new Map<string, { after: number; error: string | null; reading?: Promise<void> }>();
  private readonly timer = setInterval(() => this.view.isWatched() && this.glance(), GLANCE_MS).unref();
  private readonly onProgress = (update: Update): void => this.tellUpdate(update);
  private names: string[] = [];
  private missing: string[] = [];
  private askedAtMs = -Infinity;
  private turn = 0;

  constructor(
    private readonly census: Census,
    private readonly desk: Desk,
    private readonly view: Pick<LiveView, "tell" | "isWatched">,
    private readonly nowMs: () => number,
  ) {
    desk.updates.on("progress", this.onProgress);
    // The round that brings a board back must not be shown beside the word that it is missing.
    census.on("change", () => view.isWatched() && this.missing.some((name) => census.isPresent(name)) && this.glance());
  }

  /** Asks one device afresh. */
  async look(name: string): Promise<void> {
    if (!this.names.includes(name)) return;
    await Promise.all([this.census.isPresent(name) && this.census.askStatus(name), this.readConsole(name)]);
  }

  close(): void {
    clearInterval(this.timer);
    this.desk.updates.off("progress", this.onProgress);
  }

  glance(): void {
    const { devices, warnings } = this.desk.glance();
    const t = this.nowMs();
    for (const device of this.names.filter((name) => !devices.some((one) => one.name === name))) {
      this.told.delete(`facts ${device}`);
      this.consoles.delete(device);
      this.view.tell({ t, device, event: "facts", facts: null });
    }
    this.names = devices.map(({ name }) => name);
    this.missing = devices.filter(({ present }) => !present).map(({ name }) => name);
    for (const status of devices)
      this.tellIfNew(`facts ${status.name}`, { t, device: status.name, event: "facts", facts: this.factsOf(status) });
    this.tellIfNew("warnings", { t, event: "warnings", warnings });
    const update = this.desk.updates.current();
    if (update && (isUnderWay(update) || this.told.has("update"))) this.tellUpdate(update);
    this.lookForErrors(devices.filter(({ role, present }) => role === "board" && present));
  }

  private lookForErrors(boards: DeviceStatus[]): void {
    for (const { name, health } of boards) {
      const [known, error] = [this.consoleOf(name), health?.lastError ?? null];
      if (error !== null && error !== known.error) void this.readConsole(name);
      known.error = error;
    }
    const waitMs = Math.max(ASK_MS_MIN, ...this.census.host.subscriptions.map((one) => one.waitMs()));
    if (boards.length === 0 || this.census.nowMs() < this.askedAtMs + waitMs) return;
    this.askedAtMs = this.census.nowMs();
    void this.census.askStatus(boards[this.turn++ % boards.length].name);
  }

  private consoleOf(name: string): { after: number; error: string | null; reading?: Promise<void> } {
    const known = this.consoles.get(name) ?? { after: 0, error: null };
    this.consoles.set(name, known);
    return known;
  }

  private async readConsole(device: string): Promise<void> {
    if (!this.census.fleet.devices.some(({ name }) => name === device)) return;
    const known = this.consoleOf(device);
    const read = async (): Promise<void> => {
      const { lines, last } = await this.desk.updates.readLog(device, known.after);
      known.after = last;
      for (const { t: atMs, text, level } of lines) {
        const line = { atMs, text, level: level === "log" ? undefined : level, isStack: isFault(`! ${text}`) };
        this.view.tell({ t: this.nowMs(), device, event: "console", ...line });
      }
    };
    await (known.reading ??= read().finally(() => (known.reading = undefined)));
  }

  private tellUpdate(update: Update): void {
    const steps = update.steps.map(({ device, state, detail, percent }) => ({ device, state, detail, percent }));
    const progress: UpdateProgress = { notes: [...update.notes], steps, isUnderWay: isUnderWay(update) };
    this.tellIfNew("update", { t: this.nowMs(), event: "update", update: progress });
  }

  private tellIfNew(key: string, event: LiveEvent): void {
    const text = JSON.stringify({ ...event, t: 0 });
    if (this.told.get(key) !== text) this.view.tell(event);
    this.told.set(key, text);
  }

  private factsOf({ name, role, present, problem, subscriptions, buttons, health, board }: DeviceStatus): Facts {
    const { model, items } = itemsOf(this.census, name);
    const meant = this.census.fleet.devices.find((device) => device.name === name)?.subscriptions ?? [];
    const namesOf = (kind: string): string[] => items.filter((item) => item.kind === kind).map((item) => item.name);
    return {
      isBoard: role === "board",
      model,
      subscriptions: [...new Set([...meant.map((one) => one.name), ...subscriptions])],
      sensors: namesOf("reading"),
      outputs: namesOf("output"),
      settings: items.filter(({ kind }) => kind === "setting"),
      buttons,
      isPresent: present,
      problem: problem?.text,
      build: board?.build ?? health?.program,
      restarts: health?.restarts,
      signalDbm: health?.signalDbm ?? undefined,
      rttMs: health?.rttMs ?? undefined,
      loss: health?.loss ?? undefined,
      lastError: health?.lastError ?? undefined,
      lastPanic: board?.lastPanic ?? undefined,
      lastRestart: board?.lastRestart ?? undefined,
    };
  }
}
