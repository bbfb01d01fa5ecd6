import { execFileSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { OperationError } from "../../../src/base/errors.js";

export interface Traffic {
  datagrams: number;
  /** With IP and UDP headers. */
  bytes: number;
  seconds: number;
}

const RULES = "table ip bench { chain out { type filter hook output priority 0; meta l4proto udp counter; }; }";

/** Call it only inside a fresh network namespace. */
export function startCounting(): void {
  execFileSync("ip", ["link", "set", "lo", "up"]);
  execFileSync("nft", [RULES]);
}

function counters(): Traffic {
  const [, datagrams, bytes] =
    /packets (\d+) bytes (\d+)/.exec(execFileSync("nft", ["list", "ruleset"], { encoding: "utf8" })) ?? [];
  return { datagrams: Number(datagrams), bytes: Number(bytes), seconds: performance.now() / 1000 };
}

/** The UDP that the kernel sent while `work` ran. */
export async function trafficDuring(work: () => Promise<unknown>): Promise<Traffic> {
  const before = counters();
  await work();
  const after = counters();
  return {
    datagrams: after.datagrams - before.datagrams,
    bytes: after.bytes - before.bytes,
    seconds: after.seconds - before.seconds,
  };
}

export async function until(what: string, isDone: () => boolean, limitMs = 180_000): Promise<void> {
  const endMs = Date.now() + limitMs;
  while (!isDone()) {
    if (Date.now() > endMs) throw new OperationError(`Gave up waiting until ${what}.`);
    await setTimeout(250);
  }
}
