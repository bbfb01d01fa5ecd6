import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** Of two that come at once, the one with the higher process id gives way within this time. */
const TIE_MS = 500;

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

function rivalsIn(folder: string): number[] {
  const bootedAtMs = Date.now() - uptime() * 1000;
  const isOfThisBoot = (pid: number): boolean =>
    (statSync(join(folder, String(pid)), { throwIfNoEntry: false })?.mtimeMs ?? 0) > bootedAtMs;
  const pids = readdirSync(folder).map(Number);
  return pids.filter((pid) => pid > 0 && pid !== process.pid && isOfThisBoot(pid) && isAlive(pid));
}

/**
 * Holds a folder until this process ends, or gives the id of the process that has it. Each leaves a file of its own and
 * then looks for others, so one that was killed blocks nobody, and nobody has to break a lock.
 */
export async function lockUntilExit(folder: string): Promise<number | undefined> {
  const own = join(folder, String(process.pid));
  const release = (): void => rmSync(own, { force: true });
  writeFileSync(own, "");
  process.once("exit", release);
  let rivals = rivalsIn(folder);
  if (rivals.length > 0 && rivals.every((pid) => pid > process.pid)) {
    await sleep(TIE_MS);
    rivals = rivalsIn(folder);
  }
  if (rivals.length > 0) release();
  return rivals[0];
}
