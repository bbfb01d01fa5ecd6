// DeviceScript's bytecode as trees. A function is a list of statements, and only statements have effects.
import type { Declaration } from "./facts.js";

/** The instructions that the passes tell apart, numbered as in the runtime's devs_bytecode.h. */
export const enum Op {
  BuiltInObject = 1,
  Call0 = 2,
  Call8 = 10,
  IndexDelete = 11,
  Return = 12,
  Jump = 13,
  JumpUnless = 14,
  Bind = 15,
  ObjectField = 16,
  StoreLocal = 17,
  StoreGlobal = 18,
  StoreBuffer = 19,
  Infinity = 20,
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
  SpecPrototype = 34,
  StaticBuffer = 35,
  BuiltInString = 36,
  AsciiString = 37,
  Utf8String = 38,
  Function = 39,
  Integer = 40,
  Float = 41,
  LoadBuffer = 43,
  Result = 44,
  TypeCode = 45,
  Undefined = 46,
  IsUndefined = 47,
  True = 48,
  False = 49,
  ToBoolean = 50,
  NaN = 51,
  BitNot = 53,
  IsNaN = 54,
  Not = 56,
  /** The runtime's `to_int`, which the compiler never emits. It marks a key whose type is number, and is not linked. */
  NumericKey = 57,
  Add = 58,
  Subtract = 59,
  Multiply = 60,
  BitAnd = 62,
  BitOr = 63,
  BitXor = 64,
  ShiftLeft = 65,
  ShiftRight = 66,
  ShiftRightUnsigned = 67,
  Equal = 68,
  AtMost = 69,
  Less = 70,
  NotEqual = 71,
  IsNullish = 72,
  StoreClosure = 73,
  LoadClosure = 74,
  MakeClosure = 75,
  TypeName = 76,
  JumpIfNoResult = 78,
  CallArray = 79,
  Try = 80,
  EndTry = 81,
  Catch = 82,
  Finally = 83,
  Throw = 84,
  Rethrow = 85,
  ThrowJump = 86,
  New = 88,
  InstanceOf = 89,
  Null = 90,
  LooseEqual = 91,
  LooseNotEqual = 92,
  StoreResult = 93,
  Spec = 94,
  /** Ours: where a jump lands. */
  Label = 200,
  /** Ours: a local that a closure shares, which may therefore change during any call. */
  Shared,
  StoreShared,
}

/** What the analysis has proved of one read. Without its word, a read may throw, change and allocate. */
export const enum Trait {
  NeverThrows = 1,
  /** It gives the same whenever it is made, if its arguments do. */
  Stable = 2,
  /** It gives no function, which a read may bind to a new object each time. */
  Repeatable = 4,
  All = 7,
}

export interface Node {
  op: Op;
  /** The number in the instruction. For a jump or a label, the label's id. */
  n: number;
  args: Node[];
  traits: number;
  /** A statement's span in the stock image, counted from 1, or 0 if a pass made it. */
  place: number;
}

export const FLAG = { needsThis: 1, isConstructor: 2, hasRest: 4 };

export interface Procedure extends Declaration {
  name: number;
  flags: number;
  parameters: number;
  slots: number;
  tryFrames: number;
  body: Node[];
  /** The slots that its closures use. */
  shared: Set<number>;
}

/** The register that a call leaves its value in, treated as one more local. */
export const RESULT = -1;
/** Integers in this range are one byte: the instruction itself. */
export const SMALL = { op: 0x80, lowest: -16, highest: 111 };
export const FIRST_LONG_NUMBER = 0xf8;
export const STACK_VALUES_MAX = 16;

/** The top level, and the function that it calls first, which defines every method. */
export const MAIN = 0;
export const DEFINITIONS = 1;

/** Globals that the linker makes are numbered from these, clear of the program's own. */
export const FIRST_FIELD_GLOBAL = 0x10000;
export const FIRST_SINGLETON = 0x20000;
/** The global that holds an object which is made once. It is read only after it is set. */
export const isSingleton = ({ op, n }: Node): boolean => op === Op.Global && n >= FIRST_SINGLETON;

export const node = (op: Op, n = 0, args: Node[] = [], traits = 0, place = 0): Node => ({ op, n, args, traits, place });
export const copyOf = ({ op, n, args, traits, place }: Node): Node => node(op, n, args.map(copyOf), traits, place);

/** The passes that reshape a function know nothing of `try`, and a user's functions keep their shape. */
export const isOpen = ({ origin, tryFrames }: Procedure): boolean => origin !== "user" && tryFrames === 0;

let labels = 0;
export const newLabel = (): number => ++labels;

export const isCall = ({ op }: Node): boolean => op >= Op.Call0 && op <= Op.Call8;
export const isField = ({ op }: Node): boolean => op >= Op.BuiltInField && op <= Op.Utf8Field;
export const isString = ({ op }: Node): boolean => op >= Op.BuiltInString && op <= Op.Utf8String;
export const calleeOf = (statement: Node): number | undefined =>
  isCall(statement) && statement.args[0].op === Op.Function ? statement.args[0].n : undefined;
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

export function contains(root: Node, test: (part: Node) => boolean): boolean {
  if (test(root)) return true;
  for (const arg of root.args) if (contains(arg, test)) return true;
  return false;
}

export const uses = ({ body }: Procedure, ...ops: Op[]): boolean =>
  body.some((statement) => contains(statement, ({ op }) => ops.includes(op)));

export const isSame = (a: Node, b: Node): boolean =>
  a.op === b.op && a.n === b.n && a.args.every((arg, i) => isSame(arg, b.args[i]));

/** The values that it needs on the stack at once. */
export const depthOf = ({ args }: Node): number => args.reduce((most, arg, i) => Math.max(most, i + depthOf(arg)), 1);
