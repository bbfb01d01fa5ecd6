// A board has one Context and one Platform, which the protocol hands around because a host may have many.
// Here they become globals, and the fields and parameters that carried them go.
import type { Node, Procedure } from "./code.js";
import { copyOf, FIRST_SINGLETON, isCall, isSame, node, Op, walkAll } from "./code.js";
import { isConstant } from "./encoding.js";
import { Flow, has } from "./flow.js";
import type { Image } from "./image.js";
import { calleeOf } from "./inlining.js";

export const SINGLETONS = ["context", "platform"];

/** `field` is an ASCII string. In Systole's code, every field of that name must hold one and the same object. */
export function makeSingleton({ procedures }: Image, field: number): void {
  const global = FIRST_SINGLETON + field;
  const isRead = ({ op, n }: Node): boolean => op === Op.AsciiField && n === field;
  let isReadElsewhere = false;
  for (const procedure of procedures.values()) {
    if (procedure.origin !== "systole") walkAll(procedure, (part) => (isReadElsewhere ||= isRead(part)));
    else walkAll(procedure, (part) => isRead(part) && Object.assign(part, node(Op.Global, global)));
  }
  for (const procedure of [...procedures.values()].filter(({ origin }) => origin === "systole")) {
    procedure.body = procedure.body.flatMap((statement) => {
      const [, name, value] = statement.args;
      if (statement.op !== Op.IndexSet || name.op !== Op.AsciiString || name.n !== field) return [statement];
      return [node(Op.StoreGlobal, global, [copyOf(value)]), ...(isReadElsewhere ? [statement] : [])];
    });
  }
}

/** Where one field took a singleton from another, its global is now given its own value. */
export function dropSelfStores(procedure: Procedure): void {
  procedure.body = procedure.body.filter(
    ({ op, n, args }) => op !== Op.StoreGlobal || !isSame(args[0], node(Op.Global, n)),
  );
}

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
  const callees = new Set<Node>();
  for (const call of [...procedures.values()].flatMap(({ body }) => body).filter(isCall)) {
    const index = calleeOf(call);
    if (index !== undefined) calls.set(index, [...(calls.get(index) ?? []), call]);
    callees.add(call.args[0]);
  }
  for (const procedure of procedures.values())
    walkAll(procedure, (part) => part.op === Op.Function && !callees.has(part) && calls.delete(part.n));
  return calls;
}

/** Drops parameters that are never read, or always given the same constant. It gives the functions that changed. */
export function dropIdleParameters(image: Image): Procedure[] {
  const changed = new Set<Procedure>();
  for (const [index, calls] of directCalls(image)) {
    const callee = image.procedures.get(index) as Procedure;
    if (callee.origin === "user" || callee.flags !== 0 || callee.tryFrames > 0 || callee.shared.size > 0) continue;
    const live = new Flow(callee).liveIn[0];
    for (let slot = callee.parameters - 1; slot >= 0; slot--) {
      const given = calls.map(({ args }) => (has(live, slot) && args[slot + 1]) || node(Op.Undefined));
      if (!isConstant(given[0]) || !given.every((value) => isSame(value, given[0]))) continue;
      dropParameter(callee, calls, slot, given[0]);
      changed.add(callee);
    }
  }
  return [...changed];
}
