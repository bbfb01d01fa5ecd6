import { readFileSync } from "node:fs";
import * as vscode from "vscode";
import { messageOf } from "../base/errors.js";
import type { FromPanel, ToPanel } from "../view/wire.js";
import type { Watch } from "./watch.js";

/** The web page in an editor tab. It has no network: its feed and its actions pass through the extension. */
export class Panel implements vscode.Disposable {
  private readonly folder: vscode.Uri;
  private panel: vscode.WebviewPanel | undefined;
  private isReady = false;
  /** Where the replay was. A tab that is closed, or moved to another window, comes back to the same moment. */
  private atMs: number | undefined;

  constructor(
    extensionUri: vscode.Uri,
    private readonly watch: Watch,
  ) {
    this.folder = vscode.Uri.joinPath(extensionUri, "page");
    watch.onMessage((message) => this.post(message));
    watch.onSwitch((isWatching) => {
      this.dispose();
      this.atMs = undefined;
      if (isWatching) this.show();
    });
  }

  show(): void {
    if (!this.watch.session) throw new Error("Simulate a fleet, connect to a gateway or open a trace first.");
    if (this.panel) return this.panel.reveal();
    const options = { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [this.folder] };
    // The focus stays put, since a prompt for the token may open at the same moment.
    const place = { viewColumn: vscode.ViewColumn.Active, preserveFocus: true };
    const panel = vscode.window.createWebviewPanel("systole.view", "Pulse view", place, options);
    this.panel = panel;
    this.isReady = false;
    panel.iconPath = vscode.Uri.joinPath(this.folder, "icon.svg");
    panel.onDidDispose(() => this.panel === panel && (this.panel = undefined));
    panel.webview.onDidReceiveMessage((message: FromPanel) => this.answer(message));
    panel.webview.html = this.pageFor(panel.webview);
  }

  dispose(): void {
    this.panel?.dispose();
    this.panel = undefined;
  }

  private pageFor(webview: vscode.Webview): string {
    const own = webview.cspSource;
    const policy = `default-src 'none'; script-src ${own}; style-src ${own}; img-src ${own}; form-action 'none'`;
    const head = `<meta http-equiv="Content-Security-Policy" content="${policy}" /><base href="${webview.asWebviewUri(this.folder)}/" />`;
    const page = readFileSync(vscode.Uri.joinPath(this.folder, "index.html").fsPath, "utf8");
    return page.replace("<head>", () => `<head>${head}`);
  }

  private async answer(message: FromPanel): Promise<void> {
    if (message.kind === "ready") {
      this.isReady = true;
      for (const part of this.watch.story(this.atMs)) this.post(part);
    } else if (message.kind === "moved") {
      this.atMs = message.atMs;
      this.watch.session?.replay?.seek(message.atMs);
    } else {
      const outcome = await this.watch.act(message.action).then(
        (answer) => ({ answer }),
        (error) => ({ error: messageOf(error) }),
      );
      this.post({ kind: "acted", id: message.id, ...outcome });
    }
  }

  private post(message: ToPanel): void {
    if (this.isReady) void this.panel?.webview.postMessage(message);
  }
}
