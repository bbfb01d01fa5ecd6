import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { InputError, messageOf } from "../base/errors.js";
import { packagePath } from "../base/package-root.js";
import { bundleVersion } from "./bundle.js";
import { cached, hashOf } from "./cache.js";
import { readTextIfAny } from "../base/read-text.js";
import type { DebugInfo } from "./debug-info.js";
import { claimingAllPins } from "./idle-pins.js";
import { CODE_BYTES_MAX, codeEnd } from "./linker/image.js";
import { link } from "./linker/link.js";
import { TooLargeError } from "./sizes.js";
import type { Sources } from "./sources.js";
import { translate } from "./translate.js";

export interface CompileOptions extends Pick<Sources, "entry" | "library" | "watched"> {
  /** Generated modules, by path. They need not exist on disk, and the entry may be one. */
  files?: Record<string, string>;
  /** The project, which may have `boards/`. */
  folder?: string;
  /** What errors call the program. By default, the entry's path. */
  title?: string;
  /** Give the firmware even if no board could run that much code. */
  isUnlimited?: boolean;
  /** Called if the program is not in the cache, before the slow work. */
  onBuild?(): void;
}

export interface Firmware {
  bytecode: Uint8Array;
  debug: DebugInfo;
  /** The bytes of code that the program can still grow by. Below zero, it is too large. */
  codeLeft: number;
  /** Why each `@packed` class that stays an object does. */
  unpacked: string[];
}

/** The room that the simulator's hooks may take before functions are merged, which would slow them. */
const HOOK_BYTES = 8000;

let ownHash: string | undefined;

/** A build is good only for the toolchain that made it. */
function toolchainHash(): string {
  const folder = fileURLToPath(new URL(".", import.meta.url));
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  return hashOf(names.map((name) => readTextIfAny(join(folder, name))).join());
}

function boardsIn(folder: string): object[] {
  const boards = join(folder, "boards");
  const names = existsSync(boards) ? readdirSync(boards).filter((name) => name.endsWith(".board.json")) : [];
  return names.sort().map((name) => {
    try {
      return { ...JSON.parse(readTextIfAny(join(boards, name)) ?? ""), id: basename(name, ".board.json") };
    } catch (error) {
      throw new InputError(`${join(boards, name)}: this is no board definition: ${messageOf(error)}`);
    }
  });
}

/** A build is over before V8's inlining has paid for itself: without it, one takes a quarter less of the processor. */
function withoutInlining<Made>(work: () => Made): Made {
  setFlagsFromString("--no-turbo-inlining");
  try {
    return work();
  } finally {
    setFlagsFromString("--turbo-inlining");
  }
}

/** Compiles a DeviceScript program, or finds it in the cache. Errors are `InputError`s with file and line. */
export async function compile(options: CompileOptions): Promise<Firmware> {
  const { library, watched, title = options.entry } = options;
  const folder = resolve(options.folder ?? packagePath());
  const files = Object.fromEntries(Object.entries(options.files ?? {}).map(([path, text]) => [resolve(path), text]));
  const entry = resolve(options.entry);
  if (!(entry in files) && !existsSync(entry)) throw new InputError(`${options.entry}: there is no such program.`);
  const boards = [...new Set([packagePath(), folder])].flatMap(boardsIn);
  const sources: Sources = { entry, files, boards, library, watched };

  const made = await cached(
    [bundleVersion(), (ownHash ??= toolchainHash()), packagePath(), sources, options.isUnlimited],
    () =>
      withoutInlining(() => {
        const translation = translate(sources, { title });
        const { bytecode, debug, tightBytes, unpacked } = link(
          translation,
          CODE_BYTES_MAX + (options.isUnlimited ? HOOK_BYTES : 0),
          claimingAllPins,
        );
        const firmware = {
          bytecode: bytecode.toString("base64"),
          debug,
          codeLeft: CODE_BYTES_MAX - tightBytes,
          unpacked,
        };
        return { made: firmware, reads: translation.reads };
      }),
    options.onBuild,
  );
  const firmware = { ...made, bytecode: Buffer.from(made.bytecode, "base64") };
  if (codeEnd(firmware.bytecode) > CODE_BYTES_MAX && !options.isUnlimited) throw new TooLargeError(title, firmware);
  return firmware;
}
