// DeviceScript's compiler as a library, and the parts of it that are used here.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import type ts from "typescript";
import { bundlePath, bundleText, bundleVersion } from "./bundle.js";
import { cacheFolder, keep } from "./cache.js";

export interface Compiler {
  /** Its own copy of TypeScript. */
  ts: typeof ts;
  OP_PROPS: string;
  BUILTIN_STRING__VAL: string[];
  literal(value: undefined): Emitted;
  resolveBuildConfig(local: object): object;
  preludeFiles(config: object): Record<string, string>;
  Program: new (entry: string, host: object) => Compilation;
}

/** An expression that is on its way into the bytecode. */
export interface Emitted {
  isLiteral: boolean;
}

/** One run of the compiler. */
export interface Compilation {
  tree: ts.Program;
  checker: ts.TypeChecker;
  /** The stock packages' sources, by path. */
  prelude: Record<string, string>;
  writer: { emitExpr(op: number, argument: Emitted): Emitted };
  procs: { sourceNode: ts.Node }[];
  asciiLiterals: string[];
  utf8Literals: string[];
  emit(): Emission;
  emitExpr(expression: ts.Node): Emitted;
  serviceSpecs: Record<string, { classIdentifier: number }>;
  useSpec(spec: object): number;
  emitCallExpression(call: ts.CallExpression): Emitted;
  tryEmitIndex(expression: ts.Node): { idx: Emitted } | null;
  getSymAtLocation(node: ts.Node, isValue?: boolean): ts.Symbol | undefined;
  handleException(statement: ts.Node, error: CompilerError): void;
  reportError(node: ts.Node, text: string): void;
  symName(symbol: ts.Symbol | undefined): string | null;
}

export interface CompilerError extends Error {
  /** It is the program's fault. */
  sourceNode?: ts.Node;
  /** It has been reported, and ends the compilation. */
  terminateEmit?: boolean;
}

export interface Emission {
  success: boolean;
  binary: Uint8Array;
  diagnostics: Diagnostic[];
  dbg: {
    /** Triples of position, length and program counter. The first and last count from the triple before. */
    srcmap: number[];
    /** Positions run through these, end to end. */
    sources: { path: string; text: string }[];
  };
}

export interface Diagnostic {
  /** 1 is an error. */
  category: number;
  filename: string;
  line: number;
  messageText: string | { messageText: string };
}

// It weighs over 100 MB, so a long-running process must be able to drop it.
let loaded: WeakRef<Compiler> | undefined;

const uncached = new WeakMap<Compiler, Script>();

const codePath = (): string => join(cacheFolder(), `compiler-${bundleVersion()}-${process.version}-${process.arch}.v8`);

/** Once it has compiled something, V8's code for it is worth keeping: the next process starts a second sooner. */
export function keepCode(compiler: Compiler): void {
  const script = uncached.get(compiler);
  uncached.delete(compiler);
  if (script) keep(codePath(), script.createCachedData());
}

export function loadCompiler(): Compiler {
  const kept = loaded?.deref();
  if (kept) return kept;
  const body = bundleText(['devicescript-compiler.node.cjs"(exports, module2) {'], "\n  }\n});\n");
  const module = { exports: {} };
  const path = bundlePath();
  const inner = "Program, literal, ts, BUILTIN_STRING__VAL";
  const text = `(exports, module2, require, __filename, __dirname) => {${body}\nreturn { ...module2.exports, ${inner} };}`;
  const script = new Script(text, { cachedData: existsSync(codePath()) ? readFileSync(codePath()) : undefined });
  const compiler: Compiler = script.runInThisContext()(
    module.exports,
    module,
    createRequire(path),
    path,
    dirname(path),
  );
  if (script.cachedDataRejected !== false) uncached.set(compiler, script);
  loaded = new WeakRef(compiler);
  return compiler;
}

/**
 * The sources of "@devicescript/x", by path. One I2C driver is exported, which the stock package offers only behind
 * Jacdac servers; see devs/sensors/chips/bme680.ts.
 */
export function stockPackages(compiler: Compiler, config = compiler.resolveBuildConfig({})): Record<string, string> {
  const files = compiler.preludeFiles(config);
  const path = "node_modules/@devicescript/drivers/src/bme680.ts";
  files[path] = files[path].replace(/^class \w+Driver /m, "export $&");
  return files;
}
