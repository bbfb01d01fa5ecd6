import * as vscode from "vscode";
import { suggestionsAt } from "./completion.js";
import { type FileKind, kindOfFile, problemsIn } from "./kinds.js";

/** Half-typed text is wrong, so errors wait for a pause. */
const CHECK_DELAY_MS = 300;

function kindOf(document: vscode.TextDocument): FileKind | undefined {
  const isYaml = document.uri.scheme === "file" && document.languageId === "yaml";
  return isYaml ? kindOfFile(document.fileName, document.getText()) : undefined;
}

/** Errors and completion in fleet and scenario files. It runs none of the workspace's code, so it needs no trust. */
export function registerFileSupport(): vscode.Disposable {
  const diagnostics = vscode.languages.createDiagnosticCollection("systole");
  let timer: NodeJS.Timeout | undefined;
  // All of them, since saving a program or a board file can mend a fleet file.
  const checkAll = (): void => {
    diagnostics.clear();
    for (const document of vscode.workspace.textDocuments) diagnostics.set(document.uri, diagnose(document));
  };
  const checkSoon = (): void => {
    clearTimeout(timer);
    timer = setTimeout(checkAll, CHECK_DELAY_MS);
  };
  checkAll();
  return vscode.Disposable.from(
    diagnostics,
    { dispose: () => clearTimeout(timer) },
    vscode.workspace.onDidOpenTextDocument(checkSoon),
    vscode.workspace.onDidCloseTextDocument(checkSoon),
    vscode.workspace.onDidSaveTextDocument(checkSoon),
    vscode.workspace.onDidChangeTextDocument(({ document }) => document.languageId === "yaml" && checkSoon()),
    vscode.languages.registerCompletionItemProvider({ language: "yaml", scheme: "file" }, { provideCompletionItems }),
  );
}

function diagnose(document: vscode.TextDocument): vscode.Diagnostic[] | undefined {
  const kind = kindOf(document);
  if (!kind) return undefined;
  return problemsIn(kind, document.getText(), document.fileName).map(({ line, column, message, isWarning }) => {
    const start = document.validatePosition(new vscode.Position(Math.max(0, line - 1), Math.max(0, column - 1)));
    const word = document.getWordRangeAtPosition(start, /(?<![^\s,:{}[\]])[^\s,:{}[\]]+/);
    const range = word ?? new vscode.Range(start, document.lineAt(start.line).range.end);
    return Object.assign(
      new vscode.Diagnostic(range, message, vscode.DiagnosticSeverity[isWarning ? "Warning" : "Error"]),
      { source: "systole" },
    );
  });
}

function provideCompletionItems(document: vscode.TextDocument, position: vscode.Position): vscode.CompletionItem[] {
  const kind = kindOf(document);
  if (!kind) return [];
  const suggestions = suggestionsAt(kind, document.fileName, document.getText(), document.offsetAt(position));
  return suggestions.map(({ label, insert, start, end, isKey, help }) => ({
    label,
    insertText: insert,
    range: new vscode.Range(document.positionAt(start), document.positionAt(end)),
    kind: isKey ? vscode.CompletionItemKind.Property : vscode.CompletionItemKind.Value,
    detail: help,
  }));
}
