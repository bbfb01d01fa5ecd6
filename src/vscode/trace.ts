import * as vscode from "vscode";
import { readTraceFile } from "../view/trace-file.js";
import { projectFolder } from "./project.js";
import type { Watch } from "./watch.js";

export async function openTrace(watch: Watch, given: vscode.Uri | undefined): Promise<void> {
  const filters = { Traces: ["jsonl"], "All files": ["*"] };
  const file = given ?? (await vscode.window.showOpenDialog({ title: "Open a trace", filters }))?.[0];
  if (!file) return;
  const progress = { location: vscode.ProgressLocation.Window, title: "Reading the trace" };
  const trace = await vscode.window.withProgress(progress, () => readTraceFile(file.fsPath));
  watch.begin(await projectFolder());
  watch.replay(trace);
}
