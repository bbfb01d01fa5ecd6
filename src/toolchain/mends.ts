// What we change in the stock compiler while it runs. Its version is pinned, so its methods stay as they are.
import type ts from "typescript";
import type { Compilation, Compiler } from "./compiler.js";
import { Op } from "./linker/code.js";
import { ownPath } from "./sources.js";

export interface Mending {
  compiler: Compiler;
  compilation: Compilation;
  isUsers(node: ts.Node): boolean;
}

const INVARIANT_FILE = "src/protocol/base/invariant.ts";

/** It fails on `{ name }` where the name is imported. It also spends a third of its time asking the same again. */
function mendSymbols({ compiler, compilation }: Mending): void {
  const { getSymAtLocation, symName } = compilation;
  const symbols = [new Map<ts.Node, ts.Symbol | undefined>(), new Map<ts.Node, ts.Symbol | undefined>()];
  compilation.getSymAtLocation = (node, isValue = false) => {
    const isShorthand = isValue && node?.parent?.kind === compiler.ts.SyntaxKind.ShorthandPropertyAssignment;
    const known = symbols[Number(isShorthand)];
    if (known.has(node)) return known.get(node);
    const found = getSymAtLocation.call(compilation, node, isValue);
    const isAlias = isShorthand && found && found.flags & compiler.ts.SymbolFlags.Alias;
    const symbol = isAlias ? compilation.checker.getAliasedSymbol(found) : found;
    known.set(node, symbol);
    return symbol;
  };
  const names = new Map<ts.Symbol | undefined, string | null>();
  compilation.symName = (symbol) => {
    if (names.has(symbol)) return names.get(symbol) as string | null;
    // Only the stock packages' names mean anything to it, with what others add to their modules. Any other need only be unique.
    const declaration =
      symbol && !(symbol.flags & compiler.ts.SymbolFlags.Alias) ? symbol.declarations?.[0] : undefined;
    const file = declaration?.getSourceFile().fileName;
    const isStock =
      file === undefined ||
      file.includes("@devicescript/") ||
      compiler.ts.findAncestor(declaration, compiler.ts.isModuleDeclaration) !== undefined;
    names.set(symbol, isStock ? symName.call(compilation, symbol) : `"${file}".${declaration?.pos}.${symbol?.name}`);
    return names.get(symbol) as string | null;
  };
}

/** Systole's files and the stock packages are type-checked before they are released, so a build checks the user's. */
function checkOnlyUsers({ compilation, isUsers }: Mending): void {
  let checker: ts.TypeChecker;
  // It asks for the type of every expression, only to refuse a promise that nobody awaits.
  let unasked: ts.Node | undefined;
  const { emitExpr } = compilation;
  compilation.emitExpr = (expression) => {
    unasked = isUsers(expression) ? undefined : expression;
    const emitted = emitExpr.call(compilation, expression);
    unasked = undefined;
    return emitted;
  };
  // The compiler sets this just before it asks for diagnostics.
  Object.defineProperty(compilation, "checker", {
    get: () => checker,
    set(made: ts.TypeChecker) {
      const { tree } = compilation;
      const { getSemanticDiagnostics } = tree;
      tree.getSemanticDiagnostics = () =>
        tree
          .getSourceFiles()
          .filter(isUsers)
          .flatMap((file) => getSemanticDiagnostics(file));
      // It resolves each call only to refuse an async function where none is expected.
      const unchecked = { parameters: [] } as unknown as ts.Signature;
      const getTypeAtLocation = (node: ts.Node): ts.Type => {
        if (node !== unasked) return made.getTypeAtLocation(node);
        unasked = undefined;
        return made.getAnyType();
      };
      checker = {
        ...made,
        getTypeAtLocation,
        getResolvedSignature: (call) => (isUsers(call) ? made.getResolvedSignature(call) : unchecked),
      };
    },
  });
}

/** Where it trips over a program, it prints its own stack and blames itself. */
function explainCrashes({ compilation }: Mending): void {
  const { handleException } = compilation;
  compilation.handleException = (statement, error) => {
    if (error.sourceNode !== undefined || error.terminateEmit || !statement)
      return handleException.call(compilation, statement, error);
    compilation.reportError(
      statement,
      `DeviceScript cannot compile this (${error.message}). A call takes 8 arguments at most, and a text 7 values.`,
    );
    throw Object.assign(error, { terminateEmit: true });
  };
}

function dropInvariants({ compiler, compilation, isUsers }: Mending): void {
  const { emitCallExpression } = compilation;
  compilation.emitCallExpression = (call) => {
    const isNamed = compiler.ts.isIdentifier(call.expression) && !isUsers(call);
    const declaration = isNamed ? compilation.getSymAtLocation(call.expression)?.valueDeclaration : undefined;
    const isInvariant =
      declaration &&
      compiler.ts.isFunctionDeclaration(declaration) &&
      declaration.name?.text === "invariant" &&
      ownPath(declaration.getSourceFile().fileName) === INVARIANT_FILE;
    return isInvariant ? compiler.literal(undefined) : emitCallExpression.call(compilation, call);
  };
}

/** Tells the linker where the types say that a library's `a[i]` names an element, and so no method. */
function markNumericKeys({ compiler, compilation, isUsers }: Mending): void {
  const { tryEmitIndex } = compilation;
  const isNumber = (type: ts.Type): boolean =>
    type.isUnion() ? type.types.every(isNumber) : (type.flags & compiler.ts.TypeFlags.NumberLike) !== 0;
  compilation.tryEmitIndex = (access) => {
    const emitted = tryEmitIndex.call(compilation, access);
    if (!emitted || emitted.idx.isLiteral || !compiler.ts.isElementAccessExpression(access) || isUsers(access))
      return emitted;
    if (!isNumber(compilation.checker.getTypeAtLocation(access.argumentExpression))) return emitted;
    return { ...emitted, idx: compilation.writer.emitExpr(Op.NumericKey, emitted.idx) };
  };
}

/** The runtime makes a role only for a service that the image describes, and the compiler describes only stock clients'. */
function describeRoles({ compiler, compilation, isUsers }: Mending): void {
  const { emitCallExpression } = compilation;
  compilation.emitCallExpression = (call) => {
    const { expression: callee, arguments: given } = call;
    if (compiler.ts.isPropertyAccessExpression(callee) && callee.name.text === "_allocRole" && !isUsers(call)) {
      const wanted = compiler.ts.isNumericLiteral(given[0]) && Number(given[0].text);
      const spec = Object.values(compilation.serviceSpecs).find(({ classIdentifier }) => classIdentifier === wanted);
      if (spec) compilation.useSpec(spec);
    }
    return emitCallExpression.call(compilation, call);
  };
}

/** Call it before the compilation emits. */
export function mend(mending: Mending): void {
  for (const apply of [mendSymbols, checkOnlyUsers, explainCrashes, dropInvariants, markNumericKeys, describeRoles])
    apply(mending);
}
