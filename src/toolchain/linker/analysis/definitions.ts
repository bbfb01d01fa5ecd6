// The statements by which the stock compiler builds classes. They run before all else, in a function of their own.
import type { Node } from "../code.js";
import { isCall, isString, Op } from "../code.js";

/** Among the runtime's own strings. */
const PROTOTYPE = 52;
const SET_PROTOTYPE_OF = 121;

/** The constructor in `Class.prototype`. */
export const classOf = ({ op, n, args }: Node): number | undefined =>
  op === Op.BuiltInField && n === PROTOTYPE && args[0].op === Op.Function ? args[0].n : undefined;

/** `owner.name = function`. */
export function isDefinition({ op, args: [owner, name, method] }: Node): boolean {
  if (op !== Op.IndexSet || !isString(name) || method.op !== Op.Function) return false;
  return classOf(owner) !== undefined || [Op.Function, Op.BuiltInObject, Op.SpecPrototype].includes(owner.op);
}

/** The subclass in `Object.setPrototypeOf(Subclass.prototype, parent)`. */
export function subclassOf(statement: Node): number | undefined {
  const [callee, child, parent] = statement.args;
  if (!isCall(statement) || callee.op !== Op.ObjectField || callee.n !== SET_PROTOTYPE_OF || !parent) return undefined;
  return classOf(parent) !== undefined || parent.op === Op.BuiltInObject ? classOf(child) : undefined;
}

/** The base class in `super(...)`. */
export function baseOf(statement: Node): number | undefined {
  const [callee] = statement.args;
  return isCall(statement) && callee.op === Op.Bind && callee.args[0].op === Op.Function ? callee.args[0].n : undefined;
}
