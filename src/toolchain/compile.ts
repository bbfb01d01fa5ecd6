import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { InputError, messageOf } from "../base/errors.js";
import { packagePath } from "../base/package-root.js";
import { bundleVersion } from "./bundle.js";
import type { Sources } from "./compiler.js";
import { readText, runCompiler } from "./compiler.js";

export interface CompileOptions {
  entry: string;
  /** Generated modules, by path. They need not exist on disk, and the entry may be one. */
  files?: Record<string, string>;
  /** The project: it holds the cache, and maybe `boards/`. By default, Systole's own folder. */
  folder?: string;
  /** What errors call the program. By default, the entry's path. */
  title?: string;
  /** Lets the code pass what a board can run. The simulator's hooks may take it there. */
  isUnlimited?: boolean;
  /** Called if the program is not in the cache, before the slow work. */
  onBuild?(): void;
}

export interface Firmware {
  bytecode: Uint8Array;
}

/** One cached program. It is good while every path that the compiler looked for is as it was. */
interface CacheEntry {
  inputs: [path: string, hash: string][];
  bytecode: string;
}

const CACHE_VERSION = 1;
const CACHE_ENTRIES_MAX = 200;
const LOCK_POLL_MS = 500;
const LOCK_WAIT_MS = 120_000;

const hashOf = (text: string | undefined): string =>
  text === undefined ? "" : createHash("sha256").update(text).digest("hex").slice(0, 32);

/** Compiles a DeviceScript program, or finds it in the cache. Errors are `InputError`s with file and line. */
export async function compile(options: CompileOptions): Promise<Firmware> {
  const folder = resolve(options.folder ?? packagePath());
  const files = Object.fromEntries(Object.entries(options.files ?? {}).map(([path, text]) => [resolve(path), text]));
  const entry = resolve(options.entry);
  if (!(entry in files) && !existsSync(entry)) throw new InputError(`${options.entry}: there is no such program.`);
  const sources: Sources = {
    entry,
    files,
    boards: [...new Set([packagePath(), folder])].flatMap(boardsIn),
    isUnlimited: options.isUnlimited,
  };

  const cache = join(folder, ".devicescript", "systole");
  const name = `${hashOf(JSON.stringify([CACHE_VERSION, bundleVersion(), linkerHash(), packagePath(), sources]))}.json`;
  const lock = join(cache, `${name}.lock`);
  for (let waitedMs = 0; ; waitedMs += LOCK_POLL_MS) {
    const cached = readCache(join(cache, name));
    if (cached) return { bytecode: cached };
    if (waitedMs === 0) options.onBuild?.();
    if (waitedMs >= LOCK_WAIT_MS || !isHeld(lock)) break;
    await setTimeout(LOCK_POLL_MS);
  }

  tryWrite(cache, basename(lock), `${process.pid}`);
  try {
    const { bytecode, reads } = runCompiler(sources, options.title);
    const inputs = [...reads].map(([path, text]): [string, string] => [path, hashOf(text)]);
    const compiled: CacheEntry = { inputs, bytecode: Buffer.from(bytecode).toString("base64") };
    tryWrite(cache, name, JSON.stringify(compiled));
    return { bytecode };
  } finally {
    if (existsSync(lock)) rmSync(lock, { force: true });
  }
}

/** A lock only saves work: it names a live process that is compiling the same program. */
function isHeld(lock: string): boolean {
  const pid = Number(readText(lock));
  try {
    return pid > 0 && pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}

function linkerHash(): string {
  const folder = fileURLToPath(new URL("linker", import.meta.url));
  return hashOf(
    readdirSync(folder)
      .sort()
      .map((name) => readText(join(folder, name)))
      .join(),
  );
}

function boardsIn(folder: string): object[] {
  const boards = join(folder, "boards");
  const names = existsSync(boards) ? readdirSync(boards).filter((name) => name.endsWith(".board.json")) : [];
  return names.sort().map((name) => {
    try {
      return { ...JSON.parse(readText(join(boards, name)) ?? ""), id: basename(name, ".board.json") };
    } catch (error) {
      throw new InputError(`${join(boards, name)}: this is no board definition: ${messageOf(error)}`);
    }
  });
}

function readCache(path: string): Uint8Array | undefined {
  try {
    const { inputs, bytecode }: CacheEntry = JSON.parse(readText(path) ?? "");
    const isFresh = inputs.every(([input, hash]) => hashOf(readText(input)) === hash);
    return isFresh ? Buffer.from(bytecode, "base64") : undefined;
  } catch {
    return undefined;
  }
}

/** A rename is atomic, so processes that compile at once never see half an entry. */
function tryWrite(cache: string, name: string, text: string): void {
  try {
    mkdirSync(cache, { recursive: true });
    const draft = join(cache, `${randomUUID()}.tmp`);
    writeFileSync(draft, text);
    renameSync(draft, join(cache, name));
    const byAge = readdirSync(cache)
      .map((file) => ({ path: join(cache, file), atMs: statSync(join(cache, file)).mtimeMs }))
      .sort((a, b) => b.atMs - a.atMs);
    for (const { path } of byAge.slice(CACHE_ENTRIES_MAX)) rmSync(path, { force: true });
  } catch {
    // A folder that cannot be written costs only time.
  }
}
