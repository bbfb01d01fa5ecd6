// What the pulse costs on the wire and how long it takes, as bytecode on 2 ms links with a 1 s interval.
import { hopsToFarthest, type Shape } from "../scenario/topology.js";
import type { EventOf, TraceEvent } from "../../src/trace/events.js";
import type { Figure } from "./figure.js";
import { devicesWith, run } from "./run.js";

const DELAY_MS = 2;
const STEADY_FROM_MS = 30_000;
/** The measure for a mesh, where a board cannot be everyone's neighbour. */
const MESH_HOPS = 4;
const FLEETS: [Shape, number][] = [
  ["mesh", 3],
  ["mesh", 8],
  ["star", 9],
  ["line", 16],
  ["ring", 16],
  ["grid", 16],
  ["mesh", 16],
  ["mesh", 32],
  ["line", 64],
  ["grid", 64],
  ["mesh", 64],
];

/** Follows a run's rounds from `STEADY_FROM_MS` on. */
class Meter {
  formedAtMs = NaN;
  datagrams = 0;
  bytes = 0;
  memberRounds = 0;
  receipts = 0;
  slowestMs = 0;
  pulse: EventOf<"pulse"> | undefined;

  constructor(private readonly size: number) {}

  observe(event: TraceEvent): void {
    if (event.event === "pulse" && event.device === event.possessor && event.members.length === this.size) {
      this.pulse = event;
      this.formedAtMs ||= event.t;
      if (event.t >= STEADY_FROM_MS) this.memberRounds += this.size;
    }
    if (!this.pulse || this.pulse.t < STEADY_FROM_MS) return;
    if (event.event === "datagram") {
      this.datagrams++;
      this.bytes += event.bytes;
    } else if (event.event === "receipt" && event.round === this.pulse.round) {
      this.receipts++;
      this.slowestMs = Math.max(this.slowestMs, event.t - this.pulse.t);
    }
  }
}

async function metered(document: object, size: number): Promise<Meter> {
  const meter = new Meter(size);
  await run({ ...document, devices: devicesWith(size, 4) }, "vm", (event) => meter.observe(event));
  return meter;
}

export async function measureWire(): Promise<Figure[]> {
  const steady: Figure = {
    title: "Steady fleets, 4 readings a member",
    columns: [
      "Fleet",
      "Formed in (s)",
      "On C3s",
      "Datagrams a member a pulse",
      "Bytes a member a pulse",
      "Last receipt (ms)",
      "On C3s",
      "Three trips (ms)",
    ],
    rows: [],
  };
  for (const [topology, size] of FLEETS) {
    const meter = await metered({ duration: "62s", topology }, size);
    const charged = await metered({ duration: "90s", topology, cpu: 1 }, size);
    const hops =
      topology === "mesh" ? MESH_HOPS : hopsToFarthest(topology, size, Number(meter.pulse?.device.slice(1)) - 1);
    const { formedAtMs, datagrams, bytes, memberRounds, slowestMs } = meter;
    steady.rows.push([
      `${topology} of ${size}`,
      formedAtMs / 1000,
      charged.formedAtMs / 1000,
      datagrams / memberRounds,
      bytes / memberRounds,
      slowestMs,
      charged.receipts > 0 ? charged.slowestMs : "none",
      3 * DELAY_MS * hops,
    ]);
  }
  const lossy: Figure = {
    title: "A lossy grid of 16",
    columns: [
      "Loss",
      "Minutes",
      "Receipts",
      "Datagrams a member a pulse",
      "Slowest receipt (ms)",
      "On C3s: receipts",
      "Slowest (ms)",
    ],
    rows: [],
  };
  for (const [loss, minutes] of [
    [0.1, 10],
    [0.3, 20],
  ]) {
    const duration = `${30 + minutes * 60}s`;
    const document = { duration, topology: "grid", network: { loss }, expect: [`kept 30s..${duration} all`] };
    const meter = await metered(document, 16);
    const charged = await metered({ ...document, cpu: 1 }, 16);
    lossy.rows.push([
      `${loss * 100}%`,
      minutes,
      `${meter.receipts} of ${meter.memberRounds}`,
      meter.datagrams / meter.memberRounds,
      meter.slowestMs,
      `${charged.receipts} of ${charged.memberRounds}`,
      charged.slowestMs,
    ]);
  }
  return [steady, lossy];
}
