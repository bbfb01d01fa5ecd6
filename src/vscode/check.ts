import { dirname, sep } from "node:path";
import * as vscode from "vscode";
import type { Jobs } from "./jobs.js";
import { plain } from "./plain-text.js";
import { pickFile, requireTrust } from "./project.js";

interface Room {
  name: string;
  codeLeft: number;
}

const bytes = (count: number): string => `${Math.abs(count).toLocaleString("en-US")} bytes`;
const roomText = ({ codeLeft }: Room): string => `${bytes(codeLeft)} ${codeLeft < 0 ? "too large" : "of code left"}`;

/** Runs `systole check`, and again at each save. The status bar shows the board with the least room. */
export class Checker implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("systole.room", vscode.StatusBarAlignment.Left);
  private readonly listener = vscode.workspace.onDidSaveTextDocument(({ fileName }) => this.checkAfterSave(fileName));
  private folder: string | undefined;
  /** One check runs at a time, and one more may wait. */
  private queue: Promise<unknown> = Promise.resolve();
  private isWaiting = false;

  constructor(private readonly jobs: Jobs) {
    this.item.name = "Systole code left";
    this.item.command = "systole.check";
  }

  async check(device?: string): Promise<void> {
    requireTrust("Checking");
    const file = await pickFile(["fleet"], "Check which fleet?");
    if (!file) return;
    const folder = (this.folder = dirname(file.path));
    const rooms = await this.inTurn(() => this.run(folder, false));
    const room = rooms?.find(({ name }) => name === device) ?? rooms?.[0];
    if (room)
      void vscode.window.showInformationMessage(plain(`Every board builds. ${room.name} has ${roomText(room)}.`));
  }

  dispose(): void {
    vscode.Disposable.from(this.item, this.listener).dispose();
  }

  private checkAfterSave(path: string): void {
    const { folder } = this;
    if (!folder || this.isWaiting || !path.startsWith(folder + sep) || !/(?:\.ts|fleet\.ya?ml)$/i.test(path)) return;
    this.isWaiting = true;
    void this.inTurn(() => {
      this.isWaiting = false;
      return this.run(folder, true);
    });
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.queue.then(work);
    this.queue = done.catch(() => undefined);
    return done;
  }

  /** Gives each board's room, the least first, if all is well. */
  private async run(folder: string, isQuiet: boolean): Promise<Room[] | undefined> {
    const args = ["check", "--json", "--no-share"];
    const { status, lines } = await this.jobs.run({ title: "The check", folder, args, isBuild: true, isQuiet });
    if (status === null) return undefined;
    const json = lines.find((line) => line.startsWith("{"));
    const rooms = json ? (JSON.parse(json).devices as Room[]).sort((a, b) => a.codeLeft - b.codeLeft) : [];
    const { item } = this;
    const failed = status === 0 ? "$(chip) no boards" : "$(error) Systole: it does not build";
    item.text = rooms[0] ? `$(chip) ${plain(rooms[0].name)}: ${roomText(rooms[0])}` : failed;
    item.tooltip = rooms.map((room) => `${room.name}: ${roomText(room)}`).join("\n");
    item.backgroundColor = status === 0 ? undefined : new vscode.ThemeColor("statusBarItem.errorBackground");
    item.show();
    return status === 0 ? rooms : undefined;
  }
}
