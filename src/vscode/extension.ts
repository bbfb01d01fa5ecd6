import * as vscode from "vscode";
import { messageOf } from "../base/errors.js";
import { restartBoard, updateBoards } from "./boards.js";
import { Checker } from "./check.js";
import { registerFileSupport } from "./files/support.js";
import { flashBoard } from "./flash.js";
import { connectToGateway, forgetToken } from "./gateway.js";
import { Jobs } from "./jobs.js";
import { Logs } from "./logs.js";
import { Panel } from "./panel.js";
import { plain } from "./plain-text.js";
import { Problems } from "./problems.js";
import { simulate } from "./simulate.js";
import { showStatus } from "./status-bar.js";
import { openTrace } from "./trace.js";
import { type Row, showTree } from "./tree.js";
import { Watch } from "./watch.js";

export function activate(context: vscode.ExtensionContext): void {
  const watch = new Watch();
  const panel = new Panel(context.extensionUri, watch);
  const output = vscode.window.createOutputChannel("Systole");
  const problems = new Problems(watch);
  const jobs = new Jobs(output, problems);
  const checker = new Checker(jobs);
  const logs = new Logs(watch);
  // The explorer gives a command a file, and the tree a row.
  const commands: Record<string, (given: { file?: vscode.Uri; board?: string }) => unknown> = {
    simulate: () => simulate(watch, jobs),
    check: ({ board }) => checker.check(board),
    update: ({ board }) => updateBoards(watch, jobs, board),
    restart: ({ board }) => restartBoard(watch, jobs, board),
    logs: ({ board }) => logs.show(board),
    connect: () => connectToGateway(context, watch),
    openTrace: ({ file }) => openTrace(watch, file),
    flash: () => flashBoard(),
    showPanel: () => panel.show(),
    stop: () => watch.stop(),
    forgetToken: () => forgetToken(context),
  };
  context.subscriptions.push(watch, panel, output, problems, checker, logs);
  context.subscriptions.push(showTree(watch), showStatus(watch), registerFileSupport());
  for (const [name, run] of Object.entries(commands)) {
    const guarded = async (argument: unknown): Promise<void> => {
      try {
        await run(
          argument instanceof vscode.Uri ? { file: argument } : { board: (argument as Row | undefined)?.board },
        );
      } catch (error) {
        void vscode.window.showErrorMessage(plain(messageOf(error)));
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(`systole.${name}`, guarded));
  }
}
