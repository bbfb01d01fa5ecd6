import * as vscode from "vscode";
import { counted } from "../base/words.js";
import { type Concern, concernsOf } from "../view/model/concerns.js";
import { named, type Picture } from "../view/model/picture.js";
import type { Session } from "../view/model/session.js";
import { describeMember, type Member, type Role } from "../view/model/standing.js";
import type { Report, Watch } from "./watch.js";

const ICONS: Record<Role, [icon: string, colour: string]> = {
  possessor: ["pulse", "charts.red"],
  member: ["circle-filled", "charts.green"],
  silent: ["warning", "list.warningForeground"],
  outside: ["circle-outline", "disabledForeground"],
  added: ["question", "disabledForeground"],
  missing: ["question", "list.warningForeground"],
  off: ["error", "disabledForeground"],
};

const BAD: Row["icon"] = ["error", "list.errorForeground"];

export interface Row {
  id: string;
  label: string;
  description: string;
  icon: [icon: string, colour: string];
  /** Set if the row is a board, which the commands can act on. */
  board?: string;
  children?: Row[];
}

/** Subscriptions, the devices of each, and all that is wrong with them. */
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
    view.message = session && messageOf(session);
    const next = session ? reports.map((report) => subscriptionRow(session.picture, report)) : [];
    if (JSON.stringify(next) === JSON.stringify(rows)) return;
    rows = next;
    changes.fire();
  });
  return vscode.Disposable.from(listener, view, changes);
}

function messageOf({ start, loss, source, picture }: Session): string | undefined {
  if (loss) return `${source ? "Stale" : "Not connected"}. ${loss.reason}`;
  return (
    start?.text ?? picture.ending?.text ?? (picture.subscriptions.length === 0 ? "Waiting for a pulse…" : undefined)
  );
}

function subscriptionRow(picture: Picture, report: Report): Row {
  const { name, roundCount, rosterSize, members } = report;
  const concerns = concernsOf(picture, report);
  const isOfDevice = ({ kind }: Concern): boolean => kind === "device" || kind === "fault";
  const rows = members.map((member) => {
    const own = concerns.filter((concern) => isOfDevice(concern) && concern.device === member.name);
    const board = named(picture.devices, member.name)?.facts?.isBoard === false ? undefined : member.name;
    return { ...memberRow(name, member, own), board };
  });
  return {
    id: name,
    label: name,
    description: `pulse ${roundCount}, ${counted(rosterSize, "member")}`,
    icon: ["broadcast", "icon.foreground"],
    children: [
      ...concernRows(
        `${name}\n`,
        concerns.filter((concern) => !isOfDevice(concern)),
      ),
      ...rows,
    ],
  };
}

function memberRow(subscription: string, member: Member, concerns: Concern[]): Row {
  const { name, role, floors, faults } = member;
  const id = `${subscription}\n${name}`;
  const errors = faults.length > 0 ? [counted(faults.length, "error")] : [];
  const isHolder = role === "member" && floors.length > 0;
  return {
    // The editor remembers that a row had no children, and would show its first ones folded.
    id: concerns.length > 0 ? `${id}\n` : id,
    label: name,
    description: [...errors, ...describeMember(member)].join(", "),
    icon: faults.length > 0 ? BAD : isHolder ? ["key", "charts.yellow"] : ICONS[role],
    children: concerns.length > 0 ? concernRows(id, concerns) : undefined,
  };
}

function concernRows(parent: string, concerns: Concern[]): Row[] {
  return concerns.map(({ tone, text }, index) => ({
    id: `${parent}\n${index}`,
    label: text,
    description: "",
    icon: tone === "bad" ? BAD : ICONS.silent,
  }));
}

function itemOf({ id, label, description, icon: [icon, colour], board, children }: Row): vscode.TreeItem {
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  return {
    id,
    label,
    description,
    tooltip: description ? `${label}: ${description}` : label,
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour)),
    contextValue: board === undefined ? undefined : "board",
    collapsibleState: children ? Expanded : None,
  };
}
