// Removes stores to locals, by computing a value where it is used.
import type { Node, Procedure } from "./code.js";
import {
  copyOf,
  depthOf,
  fallsThrough,
  isField,
  isJump,
  isSame,
  Op,
  RESULT,
  slotRead,
  slotStored,
  slotWritten,
  STACK_VALUES_MAX,
  Trait,
  walk,
} from "./code.js";
import { canThrow, checksOf, isRepeatable, readsMemory, residueOf } from "./effects.js";
import { sizeOf } from "./encoding.js";
import { Flow, has, impliedReads, slotsIn } from "./flow.js";

/** The compiler gives an array only a small literal size, so neither throws. */
const isAllocation = ({ op }: Node): boolean => op === Op.AllocMap || op === Op.AllocArray;
/** Nobody can tell that it ran, if the function throws after it. */
const isPrivate = (statement: Node): boolean => slotStored(statement) !== undefined || isAllocation(statement);

interface Reach {
  uses: Node[];
  /** Nothing else reads what was stored. */
  isWhole: boolean;
  /** It is first read before anything can be seen to happen, so what it may throw comes in time. */
  isPrompt: boolean;
}

/** The reads of the store at `from`, in the straight run after it in which its value can be computed afresh. */
function reachOf(procedure: Procedure, from: number, flow: Flow): Reach {
  const { body } = procedure;
  const slot = slotStored(body[from]) as number;
  const [value] = body[from].args;
  const inputs = slotsIn(value);
  const depth = depthOf(value);
  const mayChange = readsMemory(value);
  const reach: Reach = { uses: [], isWhole: true, isPrompt: false };
  for (let at = from + 1, isQuiet = true; has(flow.liveIn[at], slot); at++) {
    const statement = body[at];
    if (statement.op === Op.Label || depthOf(statement) + depth > STACK_VALUES_MAX) return { ...reach, isWhole: false };
    walk(statement, (part) => slotRead(part) === slot && reach.uses.push(part));
    reach.isPrompt ||= isQuiet && reach.uses.length > 0;
    isQuiet &&= isPrivate(statement);
    if (has(impliedReads(statement, procedure), slot)) reach.isWhole = false;
    if (isJump(statement) && has(flow.liveAt(statement.n), slot)) reach.isWhole = false;
    const written = slotWritten(statement);
    if (written === slot || !fallsThrough(statement)) break;
    const leavesMemory = isJump(statement) || isPrivate(statement);
    const isSpoilt = (written !== undefined && has(inputs, written)) || (mayChange && !leavesMemory);
    if (isSpoilt) return { ...reach, isWhole: reach.isWhole && !has(flow.liveIn[at + 1], slot) };
  }
  return reach;
}

/** Whether the next statements compute a check's value anyway, before anything can be seen to happen. */
function isCheckedAnyway(body: Node[], from: number): boolean {
  const [check] = body[from].args;
  // The runtime's own properties may throw for other reasons than a missing object.
  if (!isField(check) || check.op === Op.BuiltInField) return false;
  const [object] = check.args;
  const inputs = slotsIn(object);
  const repeats = (part: Node): boolean => (isField(part) || part.op === Op.Index) && isSame(part.args[0], object);
  for (let at = from + 1; body[at].op !== Op.Label; at++) {
    let found: Node | undefined;
    walk(body[at], (part) => repeats(part) && (found ??= part));
    // That read now stands for the check.
    if (found)
      Object.assign(found, { args: [object, ...found.args.slice(1)], traits: found.traits & ~Trait.NeverThrows });
    if (found || (body[at].op === Op.IndexSet && isSame(body[at].args[0], object))) return true;
    const written = slotWritten(body[at]);
    if (!isPrivate(body[at]) || has(inputs, written as number)) break;
  }
  return false;
}

export function dropTemporaries(procedure: Procedure): void {
  const flow = new Flow(procedure);
  const { body } = procedure;
  // Going forwards keeps `flow` good enough: a value moves only past statements that leave its inputs alone.
  procedure.body = body.flatMap((statement, at) => {
    const slot = slotStored(statement);
    if (slot === undefined) return [statement];
    const [value] = statement.args;
    if (slotRead(value) === slot) return [];
    if (!has(flow.liveOut[at], slot)) {
      if (residueOf(value)[0] !== value) return checksOf([value], procedure, statement.place);
      return isCheckedAnyway(body, at) ? [] : [statement];
    }
    const { uses, isWhole, isPrompt } = reachOf(procedure, at, flow);
    const extra = uses.reduce((sum, use) => sum + sizeOf(value) - sizeOf(use), 0);
    // Each instruction is a step, so a value that is read again is better kept, unless it is a single one.
    const isCheap = uses.length === 1 || (isRepeatable(value) && (uses.length - 1) * (stepsOf(value) - 1) <= 2);
    const isDropped = isWhole && isCheap && extra <= sizeOf(statement) && (isPrompt || !canThrow(value));
    if (isDropped || (value.args.length === 0 && extra < 0)) for (const use of uses) Object.assign(use, copyOf(value));
    return isDropped ? [] : [statement];
  });
  dropIdleAllocations(procedure);
}

const stepsOf = ({ args }: Node): number => args.reduce((sum, arg) => sum + stepsOf(arg), 1);

function dropIdleAllocations(procedure: Procedure): void {
  if (!procedure.body.some(({ op }) => op === Op.AllocMap)) return;
  const { liveOut } = new Flow(procedure);
  procedure.body = procedure.body.filter(({ op }, at) => op !== Op.AllocMap || has(liveOut[at], RESULT));
}
