// Updating and restarting boards. They go to the gateway that is watched, or else to the fleet file's.
import { dirname } from "node:path";
import * as vscode from "vscode";
import { loadFleet } from "../fleet/fleet.js";
import type { Jobs } from "./jobs.js";
import { plain } from "./plain-text.js";
import { pickFile, requireTrust } from "./project.js";
import type { Watch } from "./watch.js";

export async function updateBoards(watch: Watch, jobs: Jobs, device?: string): Promise<void> {
  requireTrust("Updating");
  const file = await pickFile(["fleet"], "Update which fleet?");
  if (!file) return;
  const all = device === undefined ? "every board that is out of date" : device;
  if (!(await vscode.window.showWarningMessage(plain(`Update ${all}?`), { modal: true }, "Update"))) return;
  const args = ["update", ...(device === undefined ? [] : ["--", device])];
  const job = { title: "The update", folder: dirname(file.path), args, env: watch.gatewayEnv(), isBuild: true };
  const { status, lines } = await jobs.run(job);
  if (status === 0) void vscode.window.showInformationMessage(plain(`${lines.at(-1)}.`));
  if (status === null)
    void vscode.window.showInformationMessage("The gateway carries on with any update that has begun.");
}

export async function restartBoard(watch: Watch, jobs: Jobs, given?: string): Promise<void> {
  const board = await pickBoard(watch, "Restart which board?", given);
  if (!board) return;
  const { device, folder } = board;
  if (folder === undefined) {
    const { word } = await watch.act({ verb: "restart", device });
    return void vscode.window.showInformationMessage(plain(word?.text ?? `${device} is restarting.`));
  }
  const { status, lines } = await jobs.run({ title: `Restarting ${device}`, folder, args: ["restart", "--", device] });
  if (status === 0) void vscode.window.showInformationMessage(plain(`${lines.at(-1)}.`));
}

/** A board of what is watched, or else one of a fleet file, which then comes with its folder. */
export async function pickBoard(
  { session }: Watch,
  title: string,
  given?: string,
): Promise<{ device: string; folder?: string } | undefined> {
  const pick = async (names: string[]): Promise<string | undefined> => {
    const items = names.map((name) => ({ name, label: plain(name) }));
    return given ?? (await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true }))?.name;
  };
  if (session?.isLive || (session && given !== undefined)) {
    const device = await pick(session.picture.devices.filter(({ facts }) => facts?.isBoard).map(({ name }) => name));
    return device === undefined ? undefined : { device };
  }
  requireTrust("Reaching a gateway by the fleet file");
  const file = await pickFile(["fleet"], "A board of which fleet?");
  const device = file && (await pick(loadFleet(file.path).devices.map(({ name }) => name)));
  return file && device !== undefined ? { device, folder: dirname(file.path) } : undefined;
}
