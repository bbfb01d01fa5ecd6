import * as vscode from "vscode";
import { messageOf } from "../base/errors.js";
import { registerFileSupport } from "./files/support.js";
import { flashBoard } from "./flash.js";
import { connectToGateway, forgetToken } from "./gateway.js";
import { Panel } from "./panel.js";
import { plain } from "./plain-text.js";
import { simulate } from "./simulate.js";
import { showStatus } from "./status-bar.js";
import { openTrace } from "./trace.js";
import { showTree } from "./tree.js";
import { Watch } from "./watch.js";

export function activate(context: vscode.ExtensionContext): void {
  const watch = new Watch();
  const panel = new Panel(context.extensionUri, watch);
  const output = vscode.window.createOutputChannel("Systole");
  const commands: Record<string, (file?: vscode.Uri) => unknown> = {
    simulate: () => simulate(watch, output),
    connect: () => connectToGateway(context, watch),
    openTrace: (file) => openTrace(watch, file),
    flash: flashBoard,
    showPanel: () => panel.show(),
    stop: () => watch.stop(),
    forgetToken: () => forgetToken(context),
  };
  context.subscriptions.push(watch, panel, output, showTree(watch), showStatus(watch), registerFileSupport());
  for (const [name, run] of Object.entries(commands)) {
    const guarded = async (argument: unknown): Promise<void> => {
      try {
        await run(argument instanceof vscode.Uri ? argument : undefined);
      } catch (error) {
        void vscode.window.showErrorMessage(plain(messageOf(error)));
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(`systole.${name}`, guarded));
  }
}
