// Each function costs a 16-byte descriptor within the 64 KB. Functions that are only ever called by name can share
// one: they become branches of a single function, whose first argument says which to take.
import type { Node, Procedure } from "./code.js";
import { depthOf, isJump, newLabel, node, Op, STACK_VALUES_MAX } from "./code.js";
import { isMovable } from "./inlining.js";
import { directCalls } from "./parameters.js";
import { canThrow } from "./effects.js";
import type { Image } from "./image.js";

/** A call tests the selector once for each branch before its own. */
const BRANCHES_MAX = 10;
/** The selector adds a byte to each call, so a function that is called from more places is better left alone. */
const CALLS_MAX = 8;
const ARGUMENTS_MAX = Op.Call8 - Op.Call0;

interface Branch {
  index: number;
  procedure: Procedure;
  calls: Node[];
}

function isMergeable({ index, procedure, calls }: Branch): boolean {
  const { parameters } = procedure;
  if (index === 0 || !isMovable(procedure) || parameters >= ARGUMENTS_MAX) return false;
  return (
    calls.length <= CALLS_MAX &&
    calls.every((call) => depthOf(call) < STACK_VALUES_MAX - 1 && !call.args.slice(1 + parameters).some(canThrow))
  );
}

/** Makes room for the selector in the first slot, and gives the labels names that no other branch has. */
function bodyAsBranch(procedure: Procedure): Node[] {
  const labels = new Map<number, number>();
  const shifted = ({ op, n, args, place }: Node): Node => {
    const part = node(op, op === Op.Local || op === Op.StoreLocal ? n + 1 : n, args.map(shifted), 0, place);
    if (op === Op.Label || isJump(part)) labels.set(n, (part.n = labels.get(n) ?? newLabel()));
    return part;
  };
  return procedure.body.map(shifted);
}

function redirect({ procedure, calls }: Branch, merged: number, selector: number): void {
  for (const call of calls) {
    // A surplus argument would land in a slot that this branch takes to start undefined.
    call.args = [
      node(Op.Function, merged),
      node(Op.Integer, selector),
      ...call.args.slice(1, 1 + procedure.parameters),
    ];
    call.op = Op.Call0 + call.args.length - 1;
  }
}

function merge(branches: Branch[]): Procedure {
  const procedures = branches.map(({ procedure }) => procedure);
  const body = procedures.flatMap((procedure, selector) => {
    if (selector === procedures.length - 1) return bodyAsBranch(procedure);
    const next = newLabel();
    const given = node(Op.Local, 0);
    const isMine = selector === 0 ? node(Op.Not, 0, [given]) : node(Op.Equal, 0, [given, node(Op.Integer, selector)]);
    return [node(Op.JumpUnless, next, [isMine]), ...bodyAsBranch(procedure), node(Op.Label, next)];
  });
  const most = (key: "parameters" | "slots"): number => 1 + Math.max(...procedures.map((procedure) => procedure[key]));
  return { ...procedures[0], parameters: most("parameters"), slots: most("slots"), body };
}

/** It must come last: the other passes do not look through a selector. */
export function mergeProcedures(image: Image): void {
  const { procedures } = image;
  const branches = [...directCalls(image)]
    .map(([index, calls]) => ({ index, calls, procedure: procedures.get(index) as Procedure }))
    .filter(isMergeable)
    // A call allocates the slots of the widest branch, so like goes with like.
    .sort((a, b) => a.procedure.slots - b.procedure.slots || a.index - b.index);
  const groups: Branch[][] = [];
  for (let at = 0; at + 1 < branches.length; at += BRANCHES_MAX) groups.push(branches.slice(at, at + BRANCHES_MAX));
  for (const group of groups) group.forEach((branch, selector) => redirect(branch, group[0].index, selector));
  for (const group of groups) {
    for (const { index } of group) procedures.delete(index);
    procedures.set(group[0].index, merge(group));
  }
}
