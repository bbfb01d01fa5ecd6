// Drops the parameters that carry nothing, such as the `this` of an object whose fields are globals.
import { remember } from "./analysis/world.js";
import type { Node, Procedure } from "./code.js";
import { calleeOf, copyOf, isOpen, isSame, node, Op, walkAll } from "./code.js";
import { canThrow, isLiteral } from "./effects.js";
import { bitOf, Flow, has, slotsIn } from "./flow.js";
import type { Image } from "./image.js";

function dropParameter(callee: Procedure, calls: Node[], slot: number, value: Node): void {
  const last = callee.slots - 1;
  walkAll(callee, (part) => {
    if ((part.op === Op.Local || part.op === Op.StoreLocal) && part.n >= slot)
      part.n = part.n === slot ? last : part.n - 1;
  });
  callee.parameters--;
  callee.body.unshift(node(Op.StoreLocal, last, [copyOf(value)]));
  for (const call of calls) if (call.args.splice(slot + 1, 1).length > 0) call.op--;
}

/** The calls of each function that is only ever called, and by name. */
export function directCalls({ procedures }: Image): Map<number, Node[]> {
  const calls = new Map<number, Node[]>();
  const named = new Set<number>();
  const scan = ({ op, n, args }: Node): void => {
    if (op === Op.Function || op === Op.MakeClosure) named.add(n);
    for (const arg of args) scan(arg);
  };
  for (const { body } of procedures.values())
    for (const statement of body) {
      const index = calleeOf(statement);
      if (index === undefined) scan(statement);
      else statement.args.slice(1).forEach(scan);
      if (index !== undefined) remember(calls, index, () => []).push(statement);
    }
  for (const index of named) calls.delete(index);
  return calls;
}

/** Drops parameters that are never read, or always given the same literal. It gives the functions that changed. */
export function dropIdleParameters(image: Image): Procedure[] {
  const changed = new Set<Procedure>();
  for (const [index, calls] of directCalls(image)) {
    const callee = image.procedures.get(index) as Procedure;
    if (callee.origin === "user" || callee.flags !== 0 || callee.shared.size > 0 || callee.parameters === 0) continue;
    let live = -1n;
    if (isOpen(callee)) live = new Flow(callee).liveIn[0];
    for (let slot = callee.parameters - 1; slot >= 0; slot--) {
      const given = calls.map(({ args }) => args[slot + 1] ?? node(Op.Undefined));
      const isIdle = !has(live, slot) && !given.some(canThrow);
      if (!isIdle && !(isLiteral(given[0]) && given.every((value) => isSame(value, given[0])))) continue;
      // With `try`, the store that takes its place would stay.
      if (!isOpen(callee) && callee.body.some((one) => slotsIn(one) & bitOf(slot))) continue;
      dropParameter(callee, calls, slot, isIdle ? node(Op.Undefined) : given[0]);
      if (!isOpen(callee)) callee.body.shift();
      changed.add(callee);
    }
  }
  return [...changed];
}
