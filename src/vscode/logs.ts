import * as vscode from "vscode";
import { printable } from "../base/words.js";
import { named } from "../view/model/picture.js";
import { formatTime } from "../view/model/words.js";
import { pickBoard } from "./boards.js";
import { runSystole } from "./run.js";
import type { Watch } from "./watch.js";

/** Each look costs the board about as much as two rounds do. */
const LOOK_MS = 1500;

/** Follows one board's console at a time, in Output. */
export class Logs implements vscode.Disposable {
  private channel: vscode.OutputChannel | undefined;
  private following: vscode.Disposable | undefined;

  constructor(private readonly watch: Watch) {}

  async show(given?: string): Promise<void> {
    const board = await pickBoard(this.watch, "Show the log of which board?", given);
    if (!board) return;
    const { device, folder } = board;
    this.following?.dispose();
    const channel = (this.channel ??= vscode.window.createOutputChannel("Systole: Board Log"));
    channel.clear();
    channel.appendLine(printable(`The log of ${device}`));
    channel.show(true);
    const print = (line: string): void => channel.appendLine(printable(line));
    this.following =
      folder === undefined
        ? this.followWatched(device, print)
        : { dispose: runSystole(folder, ["logs", "--", device], { onLine: print }).stop };
  }

  dispose(): void {
    this.following?.dispose();
    this.channel?.dispose();
  }

  private followWatched(device: string, print: (line: string) => void): vscode.Disposable {
    const { watch } = this;
    const { session } = watch;
    let [last, lookAtMs] = [0, 0];
    return watch.onTick(() => {
      if (!session || watch.session !== session) return;
      const lines = named(session.picture.devices, device)?.console ?? [];
      // A gateway that has restarted counts afresh.
      if ((lines.at(-1)?.number ?? 0) < last) last = 0;
      for (const { number, atMs, level, text } of lines.filter((line) => line.number > last)) {
        print(`${formatTime(atMs, 1)} ${level ? `${level}: ` : ""}${text}`);
        last = number;
      }
      if (session.source?.kind !== "gateway" || !session.isLive || performance.now() < lookAtMs) return;
      lookAtMs = Infinity;
      const again = (): void => void (lookAtMs = performance.now() + LOOK_MS);
      watch.act({ verb: "look", device }).then(again, again);
    });
  }
}
