import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import { compileFunction } from "node:vm";
import { InputError, messageOf } from "../base/errors.js";
import { packagePath } from "../base/package-root.js";
import { bundlePath, bundleText } from "./bundle.js";
import { CODE_BYTES_MAX, codeEnd } from "./linker/image.js";
import { link } from "./linker/link.js";
import type { Compilation, Origin } from "./linker/receivers.js";
import { watchReceivers } from "./linker/receivers.js";

/** The parts of DeviceScript's compiler that are used here. */
interface Compiler {
  OP_PROPS: string;
  resolveBuildConfig(local: object): object;
  preludeFiles(config: object): Record<string, string>;
  Program: new (entry: string, host: object) => Compilation & { emit(): CompilerResult };
}

interface CompilerResult {
  success: boolean;
  binary: Uint8Array;
  diagnostics: Diagnostic[];
}

interface Diagnostic {
  /** 1 is an error. */
  category: number;
  filename: string;
  line: number;
  messageText: string | { messageText: string };
}

export interface Sources {
  entry: string;
  /** Generated modules, by absolute path. */
  files: Record<string, string>;
  boards: object[];
  isUnlimited?: boolean;
}

export interface Compiled {
  bytecode: Uint8Array;
  /** Every path that was looked for on disk, with its text or `undefined`. */
  reads: Map<string, string | undefined>;
}

const ERRORS_SHOWN = 10;
const LIBRARY_MANIFEST = JSON.stringify({ main: "devs/index.ts", devicescript: { library: true } });

// It weighs over 100 MB, so a long-running process must be able to drop it.
let loaded: WeakRef<Compiler> | undefined;

export function loadCompiler(): Compiler {
  const kept = loaded?.deref();
  if (kept) return kept;
  const body = bundleText(['devicescript-compiler.node.cjs"(exports, module2) {'], "\n  }\n});\n");
  const module = { exports: {} };
  const parameters = ["exports", "module2", "require", "__filename", "__dirname"];
  const path = bundlePath();
  const load = compileFunction(`${body}\nreturn { ...module2.exports, Program };`, parameters);
  const compiler: Compiler = load(module.exports, module, createRequire(path), path, dirname(path));
  loaded = new WeakRef(compiler);
  return compiler;
}

/**
 * The sources of "@devicescript/x", by path. Three I2C drivers are exported, which the stock package offers only
 * behind Jacdac servers; see devs/sensors/i2c.ts.
 */
export function stockPackages(compiler: Compiler, config = compiler.resolveBuildConfig({})): Record<string, string> {
  const files = compiler.preludeFiles(config);
  for (const driver of ["sht30", "aht20", "bme680"]) {
    const path = `node_modules/@devicescript/drivers/src/${driver}.ts`;
    files[path] = files[path].replace(/^class \w+Driver /m, "export $&");
  }
  return files;
}

export function readText(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}

/** What follows the last `node_modules/NAME` in a path, if that is there. */
function within(name: string, path: string): string | undefined {
  return new RegExp(`^.*[\\\\/]node_modules[\\\\/]${name}[\\\\/]((?!node_modules).*)$`).exec(path)?.[1];
}

/** Wherever they are looked for, "systole" is this package and "@devicescript/x" is the compiler's own copy. */
function realPath(name: string): string {
  const path = resolve(packagePath(), name);
  const stock = within("@devicescript", path);
  if (stock !== undefined) return packagePath("node_modules", "@devicescript", stock);
  const own = within("systole", path);
  return own === undefined ? path : join(packagePath(), own);
}

function describe({ filename, line, messageText }: Diagnostic): string {
  const path = resolve(packagePath(), filename);
  const near = relative(process.cwd(), path);
  const text = typeof messageText === "string" ? messageText : messageText.messageText;
  return `${near.startsWith("..") ? path : near}:${line}: ${text}`;
}

function originOf(name: string): Origin {
  const path = relative(packagePath(), resolve(packagePath(), name)).replaceAll("\\", "/");
  if (path.startsWith("node_modules/@devicescript/")) return "stock";
  return /^(devs\/(?!examples\/)|src\/protocol\/|sim\/)/.test(path) ? "systole" : "user";
}

function checkSize(title: string, bytecode: Buffer): Buffer {
  const excess = codeEnd(bytecode) - CODE_BYTES_MAX;
  if (excess > 0)
    throw new InputError(
      `${title}: with Systole, its link and its drivers, this program has ${excess} bytes of code more than the ` +
        `${CODE_BYTES_MAX} that DeviceScript can run. Make it shorter, or use fewer drivers and packages.`,
    );
  return bytecode;
}

/** Compiles as `devs build` does, but writes nothing and needs nothing installed beside the program. */
export function runCompiler({ entry, files, boards, isUnlimited }: Sources, title = entry): Compiled {
  const compiler = loadCompiler();
  const config = compiler.resolveBuildConfig({ hwInfo: { "@name": "systole" }, addBoards: boards });
  const prelude = stockPackages(compiler, config);
  const reads = new Map<string, string | undefined>();

  const find = (name: string): string | undefined => {
    // Secrets belong in a board's settings, not in the cache.
    if (name.startsWith("./.env")) return undefined;
    const path = realPath(name);
    const stock = within("@devicescript", path);
    if (stock !== undefined) return prelude[`node_modules/@devicescript/${stock.replaceAll("\\", "/")}`];
    if (path === packagePath("package.json")) return LIBRARY_MANIFEST;
    if (path in files) return files[path];
    if (!reads.has(path)) reads.set(path, readText(path));
    return reads.get(path);
  };
  const host = {
    read(name: string): string {
      const text = find(name);
      if (text === undefined) throw new Error(`no ${name}`);
      return text;
    },
    resolvePath: (name: string) => realPath(name).replaceAll("\\", "/"),
    getConfig: () => config,
    isBasicOutput: () => true,
    write() {},
    log() {},
    error() {},
    verifyBytecode() {},
  };

  const compilation = new compiler.Program(entry.replaceAll("\\", "/"), host);
  const facts = watchReceivers(compilation, originOf);
  let result;
  try {
    result = compilation.emit();
  } catch (error) {
    throw new InputError(`${title}: DeviceScript's compiler gave up on this program: ${messageOf(error)}`);
  }
  if (result.success) {
    const linked = link(result.binary, compiler.OP_PROPS, facts());
    return { bytecode: isUnlimited ? linked : checkSize(title, linked), reads };
  }
  const errors = [...new Set(result.diagnostics.filter(({ category }) => category === 1).map(describe))];
  const more = errors.length > ERRORS_SHOWN ? [`and ${errors.length - ERRORS_SHOWN} more`] : [];
  throw new InputError([...errors.slice(0, ERRORS_SHOWN), ...more].join("\n"));
}
