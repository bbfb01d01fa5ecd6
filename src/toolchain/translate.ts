// From sources to the stock compiler's bytecode, and what the linker must know about it.
import { resolve } from "node:path";
import type ts from "typescript";
import { InputError, messageOf } from "../base/errors.js";
import { packagePath } from "../base/package-root.js";
import type { Compilation, Compiler, Diagnostic, Emission } from "./compiler.js";
import { keepCode, loadCompiler, stockPackages } from "./compiler.js";
import type { Origin, Span } from "./debug-info.js";
import type { Declaration, Unlinked } from "./linker/facts.js";
import { mend } from "./mends.js";
import type { Sources } from "./sources.js";
import { finderOf, originOf, ownPath, realPath, shownPath } from "./sources.js";

export interface Translation extends Unlinked {
  /** Every path that was looked for on disk, with its text or `undefined`. */
  reads: Map<string, string | undefined>;
}

export interface TranslateOptions {
  /** What errors call the program. By default, the entry's path. */
  title?: string;
  /** Leave the compiler as it is released. The result runs, but is not for linking. */
  isStock?: boolean;
}

const ERRORS_SHOWN = 10;
/** A program can hold these only behind the handles of `devs/api/`. */
const PRIVATE_FILES = /^(src\/protocol\/|devs\/(?!api\/|examples\/))/;

function describe({ filename, line, messageText }: Diagnostic): string {
  const text = typeof messageText === "string" ? messageText : messageText.messageText;
  return `${shownPath(resolve(packagePath(), filename))}:${line}: ${text}`;
}

function spansOf({ srcmap, sources }: Emission["dbg"]): Span[] {
  const lines: Span[] = [];
  let start = 0;
  sources.forEach(({ text }, file) => {
    let line = 1;
    for (let at = 0; at > 0 || line === 1; at = text.indexOf("\n", at) + 1) lines.push([start + at, file, line++]);
    start += text.length;
  });
  const spans: Span[] = [];
  for (let i = 0, position = 0, pc = 0; i < srcmap.length; i += 3) {
    position += srcmap[i];
    pc += srcmap[i + 2];
    let low = 0;
    for (let high = lines.length; high - low > 1;) {
      const middle = (low + high) >> 1;
      if (lines[middle][0] <= position) low = middle;
      else high = middle;
    }
    spans.push([pc, lines[low][1], lines[low][2]]);
  }
  return spans;
}

function declarationOf({ ts }: Compiler, node: ts.Node, origin: Origin): Declaration {
  const tags = origin === "systole" ? ts.getJSDocTags(node) : [];
  const isTagged = (name: string): boolean => tags.some(({ tagName }) => tagName.text === name);
  return {
    origin,
    isPacked: isTagged("packed"),
    isInline: isTagged("inline"),
    isGeneric: ts.isFunctionDeclaration(node) && node.typeParameters !== undefined,
    isPrivate: origin === "systole" && PRIVATE_FILES.test(ownPath(node.getSourceFile().fileName)),
    isApart: ts.isFunctionDeclaration(node) && (node.name?.text.startsWith("$$") ?? false),
  };
}

/** TypeScript parses each documentation comment, which is slow, though only a few tags in them matter here. */
function withPlainComments(text: string): string {
  const hasTag = /@(devs|packed|inline)/;
  return text.replace(/^( *)\/\*\*([^]*?\*\/)/gm, (all, indent, rest) =>
    hasTag.test(rest) ? all : `${indent}/* ${rest}`,
  );
}

function emitOrRefuse(compilation: Compilation, title: string): Emission {
  let result;
  try {
    result = compilation.emit();
  } catch (error) {
    throw new InputError(`${title}: DeviceScript's compiler gave up on this program: ${messageOf(error)}`);
  }
  if (result.success) return result;
  const errors = [...new Set(result.diagnostics.filter(({ category }) => category === 1).map(describe))];
  const more = errors.length > ERRORS_SHOWN ? [`and ${errors.length - ERRORS_SHOWN} more`] : [];
  throw new InputError([...errors.slice(0, ERRORS_SHOWN), ...more].join("\n"));
}

/** Compiles as `devs build` does, but writes nothing and needs nothing installed beside the program. */
export function translate(sources: Sources, { title = sources.entry, isStock }: TranslateOptions = {}): Translation {
  const compiler = loadCompiler();
  const config = compiler.resolveBuildConfig({ hwInfo: { "@name": "systole" }, addBoards: sources.boards });
  const reads = new Map<string, string | undefined>();
  const find = finderOf(sources, stockPackages(compiler, config), reads);
  const compilation = new compiler.Program(sources.entry.replaceAll("\\", "/"), {
    read(name: string): string {
      const text = find(name);
      if (text === undefined) throw new Error(`no ${name}`);
      return isStock || originOf(name, sources) === "user" ? text : withPlainComments(text);
    },
    resolvePath: (name: string) => realPath(name).replaceAll("\\", "/"),
    getConfig: () => config,
    isBasicOutput: () => true,
    write() {},
    log() {},
    error() {},
    verifyBytecode() {},
  });
  const origins = new Map<string, Origin>();
  const originAt = (node: ts.Node): Origin => {
    const { fileName } = node.getSourceFile();
    if (!origins.has(fileName)) origins.set(fileName, originOf(fileName, sources));
    return origins.get(fileName) as Origin;
  };
  for (const [name, text] of isStock ? [] : Object.entries(compilation.prelude))
    Object.defineProperty(compilation.prelude, name, { get: () => withPlainComments(text) });
  if (!isStock) mend({ compiler, compilation, isUsers: (node) => originAt(node) === "user" });

  const { binary, dbg } = emitOrRefuse(compilation, title);
  keepCode(compiler);
  return {
    bytecode: Buffer.from(binary),
    reads,
    instructionSet: compiler.OP_PROPS,
    strings: [[], compiler.BUILTIN_STRING__VAL, compilation.asciiLiterals, compilation.utf8Literals],
    declarations: compilation.procs.map(({ sourceNode }) => declarationOf(compiler, sourceNode, originAt(sourceNode))),
    files: dbg.sources.map(({ path }) => ({ path: resolve(packagePath(), path), origin: originOf(path, sources) })),
    spans: spansOf(dbg),
    watched: sources.watched,
  };
}
