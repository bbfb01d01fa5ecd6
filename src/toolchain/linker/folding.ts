// Computes at build time what inlining has left constant, and takes the shorter of two instructions.
import type { Node, Procedure } from "./code.js";
import { node, Op } from "./code.js";
import { isLiteral } from "./effects.js";

const ARITHMETIC: Record<number, ((a: number, b: number) => number | boolean) | undefined> = {
  [Op.Add]: (a, b) => a + b,
  [Op.Subtract]: (a, b) => a - b,
  [Op.Multiply]: (a, b) => a * b,
  [Op.BitAnd]: (a, b) => a & b,
  [Op.BitOr]: (a, b) => a | b,
  [Op.BitXor]: (a, b) => a ^ b,
  [Op.ShiftLeft]: (a, b) => a << b,
  [Op.ShiftRight]: (a, b) => a >> b,
  [Op.Equal]: (a, b) => a === b,
  [Op.NotEqual]: (a, b) => a !== b,
  [Op.Less]: (a, b) => a < b,
  [Op.AtMost]: (a, b) => a <= b,
};
/** Well within what an instruction can carry. */
const FOLDED_MAX = 2 ** 30;

const truth = (isTrue: boolean): Node => node(isTrue ? Op.True : Op.False);

function folded(expression: Node): Node {
  const { op, args } = expression;
  for (let i = 0; i < args.length; i++) args[i] = folded(args[i]);
  const [left, right] = args;
  if (op === Op.IsUndefined && isLiteral(left)) return truth(left.op === Op.Undefined);
  if (op === Op.Equal && right.op === Op.Undefined) return folded(node(Op.IsUndefined, 0, [left]));
  if (op === Op.NotEqual && right.op === Op.Undefined)
    return folded(node(Op.Not, 0, [node(Op.IsUndefined, 0, [left])]));
  if (op === Op.Not && (left.op === Op.True || left.op === Op.False)) return truth(left.op === Op.False);
  if (right?.op !== Op.Integer || left.op !== Op.Integer) return expression;
  const result = ARITHMETIC[op]?.(left.n, right.n);
  if (typeof result === "boolean") return truth(result);
  // The runtime's integers have no -0.
  return result !== undefined && Math.abs(result) < FOLDED_MAX ? node(Op.Integer, result + 0) : expression;
}

export function foldConstants({ body }: Procedure): void {
  for (const { args } of body) for (let i = 0; i < args.length; i++) args[i] = folded(args[i]);
}
