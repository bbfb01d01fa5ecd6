// How long a grid of 16 takes to get over each fault, as bytecode with a 1 s interval and 2 ms links.
import type { EventOf, TraceEvent } from "../../src/trace/events.js";
import { type Figure, median } from "./figure.js";
import { run } from "./run.js";

const SIZE = 16;
const SEEDS = 10;
const FAULT_FROM_MS = 32_000;

interface Fault {
  label: string;
  before: object[];
  fault: object;
  /** When it was over, given the events from the fault on. */
  overAtMs(events: TraceEvent[]): number;
}

/** When the last of `count` devices first took such a pulse. */
function allTook(count: number, isRight: (pulse: EventOf<"pulse">) => boolean): Fault["overAtMs"] {
  return (events) => {
    const took = new Set<string>();
    return events.find((e) => e.event === "pulse" && isRight(e) && took.add(e.device).size === count)?.t ?? Infinity;
  };
}

function holds(name: string): Fault["overAtMs"] {
  return (events) => events.find((e) => e.event === "floor" && e.held && e.device === name)?.t ?? Infinity;
}

const lacks = (name: string) => (pulse: EventOf<"pulse">) => !pulse.members.includes(name);
const FAULTS: Fault[] = [
  {
    label: "The possessor dies, until all follow its successor",
    before: [],
    fault: { crash: "d6" },
    overAtMs: allTook(SIZE - 1, lacks("d6")),
  },
  {
    label: "A member dies, until it is in no roster",
    before: [],
    fault: { crash: "d11" },
    overAtMs: allTook(SIZE - 1, lacks("d11")),
  },
  {
    label: "A split heals, until all have the full roster",
    before: [{ at: "18s", partition: [["d1", "d2", "d3", "d4"]] }],
    fault: { heal: true },
    overAtMs: allTook(SIZE, ({ members }) => members.length === SIZE),
  },
  {
    label: "A request, until the far corner's holder has handed over",
    before: [{ at: "20s", request: "d1" }],
    fault: { request: "d16" },
    overAtMs: holds("d16"),
  },
  {
    label: "The holder dies, until a requester has the floor",
    before: [
      { at: "20s", request: "d1", keep: true },
      { at: "25s", request: "d16" },
    ],
    fault: { crash: "d1" },
    overAtMs: holds("d16"),
  },
];

/** The median and the worst, over the seeds. */
async function timesOf({ before, fault, overAtMs }: Fault, cpu: number): Promise<number[]> {
  const timesMs: number[] = [];
  for (let seed = 1; seed <= SEEDS; seed++) {
    const atMs = FAULT_FROM_MS + seed * 310;
    const events = [{ at: "12s", cede: "d6" }, ...before, { at: `${atMs}ms`, ...fault }];
    const seen: TraceEvent[] = [];
    const document = { seed, cpu, duration: "55s", devices: SIZE, topology: "grid", events };
    await run(document, "vm", (event) => event.t >= atMs && seen.push(event));
    timesMs.push(overAtMs(seen) - atMs);
  }
  return [median(timesMs), Math.max(...timesMs)];
}

export async function measureRecovery(): Promise<Figure[]> {
  const rows: Figure["rows"] = [];
  for (const fault of FAULTS) rows.push([fault.label, ...(await timesOf(fault, 1)), ...(await timesOf(fault, 0))]);
  const columns = ["", "On C3s: median (ms)", "Worst", "Instant: median", "Worst"];
  return [{ title: `Recovery on a grid of 16, over ${SEEDS} seeds`, columns, rows }];
}
