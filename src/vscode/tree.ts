import * as vscode from "vscode";
import { counted } from "../base/words.js";
import { describeMember, type Member, type Role } from "../view/model/standing.js";
import type { Report, Watch } from "./watch.js";

const ICONS: Record<Role, [icon: string, colour: string]> = {
  possessor: ["pulse", "charts.red"],
  member: ["circle-filled", "charts.green"],
  silent: ["warning", "list.warningForeground"],
  outside: ["circle-outline", "disabledForeground"],
  off: ["error", "disabledForeground"],
};

interface Row {
  id: string;
  label: string;
  description: string;
  icon: [icon: string, colour: string];
  children?: Row[];
}

/** Subscriptions, and the members of each. */
export function showTree(watch: Watch): vscode.Disposable {
  const changes = new vscode.EventEmitter<void>();
  let rows: Row[] = [];
  const view = vscode.window.createTreeView<Row>("systole.fleet", {
    treeDataProvider: {
      onDidChangeTreeData: changes.event,
      getChildren: (row) => (row ? row.children : rows),
      getTreeItem: itemOf,
    },
  });
  const listener = watch.onTick((reports) => {
    const { session } = watch;
    const idle = session && reports.length === 0 ? "Waiting for a pulse…" : undefined;
    view.message = session?.loss ? `${session.source ? "Stale" : "Not connected"}. ${session.loss.reason}` : idle;
    const next = reports.map(subscriptionRow);
    if (JSON.stringify(next) === JSON.stringify(rows)) return;
    rows = next;
    changes.fire();
  });
  return vscode.Disposable.from(listener, view, changes);
}

function subscriptionRow({ name, roundCount, rosterSize, members }: Report): Row {
  return {
    id: name,
    label: name,
    description: `pulse ${roundCount}, ${counted(rosterSize, "member")}`,
    icon: ["broadcast", "icon.foreground"],
    children: members.map((member) => memberRow(name, member)),
  };
}

function memberRow(subscription: string, member: Member): Row {
  const isHolder = member.role === "member" && member.floors.length > 0;
  return {
    id: `${subscription}\n${member.name}`,
    label: member.name,
    description: describeMember(member).join(", "),
    icon: isHolder ? ["key", "charts.yellow"] : ICONS[member.role],
  };
}

function itemOf({ id, label, description, icon: [icon, colour], children }: Row): vscode.TreeItem {
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  return {
    id,
    label,
    description,
    tooltip: `${label}: ${description}`,
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour)),
    collapsibleState: children ? Expanded : None,
  };
}
