// Serf with its LAN defaults and encryption on.
import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { OperationError } from "../../../src/base/errors.js";
import { median } from "../figure.js";
import { IDLE_MS, KILLS, type Measures } from "./contender.js";
import { type Traffic, trafficDuring, until } from "./kernel.js";

const QUERIES = 9;
/** Gossip about a join or a query has died down by then. */
const SETTLE_MS = 15_000;
const QUERY_TIMEOUT = "4s";

interface Agent {
  name: string;
  process: ChildProcess;
  alive: Set<string>;
  failedAtMs: Map<string, number>;
}

function startAgent(index: number, config: string): Agent {
  const name = `d${index + 1}`;
  const words = [
    "agent",
    `-node=${name}`,
    `-bind=127.0.0.1:${7000 + index}`,
    `-rpc-addr=127.0.0.1:${7500 + index}`,
    `-config-file=${config}`,
  ];
  const joining = index === 0 ? [] : ["-retry-join=127.0.0.1:7000", "-retry-interval=1s"];
  const process = spawn("serf", [...words, ...joining], { stdio: ["ignore", "pipe", "inherit"] });
  const agent = { name, process, alive: new Set<string>(), failedAtMs: new Map<string, number>() };
  createInterface({ input: process.stdout }).on("line", (line) => {
    const [, event, member] = /EventMember(Join|Failed): (\S+)/.exec(line) ?? [];
    if (event === "Join") agent.alive.add(member);
    if (event !== "Failed") return;
    agent.alive.delete(member);
    agent.failedAtMs.set(member, Date.now());
  });
  return agent;
}

/** From dispatch to the last acknowledgement, or `undefined` if some never came. */
async function query(size: number): Promise<number | undefined> {
  const client = spawn("serf", ["query", "-rpc-addr=127.0.0.1:7500", `-timeout=${QUERY_TIMEOUT}`, "bench", "x"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const timesMs: number[] = [];
  createInterface({ input: client.stdout }).on(
    "line",
    (line) => /dispatched|^Ack from/.test(line) && timesMs.push(performance.now()),
  );
  await once(client, "close");
  return timesMs.length > size ? timesMs[size] - timesMs[0] : undefined;
}

async function measureQueries(
  size: number,
  idle: Traffic,
): Promise<Pick<Measures, "messageDatagrams" | "messageBytes" | "messageMs">> {
  const timesMs: (number | undefined)[] = [];
  const busy = await trafficDuring(async () => {
    for (let i = 0; i < QUERIES; i++) timesMs.push(await query(size));
  });
  const whole = timesMs.filter((ms) => ms !== undefined);
  if (whole.length === 0) throw new OperationError("No query of Serf's was acknowledged by all.");
  const beyondIdle = (key: "datagrams" | "bytes"): number =>
    (busy[key] - (idle[key] * busy.seconds) / idle.seconds) / QUERIES;
  return { messageDatagrams: beyondIdle("datagrams"), messageBytes: beyondIdle("bytes"), messageMs: median(whole) };
}

export async function measureSerf(size: number, folder: string): Promise<Measures> {
  const config = join(folder, "serf.json");
  writeFileSync(config, JSON.stringify({ encrypt_key: randomBytes(32).toString("base64") }), { mode: 0o600 });
  const agents = Array.from({ length: size }, (_, index) => startAgent(index, config));
  const formed = (): Promise<void> =>
    until("Serf's agents all know each other", () => agents.every(({ alive }) => alive.size === size));
  try {
    await formed();
    await setTimeout(SETTLE_MS);
    const idle = await trafficDuring(() => setTimeout(IDLE_MS));
    const message = await measureQueries(size, idle);
    const noticedMs: number[] = [];
    for (let index = size - KILLS; index < size; index++) {
      const victim = agents[index];
      const survivors = agents.filter((agent) => agent !== victim);
      const killedAtMs = Date.now();
      victim.process.kill("SIGKILL");
      await until("Serf notices a kill", () => survivors.every(({ failedAtMs }) => failedAtMs.has(victim.name)));
      noticedMs.push(Math.max(...survivors.map(({ failedAtMs }) => failedAtMs.get(victim.name) ?? NaN)) - killedAtMs);
      agents[index] = startAgent(index, config);
      await formed();
    }
    const each = size * idle.seconds;
    return {
      idleDatagrams: idle.datagrams / each,
      idleBytes: idle.bytes / each,
      ...message,
      noticedMs: median(noticedMs),
      droppedMs: median(noticedMs),
    };
  } finally {
    for (const agent of agents) agent.process.kill("SIGKILL");
  }
}
