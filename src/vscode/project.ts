import { existsSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import * as vscode from "vscode";
import { readText } from "../yaml/text-file.js";
import { type FileKind, kindOfFile } from "./files/kinds.js";
import { plain } from "./plain-text.js";

const FILES_SEARCHED_MAX = 2000;

/** The editor's own Node runs the command, so no other needs to be on PATH. */
export const NODE = { path: process.execPath, env: { ELECTRON_RUN_AS_NODE: "1" } };

export interface ProjectFile {
  path: string;
  kind: FileKind;
}

export function requireTrust(doing: string): void {
  if (vscode.workspace.isTrusted) return;
  throw new Error(`${doing} runs this workspace's code. Trust it first, with "Workspaces: Manage Workspace Trust".`);
}

/** Lets the user choose among the workspace's files of these kinds, the open one first, and saves any edits. */
export async function pickFile(kinds: FileKind[], title: string): Promise<ProjectFile | undefined> {
  const found = await vscode.workspace.findFiles("**/*.{yaml,yml,YAML,YML}", "**/node_modules/**", FILES_SEARCHED_MAX);
  const open = vscode.window.activeTextEditor?.document.uri;
  const paths = new Set([...(open?.scheme === "file" ? [open.fsPath] : []), ...found.map((uri) => uri.fsPath).sort()]);
  const items = [...paths].flatMap((path) => {
    const kind = kindOfSavedFile(path);
    if (!kind || !kinds.includes(kind)) return [];
    return [{ label: plain(vscode.workspace.asRelativePath(path)), description: kind, file: { path, kind } }];
  });
  if (items.length === 0) {
    throw new Error(`This workspace has no ${kinds.join(" or ")} file. Make a project with: systole init FOLDER`);
  }
  const item =
    items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true });
  if (item) await vscode.workspace.saveAll();
  return item?.file;
}

/** Where a gateway or a trace most likely has its programs: beside the workspace's first fleet file. */
export async function projectFolder(): Promise<string | undefined> {
  const found = await vscode.workspace.findFiles("**/fleet.{yaml,yml}", "**/node_modules/**", FILES_SEARCHED_MAX);
  const [nearest] = found.map(({ fsPath }) => dirname(fsPath)).sort((a, b) => a.length - b.length);
  return nearest ?? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
}

function kindOfSavedFile(path: string): FileKind | undefined {
  try {
    return kindOfFile(path, readText(path));
  } catch {
    return undefined;
  }
}

/** A folder and each one above it. */
export function ancestorsOf(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(dirname(folder))];
}

/** The script behind the `systole` command: the configured one, the project's own, or the one on PATH. */
export function findCommand(folder: string): string {
  const uri = vscode.Uri.file(folder);
  const configured = vscode.workspace.getConfiguration("systole", uri).get("path", "");
  const root = vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath ?? folder;
  const nearby = ancestorsOf(folder).flatMap((above) => [join(above, "node_modules", "systole"), above]);
  const candidates = configured ? [resolve(root, configured)] : [...nearby, ...packagesOnPath()];
  const script = candidates.map(scriptIn).find(Boolean);
  if (script) return script;
  throw new Error(
    configured
      ? `The setting systole.path names ${configured}, which is no Systole folder. Correct it, or clear it.`
      : `Systole is not installed for ${folder}. Run "npm install" there, or set systole.path.`,
  );
}

function packagesOnPath(): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  // npm links the command into the package, but on Windows it puts the package beside it.
  return folders
    .filter((folder) => existsSync(join(folder, "systole")))
    .flatMap((folder) => [
      join(folder, "node_modules", "systole"),
      ...ancestorsOf(realpathSync(join(folder, "systole"))),
    ]);
}

function scriptIn(folder: string): string | undefined {
  try {
    const { name, bin } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    return name === "systole" ? join(folder, bin.systole) : undefined;
  } catch {
    return undefined;
  }
}
