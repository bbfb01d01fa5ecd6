// A function costs 16 bytes of table, and each call allocates a frame. So small helpers go into their callers.
import type { Node, Procedure } from "./code.js";
import { contains, copyOf, isCall, isJump, newLabel, node, Op, RESULT, walk, walkAll } from "./code.js";
import { sizeOf } from "./encoding.js";
import { Flow, membersOf } from "./flow.js";

/** Its entry in the table, and half the padding. */
const FUNCTION_BYTES = 18;
/** Naming the function, the call, the return and taking the result. */
const CALL_BYTES = 5;
/** An argument is usually computed just where its parameter is read. */
const PARAMETER_BYTES = 1.5;
/** `ds.sleep`, `ds.suspend` and `ds.delay`, among the runtime's own strings. */
const WAITS = new Set([74, 140, 167]);

type Procedures = Map<number, Procedure>;

const uses = ({ body }: Procedure, ...ops: Op[]): boolean =>
  body.some((statement) => contains(statement, ({ op }) => ops.includes(op)));

/** Its statements would mean the same in another function's frame. */
export const isMovable = (procedure: Procedure): boolean =>
  procedure.origin !== "user" &&
  procedure.flags === 0 &&
  procedure.tryFrames === 0 &&
  !uses(procedure, Op.MakeClosure, Op.LoadClosure, Op.StoreClosure);

export const calleeOf = (statement: Node): number | undefined =>
  isCall(statement) && statement.args[0].op === Op.Function ? statement.args[0].n : undefined;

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
  const end = newLabel();
  const labels = new Map(callee.body.filter(({ op }) => op === Op.Label).map(({ n }) => [n, newLabel()]));
  const body = callee.body.map(copyOf).flatMap((statement) => {
    walk(statement, (part) => (part.op === Op.Local || part.op === Op.StoreLocal) && (part.n += base));
    if (isJump(statement) || statement.op === Op.Label) statement.n = labels.get(statement.n) as number;
    return statement.op === Op.Return ? [node(Op.StoreResult, 0, statement.args), node(Op.Jump, end)] : [statement];
  });
  return [...entry, ...body, node(Op.Label, end)];
}

/** Decides which calls to inline, from the program as it is when this is made. */
export class Inliner {
  private readonly callers = new Map<number, Procedure[]>();
  private readonly references = new Map<number, number>();
  private readonly lingering = new Set<Procedure>();
  private readonly chosen = new Set<number>();

  constructor(private readonly procedures: Procedures) {
    for (const procedure of bottomUp(procedures).map((index) => procedures.get(index) as Procedure)) {
      walkAll(
        procedure,
        ({ op, n }) => op === Op.Function && this.references.set(n, (this.references.get(n) ?? 0) + 1),
      );
      const callees = procedure.body.map(calleeOf).filter((index) => index !== undefined);
      for (const index of callees) this.callers.set(index, [...(this.callers.get(index) ?? []), procedure]);
      const waits = procedure.body.some((one) => contains(one, ({ op, n }) => op === Op.DsField && WAITS.has(n)));
      if (waits || callees.some((index) => this.lingering.has(procedures.get(index) as Procedure)))
        this.lingering.add(procedure);
    }
  }

  /** Call it on each function in `bottomUp`'s order, once it has its last shape. */
  consider(index: number): void {
    const callee = this.procedures.get(index) as Procedure;
    const callers = this.callers.get(index) ?? [];
    if (!isMovable(callee) || callers.length !== this.references.get(index)) return;
    if (callee.body.some((statement) => calleeOf(statement) === index)) return;
    const isOneExpression = callee.body.length === 1;
    // A frame that stays, asleep or in a closure, would keep the callee's garbage alive in its slots.
    const stays = (caller: Procedure): boolean => this.lingering.has(caller) || uses(caller, Op.MakeClosure);
    if (
      callers.some((caller) => caller.origin === "user" || caller.tryFrames > 0 || (stays(caller) && !isOneExpression))
    )
      return;
    const bytes = callee.body.reduce((sum, statement) => sum + sizeOf(statement), 0);
    const growth = bytes - CALL_BYTES - PARAMETER_BYTES * callee.parameters;
    if (callers.length * growth <= bytes + FUNCTION_BYTES) this.chosen.add(index);
  }

  /** False if there was nothing to inline. */
  inlineInto(caller: Procedure): boolean {
    if (!caller.body.some((statement) => this.chosen.has(calleeOf(statement) ?? -1))) return false;
    caller.body = caller.body.flatMap((statement) => {
      const index = calleeOf(statement);
      const isChosen = index !== undefined && this.chosen.has(index);
      return isChosen ? expand(statement, caller, this.procedures.get(index) as Procedure) : [statement];
    });
    return true;
  }
}
