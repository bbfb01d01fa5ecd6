// A function costs 16 bytes of table, and each call allocates a frame. So small helpers go into their callers.
import type { Node, Procedure } from "./code.js";
import { remember } from "./analysis/world.js";
import { calleeOf, contains, copyOf, isJump, isOpen, newLabel, node, Op, RESULT, uses, walk, walkAll } from "./code.js";
import { canThrow, checksOf } from "./effects.js";
import { sizeOf } from "./encoding.js";
import { Flow, has, membersOf } from "./flow.js";

/** Its entry in the table, and half the padding. */
const FUNCTION_BYTES = 18;
/** Naming the function, the call, the return and taking the result. */
const CALL_BYTES = 5;
/** An argument is usually computed just where its parameter is read. */
const PARAMETER_BYTES = 1.5;
/** A call takes four steps and a frame, which is worth this many bytes at each place. */
const SPEED_BYTES = 2;
/** `ds.sleep`, `ds.suspend` and `ds.delay`, among the runtime's own strings. */
const WAITS = new Set([74, 140, 167]);

type Procedures = Map<number, Procedure>;

/** Its statements would mean the same in another function's frame. */
export const isMovable = (procedure: Procedure): boolean =>
  isOpen(procedure) &&
  !procedure.isApart &&
  procedure.flags === 0 &&
  !uses(procedure, Op.MakeClosure, Op.LoadClosure, Op.StoreClosure);

/** Callees before their callers, and only what the top level reaches. */
export function bottomUp(procedures: Procedures): number[] {
  const seen = new Set<number>();
  const order: number[] = [];
  const visit = (index: number): void => {
    if (seen.has(index)) return;
    seen.add(index);
    walkAll(
      procedures.get(index) as Procedure,
      ({ op, n }) => (op === Op.Function || op === Op.MakeClosure) && visit(n),
    );
    order.push(index);
  };
  visit(0);
  return order;
}

function expand(call: Node, caller: Procedure, callee: Procedure): Node[] {
  const base = caller.slots;
  caller.slots += callee.slots;
  const initial = membersOf(new Flow(callee).liveIn[0]).filter((slot) => slot !== RESULT);
  const entry = initial.reverse().map((slot) => {
    const value = slot < callee.parameters ? call.args[slot + 1] : undefined;
    return node(Op.StoreLocal, base + slot, [value ?? node(Op.Undefined)]);
  });
  // An argument that nothing reads may still throw.
  const unread = call.args.slice(1).filter((_, slot) => slot >= callee.parameters || !initial.includes(slot));
  const end = newLabel();
  const labels = new Map(callee.body.filter(({ op }) => op === Op.Label).map(({ n }) => [n, newLabel()]));
  const body = callee.body.map(copyOf).flatMap((statement) => {
    walk(statement, (part) => (part.op === Op.Local || part.op === Op.StoreLocal) && (part.n += base));
    if (isJump(statement) || statement.op === Op.Label) statement.n = labels.get(statement.n) as number;
    return statement.op === Op.Return
      ? [node(Op.StoreResult, 0, statement.args, 0, statement.place), node(Op.Jump, end)]
      : [statement];
  });
  return [...checksOf(unread, caller, call.place), ...entry, ...body, node(Op.Label, end)];
}

/**
 * Stock packages make objects at their top level, such as `spi`, that most programs never use. It gives the functions
 * that changed.
 */
export function dropIdleCalls(procedures: Procedures): Procedure[] {
  const doesNothing = (call: Node): boolean => {
    const callee = procedures.get(calleeOf(call) ?? -1);
    if (!callee || callee.origin === "user" || callee.flags !== 0 || call.args.some(canThrow)) return false;
    const last = callee.body[callee.body[0].op === Op.AllocMap ? 1 : 0];
    return last.op === Op.Return && !canThrow(last);
  };
  return [...procedures.values()].filter((procedure) => {
    const { body, tryFrames } = procedure;
    if (tryFrames > 0 || !body.some(doesNothing)) return false;
    const { liveOut } = new Flow(procedure);
    procedure.body = body.filter((statement, at) => !doesNothing(statement) || has(liveOut[at], RESULT));
    return procedure.body.length < body.length;
  });
}

/** Decides which calls to inline, from the program as it is when this is made. */
export class Inliner {
  private readonly callers = new Map<number, Procedure[]>();
  private readonly references = new Map<number, number>();
  /** A frame that stays, asleep or in a closure, would keep a callee's garbage alive in its slots. */
  private readonly staying = new Set<Procedure>();
  private readonly chosen = new Map<number, Procedure[]>();

  constructor(private readonly procedures: Procedures) {
    const waiting = new Set<Procedure>();
    for (const procedure of bottomUp(procedures).map((index) => procedures.get(index) as Procedure)) {
      walkAll(
        procedure,
        ({ op, n }) => op === Op.Function && this.references.set(n, (this.references.get(n) ?? 0) + 1),
      );
      const callees = procedure.body.map(calleeOf).filter((index) => index !== undefined);
      for (const index of callees) remember(this.callers, index, () => []).push(procedure);
      const waits = procedure.body.some((one) => contains(one, ({ op, n }) => op === Op.DsField && WAITS.has(n)));
      if (waits || callees.some((index) => waiting.has(procedures.get(index) as Procedure))) waiting.add(procedure);
      if (waiting.has(procedure) || uses(procedure, Op.MakeClosure)) this.staying.add(procedure);
    }
  }

  /** Call it on each function in `bottomUp`'s order, once it has its last shape. */
  consider(index: number): void {
    const callee = this.procedures.get(index) as Procedure;
    if (!isMovable(callee) || callee.body.some((statement) => calleeOf(statement) === index)) return;
    const keepsNothing = callee.body.length === 1 || callee.slots === 0;
    const callers = (this.callers.get(index) ?? []).filter(
      (caller) => isOpen(caller) && !caller.isApart && (keepsNothing || !this.staying.has(caller)),
    );
    const bytes = callee.body.reduce((sum, statement) => sum + sizeOf(statement), 0);
    const growth = bytes - CALL_BYTES - PARAMETER_BYTES * callee.parameters - SPEED_BYTES;
    const saving = callers.length === this.references.get(index) ? bytes + FUNCTION_BYTES : 0;
    if (callee.isInline || callers.length * growth <= saving) this.chosen.set(index, callers);
  }

  /** False if there was nothing to inline. */
  inlineInto(caller: Procedure): boolean {
    const isChosen = (statement: Node): boolean =>
      this.chosen.get(calleeOf(statement) ?? -1)?.includes(caller) ?? false;
    if (!caller.body.some(isChosen)) return false;
    caller.body = caller.body.flatMap((statement) =>
      isChosen(statement)
        ? expand(statement, caller, this.procedures.get(calleeOf(statement) as number) as Procedure)
        : [statement],
    );
    return true;
  }
}
