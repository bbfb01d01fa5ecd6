import { dirname } from "node:path";
import * as vscode from "vscode";
import { loadFleet } from "../fleet/fleet.js";
import { plain } from "./plain-text.js";
import { findCommand, NODE, pickFile, requireTrust } from "./project.js";

/** Runs `systole flash` as a task, whose terminal shows its progress and stays open after it. */
export async function flashBoard(): Promise<void> {
  requireTrust("Flashing");
  const file = await pickFile(["fleet"], "Flash a board of which fleet?");
  if (!file) return;
  const items = loadFleet(file.path).devices.map(({ name, board }) => ({
    name,
    label: plain(name),
    description: plain(board.title),
  }));
  if (items.length === 0) throw new Error(`${file.path} lists no devices. Add one under "devices".`);
  const device = await vscode.window.showQuickPick(items, { title: "Flash which board?", ignoreFocusOut: true });
  if (!device) return;
  if (device.name.includes("${")) {
    throw new Error(`The editor would read the name ${device.name} as a variable. Run systole flash in a terminal.`);
  }
  const cwd = dirname(file.path);
  const run = new vscode.ProcessExecution(NODE.path, [findCommand(cwd), "flash", "--", device.name], {
    cwd,
    env: NODE.env,
  });
  const task = new vscode.Task(
    { type: "process" },
    vscode.TaskScope.Workspace,
    `Flash ${device.label}`,
    "Systole",
    run,
  );
  task.presentationOptions = { echo: false, focus: true };
  await vscode.tasks.executeTask(task);
}
