// Removes stores to locals, by computing a value where it is used.
import type { Node, Procedure } from "./code.js";
import {
  contains,
  copyOf,
  depthOf,
  fallsThrough,
  isJump,
  Op,
  slotRead,
  slotStored,
  slotWritten,
  walk,
} from "./code.js";
import { sizeOf } from "./encoding.js";
import { Flow, has, impliedReads, slotsIn } from "./flow.js";

/** The runtime's stack holds 16 values. */
const DEPTH_MAX = 15;

/** Says whether a read always gives the same for the same object. */
export type IsFixed = (read: Node) => boolean;

const READS_MEMORY = new Set([
  Op.Global,
  Op.Shared,
  Op.LoadClosure,
  Op.Index,
  Op.BuiltInField,
  Op.AsciiField,
  Op.Utf8Field,
  Op.LoadBuffer,
]);

const leavesMemory = (statement: Node): boolean =>
  isJump(statement) ||
  slotStored(statement) !== undefined ||
  (statement.op >= Op.AllocMap && statement.op <= Op.AllocBuffer);

interface Reach {
  uses: Node[];
  /** Nothing else reads what was stored. */
  isWhole: boolean;
}

/** The reads of the store at `from`, in the straight run after it in which its value can be computed afresh. */
function reachOf(procedure: Procedure, from: number, flow: Flow, isFixed: IsFixed): Reach {
  const { body } = procedure;
  const slot = slotStored(body[from]) as number;
  const [value] = body[from].args;
  const inputs = slotsIn(value);
  const depth = depthOf(value);
  const readsMemory = contains(value, (part) => READS_MEMORY.has(part.op) && !isFixed(part));
  const uses: Node[] = [];
  let isWhole = true;
  for (let at = from + 1; has(flow.liveIn[at], slot); at++) {
    const statement = body[at];
    if (statement.op === Op.Label || depthOf(statement) + depth - 1 > DEPTH_MAX) return { uses, isWhole: false };
    walk(statement, (part) => slotRead(part) === slot && uses.push(part));
    if (has(impliedReads(statement, procedure), slot)) isWhole = false;
    if (isJump(statement) && has(flow.liveAt(statement.n), slot)) isWhole = false;
    const written = slotWritten(statement);
    if (written === slot || !fallsThrough(statement)) break;
    const isSpoilt = (written !== undefined && has(inputs, written)) || (readsMemory && !leavesMemory(statement));
    if (isSpoilt) return { uses, isWhole: isWhole && !has(flow.liveIn[at + 1], slot) };
  }
  return { uses, isWhole };
}

export function dropTemporaries(procedure: Procedure, isFixedOutside: IsFixed): void {
  // A constructor, inlined or not, is where a fixed field is set.
  const written = new Set(procedure.body.filter(({ op }) => op === Op.IndexSet).map(({ args }) => args[1].n));
  const isFixed: IsFixed = (read) => isFixedOutside(read) && !written.has(read.n);
  const flow = new Flow(procedure);
  // Going forwards keeps `flow` good enough: a value moves only past statements that leave its inputs alone.
  procedure.body = procedure.body.filter((statement, at) => {
    const slot = slotStored(statement);
    if (slot === undefined) return true;
    const [value] = statement.args;
    if (slotRead(value) === slot) return false;
    const { uses, isWhole } = reachOf(procedure, at, flow, isFixed);
    const extra = uses.reduce((sum, use) => sum + sizeOf(value) - sizeOf(use), 0);
    const isDropped = isWhole && extra <= sizeOf(statement);
    if (isDropped || (sizeOf(value) === 1 && extra < 0)) for (const use of uses) Object.assign(use, copyOf(value));
    return !isDropped;
  });
}
