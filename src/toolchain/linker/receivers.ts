// Bytecode calls every method by name. Only the compiler's type checker knows which method a call means, so it is
// asked while the compiler runs, and each such name is emitted as a tag that `devirtualise` resolves. So is each
// field of a packed class.
import { Op } from "./code.js";
import { SINGLETONS } from "./constants.js";
import type { Field, Layouts } from "./packing.js";

/** The parts of TypeScript's syntax trees, symbols and types that are used here. */
interface Syntax {
  parent: Syntax;
  name?: { text: string };
  argumentExpression?: { text?: string };
  expression: Syntax;
  heritageClauses?: { token: number; getText(): string }[];
  symbol?: TsSymbol;
  getSourceFile(): { fileName: string };
}
interface TsSymbol {
  flags: number;
  valueDeclaration?: Syntax;
  declarations?: Syntax[];
  members?: Map<string, TsSymbol>;
  parent?: TsSymbol;
  getJsDocTags(): { name: string }[];
}
type Type = object;

/** Its argument is its place in the table that `op` names. */
interface EmittedString {
  op: Op;
  args: [{ numValue: number }];
}

/** The compiler's `Program`. */
export interface Compilation {
  checker: {
    getSymbolAtLocation(syntax: Syntax): TsSymbol | undefined;
    getTypeAtLocation(syntax: Syntax): Type;
    getDeclaredTypeOfSymbol(symbol: TsSymbol): Type;
    isTypeAssignableTo(source: Type, target: Type): boolean;
  };
  writer: { emitString(text: string): EmittedString };
  procs: { index: number; sourceNode: Syntax }[];
  asciiLiterals: string[];
  tryEmitIndex(expression: Syntax): { idx: unknown } | null;
}

export type Origin = "systole" | "stock" | "user";

export interface Facts {
  /** By function. */
  origins: Origin[];
  /** The function that each tag stands for, by the tag's place among the ASCII strings. */
  tags: Map<number, number>;
  /** Methods that nothing can reach by name: no interface that their class fits is ever asked for them. */
  sealed: Set<number>;
  layouts: Layouts;
}

const SYMBOL = { property: 4, class: 32, method: 8192 };

const isMethod = (syntax: Syntax | undefined): syntax is Syntax =>
  !!((syntax?.symbol?.flags ?? 0) & SYMBOL.method && (syntax?.parent.symbol?.flags ?? 0) & SYMBOL.class);
const isStatic = (method: Syntax): boolean =>
  /^\s*(\w+\s+)?static\b/.test((method as never as { getText(): string }).getText());
const inherits = ({ parent }: Syntax): boolean =>
  !!parent.heritageClauses?.some((one) => one.getText().startsWith("extends"));

const isConstructorOf = (syntax: Syntax, owner: TsSymbol): boolean =>
  syntax === owner.valueDeclaration || syntax === (owner.members?.get("__constructor")?.declarations?.[0] ?? null);
const isField = ({ flags }: TsSymbol): boolean => (flags & SYMBOL.property) !== 0;

function packedFieldNames(owner: TsSymbol): string[] {
  if (!(owner.flags & SYMBOL.class) || !owner.getJsDocTags().some(({ name }) => name === "packed")) return [];
  const fields = [...(owner.members ?? [])].filter(([name, member]) => isField(member) && !SINGLETONS.includes(name));
  return fields.map(([name]) => name);
}

/** Gives a packed field's tag, and notes the fields of its class. */
function tagField({ writer }: Compilation, packed: Map<TsSymbol, Field[]>, owner: TsSymbol, name: string): unknown {
  const names = packedFieldNames(owner);
  if (!names.includes(name)) return undefined;
  const place = packed.has(owner) ? [...packed.keys()].indexOf(owner) : packed.size;
  const tagOf = (field: string): EmittedString => writer.emitString(`@${place}.${field}`);
  const fieldOf = (field: string): Field => {
    const { op, args } = writer.emitString(field);
    return { name: ((op - Op.BuiltInString + 1) << 14) | args[0].numValue, tag: tagOf(field).args[0].numValue };
  };
  if (!packed.has(owner)) packed.set(owner, names.map(fieldOf));
  return tagOf(name);
}

/** Call it before the compilation emits, and what it gives afterwards. */
export function watchReceivers(compilation: Compilation, originOf: (path: string) => Origin): () => Facts {
  const tagged: Syntax[] = [];
  const packed = new Map<TsSymbol, Field[]>();
  const receivers = new Map<string, Set<Type>>();
  const isOurs = (syntax: Syntax): boolean => originOf(syntax.getSourceFile().fileName) === "systole";
  const emitIndex = compilation.tryEmitIndex;

  compilation.tryEmitIndex = (access) => {
    const emitted = emitIndex.call(compilation, access);
    const name = access.name?.text ?? access.argumentExpression?.text;
    if (!emitted || name === undefined) return emitted;
    const { checker, writer } = compilation;
    const symbol = checker.getSymbolAtLocation(access);
    const member = symbol?.valueDeclaration;
    const idx = member && symbol.parent && isOurs(member) && tagField(compilation, packed, symbol.parent, name);
    if (idx) return { ...emitted, idx };
    if (isMethod(member) && isOurs(member) && !isStatic(member)) {
      if (!tagged.includes(member)) tagged.push(member);
      return { ...emitted, idx: writer.emitString(`@${tagged.indexOf(member)}`) };
    }
    receivers.set(name, (receivers.get(name) ?? new Set()).add(checker.getTypeAtLocation(access.expression)));
    return emitted;
  };

  return () => {
    const { checker, procs, asciiLiterals } = compilation;
    const methods = procs.filter(({ sourceNode }) => isMethod(sourceNode));
    const overriding = new Set(
      methods.filter(({ sourceNode }) => inherits(sourceNode)).map((one) => one.sourceNode.name?.text),
    );
    const isSealed = (method: Syntax): boolean => {
      const name = method.name?.text ?? "";
      const instance = checker.getDeclaredTypeOfSymbol(method.parent.symbol as TsSymbol);
      const fits = [...(receivers.get(name) ?? [])].some((type) => checker.isTypeAssignableTo(instance, type));
      return isOurs(method) && !isStatic(method) && !overriding.has(name) && !fits;
    };
    const tags = methods.map(({ index, sourceNode }): [number, number] => [
      asciiLiterals.indexOf(`@${tagged.indexOf(sourceNode)}`),
      index,
    ]);
    // A class that is never made has no constructor.
    const makerOf = (owner: TsSymbol, place: number): number =>
      procs.find(({ sourceNode }) => isConstructorOf(sourceNode, owner))?.index ?? -1 - place;
    return {
      layouts: new Map([...packed].map(([owner, fields], place) => [makerOf(owner, place), fields])),
      origins: procs.map(({ sourceNode }) => originOf(sourceNode.getSourceFile().fileName)),
      tags: new Map(tags.filter(([tag]) => tag >= 0)),
      sealed: new Set(methods.filter(({ sourceNode }) => isSealed(sourceNode)).map(({ index }) => index)),
    };
  };
}
