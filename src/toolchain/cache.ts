// Finished builds, in the user's own cache folder: an installation or a project may not be theirs to write to.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import envPaths from "env-paths";
import { writeFileAtomically } from "../base/atomic-file.js";
import { readTextIfAny } from "../base/read-text.js";

/** It is good while every path that the compiler looked for is as it was. */
interface Entry<Made> {
  inputs: [path: string, hash: string][];
  made: Made;
}

export interface Work<Made> {
  made: Made;
  /** Every path that was looked for on disk, with its text or `undefined`. */
  reads: Map<string, string | undefined>;
}

/** Some 60 MB. */
const ENTRIES_MAX = 300;
const LOCK_POLL_MS = 200;
const LOCK_WAIT_MS = 120_000;

export const hashOf = (text: string | undefined): string =>
  text === undefined ? "" : createHash("sha256").update(text).digest("hex").slice(0, 32);

export const cacheFolder = (): string => envPaths("systole", { suffix: "" }).cache;

/** A folder that cannot be written costs only time. */
function attempt(work: () => void): void {
  try {
    work();
  } catch {
    // The next build is slow too.
  }
}

export function keep(path: string, content: string | Uint8Array): void {
  attempt(() => {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileAtomically(path, content);
  });
}

function read<Made>(path: string): Made | undefined {
  try {
    const { inputs, made }: Entry<Made> = JSON.parse(readTextIfAny(path) ?? "");
    if (!inputs.every(([input, hash]) => hashOf(readTextIfAny(input)) === hash)) return undefined;
    attempt(() => utimesSync(path, new Date(), new Date()));
    return made;
  } catch {
    return undefined;
  }
}

function dropOldest(folder: string): void {
  const byAge = readdirSync(folder)
    .map((file) => ({ path: join(folder, file), atMs: statSync(join(folder, file)).mtimeMs }))
    .sort((a, b) => b.atMs - a.atMs);
  for (const { path } of byAge.slice(ENTRIES_MAX)) rmSync(path, { force: true });
}

/** A lock only saves work: it names a live process that is making the same thing. */
function isHeld(lock: string): boolean {
  const pid = Number(readTextIfAny(lock));
  try {
    return pid > 0 && pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Gives what `make` made for this key and these inputs. It must survive JSON. `onMiss` comes before any slow work. */
export async function cached<Made>(key: unknown, make: () => Work<Made>, onMiss?: () => void): Promise<Made> {
  const folder = join(cacheFolder(), "builds");
  const path = join(folder, `${hashOf(JSON.stringify(key))}.json`);
  const lock = `${path}.lock`;
  for (let waitedMs = 0; ; waitedMs += LOCK_POLL_MS) {
    const found = read<Made>(path);
    if (found) return found;
    if (waitedMs === 0) onMiss?.();
    if (waitedMs >= LOCK_WAIT_MS || !isHeld(lock)) break;
    await setTimeout(LOCK_POLL_MS);
  }
  attempt(() => {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(lock, `${process.pid}`);
  });
  try {
    const { made, reads } = make();
    const inputs = [...reads].map(([input, text]) => [input, hashOf(text)]);
    keep(path, JSON.stringify({ inputs, made }));
    attempt(() => dropOldest(folder));
    return made;
  } finally {
    attempt(() => rmSync(lock, { force: true }));
  }
}
