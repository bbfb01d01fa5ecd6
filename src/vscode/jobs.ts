import * as vscode from "vscode";
import { plain } from "./plain-text.js";
import type { Problems } from "./problems.js";
import { causeOf, type Ending, runSystole } from "./run.js";

export interface Job {
  title: string;
  folder: string;
  args: string[];
  env?: Record<string, string>;
  /** It builds, so what it prints replaces the last build's problems. */
  isBuild?: boolean;
  /** Nobody asked for it, so it shows only in the status bar, and its failure only as problems. */
  isQuiet?: boolean;
}

/** Runs the commands that end, with their progress in view and their text in Output. */
export class Jobs {
  constructor(
    readonly output: vscode.OutputChannel,
    readonly problems: Problems,
  ) {}

  async run({ title, folder, args, env, isBuild, isQuiet }: Job): Promise<Ending & { lines: string[] }> {
    const lines: string[] = [];
    const location = isQuiet ? vscode.ProgressLocation.Window : vscode.ProgressLocation.Notification;
    const options = { location, title: plain(title), cancellable: true };
    this.output.appendLine(`> systole ${args.join(" ")}`);
    const ending = await vscode.window.withProgress(options, (progress, cancellation) => {
      const onLine = (line: string, isError: boolean): void => {
        this.output.appendLine(line);
        if (!isError) lines.push(line);
        if (!line.startsWith("{")) progress.report({ message: plain(line) });
      };
      const run = runSystole(folder, args, { env, onLine });
      cancellation.onCancellationRequested(run.stop);
      return run.ended;
    });
    if (isBuild && ending.status !== null) this.problems.showBuild(folder, ending.errorLines);
    if (ending.status && !isQuiet)
      void this.showFailure(`${title} failed. ${causeOf(ending) || lines.slice(-3).join("\n")}`);
    return { ...ending, lines };
  }

  async showFailure(text: string): Promise<void> {
    if (await vscode.window.showErrorMessage(plain(text), "Show Output")) this.output.show();
  }
}
