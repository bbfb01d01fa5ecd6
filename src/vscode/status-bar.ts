import * as vscode from "vscode";
import type { Session } from "../view/model/session.js";
import { reachOf } from "../view/model/standing.js";
import { plain } from "./plain-text.js";
import type { Report, Watch } from "./watch.js";

/** The first subscription's pulse. The heart changes at each one. */
export function showStatus(watch: Watch): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("systole.pulse", vscode.StatusBarAlignment.Left);
  item.name = "Systole pulse";
  item.command = "systole.showPanel";
  const listener = watch.onTick(([report]) => {
    const { session } = watch;
    if (!session) return item.hide();
    item.text = textOf(session, report);
    const reason = session.start?.text ?? session.picture.ending?.text ?? session.loss?.reason;
    item.tooltip = reason ?? "The possessor, and how many devices its last pulse reached";
    item.backgroundColor = session.loss && new vscode.ThemeColor("statusBarItem.warningBackground");
    item.show();
  });
  return vscode.Disposable.from(listener, item);
}

function textOf(session: Session, report: Report | undefined): string {
  const { start, loss, source, picture } = session;
  if (start) return start.hasFailed ? "$(error) Systole: failed" : "$(loading~spin) Systole: building";
  if (picture.ending) return `$(${picture.ending.tone === "bad" ? "error" : "check"}) Systole: finished`;
  if (loss) return `$(debug-disconnect) Systole: ${source ? "stale" : "not connected"}`;
  if (!report) return "$(loading~spin) Systole";
  const { reigns, sides, roundCount, expected, slowed } = report;
  if (reigns.length === 0) return "$(warning) Systole: no possessor";
  if (sides.length > 1) return `$(warning) Systole: split into ${sides.length}`;
  const heart = roundCount % 2 === 0 ? "$(heart-filled)" : "$(heart)";
  const reached = reachOf(report, session.nowMs(performance.now()))?.length ?? sides[0].devices.length;
  return `${heart} pulse ${roundCount} from ${plain(reigns[0].possessor)}, ${reached}/${expected.length}${slowed ? ", slowed" : ""}`;
}
