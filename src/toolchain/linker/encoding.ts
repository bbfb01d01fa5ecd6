// Between a function's bytes and its trees.
import type { Node } from "./code.js";
import { isLiteral } from "./effects.js";
import { FIRST_LONG_NUMBER, isJump, newLabel, node, Op, SMALL } from "./code.js";

const PROPERTY = { argumentCount: 0x0f, isStatement: 0x10, takesNumber: 0x20 };
const NEGATIVE = 4;

let properties = "";

/** The compiler's table `OP_PROPS`, with a character of flags for each instruction. */
export function useInstructionSet(table: string): void {
  properties = table;
}

function realOp(op: Op): Op {
  return op === Op.Shared ? Op.Local : op === Op.StoreShared ? Op.StoreLocal : op;
}

const takesNumber = (op: Op): boolean => (properties.charCodeAt(realOp(op)) & PROPERTY.takesNumber) !== 0;
const isSmall = ({ op, n }: Node): boolean => op === Op.Integer && n >= SMALL.lowest && n <= SMALL.highest;

/** `placeAt` is asked for rising offsets. */
export function decode(code: Buffer, placeAt: (offset: number) => number): Node[] {
  const statements: [at: number, statement: Node][] = [];
  const labels = new Map<number, number>();
  const stack: Node[] = [];
  // Zeros pad the end.
  for (let at = 0, startsAt = 0; at < code.length && code[at] !== 0;) {
    const opAt = at;
    const op = code[at++];
    if (op >= SMALL.op) {
      stack.push(node(Op.Integer, op - SMALL.op + SMALL.lowest));
      continue;
    }
    let n = takesNumber(op) ? code[at++] : 0;
    if (n >= FIRST_LONG_NUMBER) {
      const length = (n & 3) + 1;
      n = (code.readUIntBE(at, length) * (n & NEGATIVE ? -1 : 1)) | 0;
      at += length;
    }
    const flags = properties.charCodeAt(op);
    const decoded = node(op, n, stack.splice(stack.length - (flags & PROPERTY.argumentCount)));
    if (!(flags & PROPERTY.isStatement)) {
      stack.push(decoded);
      continue;
    }
    if (isJump(decoded)) labels.set(opAt + n, (decoded.n = labels.get(opAt + n) ?? newLabel()));
    decoded.place = placeAt(opAt);
    statements.push([startsAt, decoded]);
    startsAt = at;
  }
  return statements.flatMap(([at, statement]) => {
    const label = labels.get(at);
    return label === undefined ? [statement] : [node(Op.Label, label), statement];
  });
}

function numberBytes(n: number): number[] {
  if (n >= 0 && n < FIRST_LONG_NUMBER) return [n];
  const digits: number[] = [];
  for (let rest = Math.abs(n); rest > 0; rest = Math.floor(rest / 256)) digits.unshift(rest & 0xff);
  return [FIRST_LONG_NUMBER | (n < 0 ? NEGATIVE : 0) | (digits.length - 1), ...digits];
}

/** Bytes, taking every index and jump to be short. */
export function sizeOf(root: Node): number {
  if (root.op === Op.Label) return 0;
  const own = isSmall(root) || !takesNumber(root.op) ? 1 : root.op === Op.Integer ? 1 + numberBytes(root.n).length : 2;
  return root.args.reduce((sum, arg) => sum + sizeOf(arg), own);
}

/** It never changes, and is no longer than a local. */
export const isConstant = (value: Node): boolean => isLiteral(value) && sizeOf(value) <= 2;

function emit(root: Node, out: number[]): void {
  for (const arg of root.args) emit(arg, out);
  if (isSmall(root)) out.push(SMALL.op + root.n - SMALL.lowest);
  else if (root.op !== Op.Label) out.push(realOp(root.op));
  if (!isSmall(root) && !isJump(root) && takesNumber(root.op)) out.push(...numberBytes(root.n));
}

/** Every jump gets the shortest form that reaches. The stock compiler always takes three bytes. */
export function encode(body: Node[]): { code: Buffer; lengths: number[] } {
  const heads = body.map((statement) => {
    const out: number[] = [];
    emit(statement, out);
    return out;
  });
  const offsets = body.map((statement): number[] => (isJump(statement) ? [0] : []));
  for (let hasGrown = true; hasGrown;) {
    hasGrown = false;
    const places = new Map<number, number>();
    let at = 0;
    const opPlaces = body.map(({ op, n }, i) => {
      if (op === Op.Label) places.set(n, at);
      at += heads[i].length + offsets[i].length;
      return at - offsets[i].length - 1;
    });
    body.forEach((statement, i) => {
      if (!isJump(statement)) return;
      const offset = numberBytes((places.get(statement.n) as number) - opPlaces[i]);
      hasGrown ||= offset.length !== offsets[i].length;
      offsets[i] = offset;
    });
  }
  const bytes = body.flatMap((_, i) => [...heads[i], ...offsets[i]]);
  const lengths = body.map((_, i) => heads[i].length + offsets[i].length);
  return { code: Buffer.concat([Buffer.from(bytes)], (bytes.length + 3) & ~3), lengths };
}
