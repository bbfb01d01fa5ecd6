// What an expression can do besides giving a value. A pass asks here before it drops, moves or repeats one.
import type { Node, Procedure } from "./code.js";
import { contains, isField, isOpen, isSame, isSingleton, isString, node, Op, Trait } from "./code.js";

const LITERALS = new Set([
  Op.Integer,
  Op.Float,
  Op.Function,
  Op.StaticBuffer,
  Op.Undefined,
  Op.Null,
  Op.True,
  Op.False,
  Op.NaN,
  Op.Infinity,
]);
/** Besides the reads of fields. Each throws only a TypeError, so their order among themselves does not matter. */
const THROWERS = new Set([Op.Index, Op.LoadBuffer, Op.New, Op.InstanceOf]);
/** Besides the reads of fields. `+` turns a buffer into the text of its bytes. */
const READERS = new Set([
  Op.Global,
  Op.Shared,
  Op.LoadClosure,
  Op.Index,
  Op.LoadBuffer,
  Op.ObjectField,
  Op.MathField,
  Op.DsField,
  Op.InstanceOf,
  Op.Add,
]);

export const isLiteral = (value: Node): boolean => LITERALS.has(value.op) || isString(value) || isSingleton(value);

const throws = (part: Node): boolean => !(part.traits & Trait.NeverThrows) && (isField(part) || THROWERS.has(part.op));
const changes = (part: Node): boolean =>
  !(part.traits & Trait.Stable) && (isField(part) || READERS.has(part.op)) && !isSingleton(part);
const binds = (part: Node): boolean =>
  !(part.traits & Trait.Repeatable) && (isField(part) || part.op === Op.Index || part.op === Op.Bind);

export const canThrow = (value: Node): boolean => contains(value, throws);
export const readsMemory = (value: Node): boolean => contains(value, changes);
export const isRepeatable = (value: Node): boolean => !contains(value, binds);

/** The parts of a value that must still be computed when nobody wants it, because they may throw. */
export const residueOf = (value: Node): Node[] => (throws(value) ? [value] : value.args.flatMap(residueOf));

const scratchSlots = new WeakMap<Procedure, number>();

/** Statements that compute the values only for what they may throw. */
export function checksOf(values: Node[], procedure: Procedure, place: number): Node[] {
  const residue = values.flatMap(residueOf);
  return residue
    .filter((part, i) => residue.findIndex((other) => isSame(other, part)) === i)
    .map((part) => node(Op.StoreLocal, scratchSlot(procedure), [part], 0, place));
}

/** The passes give an open function its slots afresh. Any other has one slot for all its checks. */
function scratchSlot(procedure: Procedure): number {
  if (isOpen(procedure)) return procedure.slots++;
  if (!scratchSlots.has(procedure)) scratchSlots.set(procedure, procedure.slots++);
  return scratchSlots.get(procedure) as number;
}
