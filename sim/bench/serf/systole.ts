// One `systole node` process for each member, as Serf has one agent.
import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { packagePath } from "../../../src/base/package-root.js";
import type { EventOf, TraceEvent } from "../../../src/trace/events.js";
import { median } from "../figure.js";
import { IDLE_MS, KILLS, type Measures } from "./contender.js";
import { trafficDuring, until } from "./kernel.js";

const SETTLE_MS = 15_000;
/** Long enough for a dead member to be dropped. */
const AFTERMATH_INTERVALS = 10;

class Members {
  private readonly processes = new Map<string, ChildProcess>();
  private readonly key = randomBytes(32).toString("hex");
  readonly names: string[];

  constructor(
    size: number,
    private readonly intervalMs: number,
    private readonly folder: string,
  ) {
    this.names = Array.from({ length: size }, (_, index) => `d${index + 1}`);
    for (const name of this.names) this.start(name);
  }

  start(name: string): void {
    const addressOf = (member: string): string => `127.0.0.1:${8000 + this.names.indexOf(member)}`;
    const peers = this.names.filter((other) => other !== name).flatMap((other) => ["--peer", addressOf(other)]);
    const words = [
      "node",
      "--name",
      name,
      "--listen",
      addressOf(name),
      "--interval",
      `${this.intervalMs}ms`,
      "--trace",
      this.traceOf(name),
      ...peers,
    ];
    const env = { ...process.env, SYSTOLE_KEY: this.key };
    this.processes.set(
      name,
      spawn(process.execPath, [packagePath("src/cli/systole.mjs"), ...words], {
        cwd: this.folder,
        env,
        stdio: ["ignore", "ignore", "inherit"],
      }),
    );
  }

  kill(name: string): void {
    this.processes.get(name)?.kill("SIGKILL");
  }

  events<Kind extends TraceEvent["event"]>(name: string, kind: Kind, sinceMs: number): EventOf<Kind>[] {
    const lines = existsSync(this.traceOf(name))
      ? readFileSync(this.traceOf(name), "utf8").split("\n").slice(0, -1)
      : [];
    return lines
      .filter((line) => line.includes(`"event":"${kind}"`))
      .map((line) => JSON.parse(line))
      .filter(({ t }) => t >= sinceMs);
  }

  formed(): Promise<void> {
    const sinceMs = Date.now();
    return until("every member has the whole roster", () =>
      this.names.every((name) => this.events(name, "pulse", sinceMs).at(-1)?.members.length === this.names.length),
    );
  }

  private traceOf(name: string): string {
    return join(this.folder, `${name}.jsonl`);
  }
}

/** From each pulse to the last member's receipt. */
function roundTimesMs(members: Members, sinceMs: number): number[] {
  const receipts = members.names.flatMap((name) => members.events(name, "receipt", sinceMs));
  const { possessor } = members.events("d1", "pulse", sinceMs)[0];
  return members
    .events(possessor, "pulse", sinceMs)
    .slice(0, -1)
    .map((pulse) => {
      const times = receipts.filter(({ round }) => round === pulse.round).map(({ t }) => t);
      return times.length === members.names.length ? Math.max(...times) - pulse.t : Infinity;
    });
}

/** Kills a member `phase` of the way through a round, and gives the times until all views, and all rosters, lack it. */
async function measureKill(members: Members, intervalMs: number, phase: number): Promise<[number, number]> {
  const last = members.events("d1", "pulse", 0).slice(-1)[0];
  const victim = members.names.findLast((name) => name !== last.possessor) ?? "";
  await setTimeout(last.t + (2 + phase) * intervalMs - Date.now());
  const killedAtMs = Date.now();
  members.kill(victim);
  await setTimeout(AFTERMATH_INTERVALS * intervalMs);
  const latest = (timeAt: (name: string) => number | undefined): number =>
    Math.max(...members.names.filter((name) => name !== victim).map((name) => timeAt(name) ?? Infinity)) - killedAtMs;
  const noticedMs = latest(
    (name) => members.events(name, "view", killedAtMs).find(({ heard }) => !heard.includes(victim))?.t,
  );
  const droppedMs = latest(
    (name) => members.events(name, "pulse", killedAtMs).find((pulse) => !pulse.members.includes(victim))?.t,
  );
  members.start(victim);
  await members.formed();
  return [noticedMs, droppedMs];
}

export async function measureSystole(size: number, intervalMs: number, folder: string): Promise<Measures> {
  const members = new Members(size, intervalMs, folder);
  try {
    await members.formed();
    await setTimeout(SETTLE_MS);
    const sinceMs = Date.now();
    // A whole number of rounds, so that the count does not depend on where in a round it starts.
    const rounds = Math.ceil(IDLE_MS / intervalMs) * 2;
    const idle = await trafficDuring(() => setTimeout(rounds * intervalMs));
    const messageMs = median(roundTimesMs(members, sinceMs));
    const kills: [number, number][] = [];
    for (let i = 0; i < KILLS; i++) kills.push(await measureKill(members, intervalMs, (i + 0.5) / KILLS));
    return {
      idleDatagrams: idle.datagrams / size / idle.seconds,
      idleBytes: idle.bytes / size / idle.seconds,
      messageDatagrams: idle.datagrams / rounds,
      messageBytes: idle.bytes / rounds,
      messageMs,
      noticedMs: median(kills.map(([noticedMs]) => noticedMs)),
      droppedMs: median(kills.map(([, droppedMs]) => droppedMs)),
    };
  } finally {
    for (const name of members.names) members.kill(name);
  }
}
