import { resolve } from "node:path";
import * as vscode from "vscode";
import { faultText } from "../view/model/concerns.js";
import type { Device } from "../view/model/picture.js";
import { faultIn, type Finding, findingIn } from "./places.js";
import type { Watch } from "./watch.js";

/** Puts a build's errors, and those of the programs that are watched, at the user's lines. */
export class Problems implements vscode.Disposable {
  private readonly built = vscode.languages.createDiagnosticCollection("systole-build");
  private readonly running = vscode.languages.createDiagnosticCollection("systole-run");
  private readonly listener: vscode.Disposable;
  private shown = "";

  constructor(watch: Watch) {
    this.listener = watch.onTick(() => {
      const findings = (watch.session?.picture.devices ?? []).flatMap(findingsOf);
      const key = JSON.stringify([watch.folder, findings]);
      if (key !== this.shown) show(this.running, watch.folder ?? "", findings);
      this.shown = key;
    });
  }

  /** Replaces those of the last build. An open fleet file has its own, which follow each edit. */
  showBuild(folder: string, printed: string[]): void {
    const open = vscode.workspace.textDocuments.filter(({ languageId }) => languageId === "yaml");
    const isShown = ({ file }: Finding): boolean => open.some(({ fileName }) => fileName === resolve(folder, file));
    const findings = printed.flatMap((line) => findingIn(line) ?? []);
    show(
      this.built,
      folder,
      findings.filter((finding) => !isShown(finding)),
    );
  }

  dispose(): void {
    vscode.Disposable.from(this.built, this.running, this.listener).dispose();
  }
}

function findingsOf({ name, faults }: Device): Finding[] {
  return faults.flatMap((fault) => faultIn(faultText(name, fault)) ?? []);
}

function show(collection: vscode.DiagnosticCollection, folder: string, findings: Finding[]): void {
  const { Warning, Error } = vscode.DiagnosticSeverity;
  collection.clear();
  collection.set(
    findings.map(({ file, line, message, isWarning }) => {
      const range = new vscode.Range(Math.max(0, line - 1), 0, Math.max(0, line - 1), Number.MAX_SAFE_INTEGER);
      const diagnostic = Object.assign(new vscode.Diagnostic(range, message, isWarning ? Warning : Error), {
        source: "systole",
      });
      return [vscode.Uri.file(resolve(folder, file)), [diagnostic]];
    }),
  );
}
