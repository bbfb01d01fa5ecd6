import { dirname, relative } from "node:path";
import * as vscode from "vscode";
import { findFleetFile } from "../fleet/fleet.js";
import type { Jobs } from "./jobs.js";
import { ancestorsOf, pickFile, type ProjectFile, requireTrust } from "./project.js";
import { causeOf, isProgress, runSystole } from "./run.js";
import type { Watch } from "./watch.js";

const ADDRESS = /http:\/\/127\.0\.0\.1:\d+\//;
const ERROR_LINES_SHOWN = 12;

/** Runs `systole sim --live` on a project or a scenario, and watches it. */
export async function simulate(watch: Watch, jobs: Jobs): Promise<void> {
  requireTrust("Simulating");
  const file = await pickFile(["fleet", "scenario"], "Simulate");
  if (!file) return;
  const folder = folderFor(file);
  // The path becomes the view's title, so it is kept short.
  const scenario = file.kind === "scenario" ? ["--", relative(folder, file.path)] : [];
  const printed: string[] = [];
  let url: string | undefined;
  const onLine = (line: string, isError: boolean): void => {
    jobs.output.appendLine(line);
    if (url) return;
    if (isError) printed.push(line);
    if (isProgress(line)) watch.showStart(`${line}…`);
    url = isError ? undefined : ADDRESS.exec(line)?.[0];
    if (!url) return;
    jobs.problems.showBuild(folder, printed);
    watch.follow(url);
  };
  const run = runSystole(folder, ["sim", "--live", "--port", "0", ...scenario], { onLine });
  watch.begin(folder, run.stop);
  watch.showStart("Reading the project…");
  jobs.output.clear();
  const { session } = watch;
  void run.ended.then((ending) => {
    if (watch.session !== session) return;
    if (url) watch.end(ending.status === 0 ? "It ran to its end." : "It failed.");
    else {
      jobs.problems.showBuild(folder, ending.errorLines);
      watch.showStart(`The simulation could not start.\n${causeOf(ending, ERROR_LINES_SHOWN)}`, true);
    }
    if (ending.status !== 0) void jobs.showFailure(`The simulation failed. ${causeOf(ending)}`);
  });
}

/** A scenario with no devices of its own runs the project in the current folder. */
function folderFor({ path }: ProjectFile): string {
  const root = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(path))?.uri.fsPath ?? dirname(path);
  const inside = ancestorsOf(dirname(path)).filter((folder) => folder.length >= root.length);
  return inside.find(findFleetFile) ?? root;
}
