// DeviceScript's bytecode as trees. A function is a list of statements, and only statements have effects.
import type { Origin } from "./receivers.js";

/** The instructions that the passes tell apart, numbered as in the runtime's devs_bytecode.h. */
export const enum Op {
  BuiltInObject = 1,
  Call0 = 2,
  Call8 = 10,
  IndexDelete = 11,
  Return = 12,
  Jump = 13,
  JumpUnless = 14,
  ObjectField = 16,
  StoreLocal = 17,
  StoreGlobal = 18,
  StoreBuffer = 19,
  Local = 21,
  Global = 22,
  Index = 24,
  IndexSet = 25,
  BuiltInField = 26,
  AsciiField = 27,
  Utf8Field = 28,
  MathField = 29,
  DsField = 30,
  AllocMap = 31,
  AllocArray = 32,
  AllocBuffer = 33,
  BuiltInString = 36,
  AsciiString = 37,
  Function = 39,
  Integer = 40,
  LoadBuffer = 43,
  Result = 44,
  Undefined = 46,
  True = 48,
  False = 49,
  ToBoolean = 50,
  BitNot = 53,
  Not = 56,
  Add = 58,
  BitAnd = 62,
  BitOr = 63,
  ShiftRightUnsigned = 67,
  Equal = 68,
  NotEqual = 71,
  StoreClosure = 73,
  LoadClosure = 74,
  MakeClosure = 75,
  JumpIfNoResult = 78,
  CallArray = 79,
  Try = 80,
  EndTry = 81,
  Throw = 84,
  ThrowJump = 86,
  New = 88,
  StoreResult = 93,
  /** Ours: where a jump lands. */
  Label = 200,
  /** Ours: a local that a closure shares, which may therefore change during any call. */
  Shared,
  StoreShared,
}

export interface Node {
  op: Op;
  /** The number in the instruction. For a jump or a label, the label's id. */
  n: number;
  args: Node[];
}

export const FLAG = { needsThis: 1, isConstructor: 2, hasRest: 4 };

export interface Procedure {
  name: number;
  flags: number;
  parameters: number;
  slots: number;
  tryFrames: number;
  body: Node[];
  /** The slots that its closures use. */
  shared: Set<number>;
  /** A user's own functions keep their shape, and so their stack traces. */
  origin: Origin;
}

/** The register that a call leaves its value in, treated as one more local. */
export const RESULT = -1;
/** Integers in this range are one byte: the instruction itself. */
export const SMALL = { op: 0x80, lowest: -16, highest: 111 };
export const FIRST_LONG_NUMBER = 0xf8;

/** Globals that the linker makes are numbered from this, clear of the program's own. */
export const FIRST_SINGLETON = 0x10000;
export const isSingleton = ({ op, n }: Node): boolean => op === Op.Global && n >= FIRST_SINGLETON;

export const node = (op: Op, n = 0, args: Node[] = []): Node => ({ op, n, args });
export const copyOf = ({ op, n, args }: Node): Node => node(op, n, args.map(copyOf));

let labels = 0;
export const newLabel = (): number => ++labels;

export const isCall = ({ op }: Node): boolean => op >= Op.Call0 && op <= Op.Call8;
export const isJump = ({ op }: Node): boolean =>
  op === Op.Jump ||
  op === Op.JumpUnless ||
  op === Op.JumpIfNoResult ||
  op === Op.Try ||
  op === Op.EndTry ||
  op === Op.ThrowJump;
export const fallsThrough = ({ op }: Node): boolean => op !== Op.Jump && op !== Op.Return && op !== Op.Throw;

/** The local that an expression is, if it is one. */
export const slotRead = ({ op, n }: Node): number | undefined =>
  op === Op.Local ? n : op === Op.Result ? RESULT : undefined;
/** The local that a statement gives its one argument to. */
export const slotStored = ({ op, n }: Node): number | undefined =>
  op === Op.StoreLocal ? n : op === Op.StoreResult ? RESULT : undefined;

export function slotWritten(statement: Node): number | undefined {
  const { op } = statement;
  const leavesResult =
    isCall(statement) || op === Op.CallArray || op === Op.IndexDelete || (op >= Op.AllocMap && op <= Op.AllocBuffer);
  return leavesResult ? RESULT : slotStored(statement);
}

export function walk(root: Node, visit: (part: Node) => void): void {
  for (const arg of root.args) walk(arg, visit);
  visit(root);
}

export function walkAll(procedure: Procedure, visit: (part: Node) => void): void {
  for (const statement of procedure.body) walk(statement, visit);
}

export const contains = (root: Node, test: (part: Node) => boolean): boolean =>
  test(root) || root.args.some((arg) => contains(arg, test));

export const isSame = (a: Node, b: Node): boolean =>
  a.op === b.op && a.n === b.n && a.args.every((arg, i) => isSame(arg, b.args[i]));

/** The values that it needs on the stack at once. */
export const depthOf = ({ args }: Node): number => args.reduce((most, arg, i) => Math.max(most, i + depthOf(arg)), 1);
