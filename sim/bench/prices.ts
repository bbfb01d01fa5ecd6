// Fits the node engine's flat prices to what the same fleets cost on the vm engine.
import { NODE_PRICES_US } from "../chip/prices.js";
import type { EngineName, Program } from "../engine.js";
import type { NodeProgram } from "../node/engine.js";
import { parseScenario } from "../scenario/parse.js";
import { Simulation } from "../simulation.js";
import type { Figure } from "./figure.js";
import { devicesWith } from "./run.js";

const KINDS = Object.keys(NODE_PRICES_US) as (keyof typeof NODE_PRICES_US)[];
const FLEETS = [
  { devices: devicesWith(4, 4) },
  { devices: devicesWith(8, 4) },
  { devices: devicesWith(20, 4) },
  { devices: devicesWith(12, 4), topology: "grid" },
  { devices: devicesWith(8, 4), topology: "line", network: { loss: 0.1, delay: "20ms" } },
];
/** The ends of two stretches: the fleet forms, and is steady. */
const STRETCH_ENDS_MS = [20_000, 40_000];
const SWEEPS = 2000;

const dot = (a: number[], b: number[]): number => a.reduce((sum, value, i) => sum + value * b[i], 0);

/** What `count` gives for each stretch and board. The engines choose other possessors, so boards go by their rank. */
async function countsOf(fleet: object, engine: EngineName, count: (program: Program) => number[]): Promise<number[][]> {
  const simulation = await Simulation.start(parseScenario(JSON.stringify({ duration: "1m", ...fleet })), { engine });
  const rows: number[][] = [];
  let before: number[][] = [];
  for (const endMs of STRETCH_ENDS_MS) {
    await simulation.advance(endMs, Infinity);
    const totals = simulation.world.boards.map((board) => count(board.program as Program));
    const stretch = totals.map((row, place) => row.map((total, i) => total - (before[place]?.[i] ?? 0)));
    rows.push(...stretch.sort((a, b) => a[0] - b[0]));
    before = totals;
  }
  simulation.close();
  return rows;
}

/** The prices, none below 0, that bring each row's sum nearest to 1. */
function fit(rows: number[][]): number[] {
  const prices = KINDS.map(() => 0);
  for (let sweep = 0; sweep < SWEEPS; sweep++)
    prices.forEach((price, i) => {
      const column = rows.map((row) => row[i]);
      const misses = rows.map((row) => 1 - dot(row, prices));
      prices[i] = Math.max(0, price + dot(column, misses) / dot(column, column));
    });
  return prices;
}

export async function fitPrices(): Promise<Figure[]> {
  const rows: number[][] = [];
  for (const fleet of FLEETS) {
    const costsUs = await countsOf(fleet, "vm", (program) => [program.workMs() * 1000]);
    const counts = await countsOf(fleet, "node", (program) => KINDS.map((kind) => (program as NodeProgram).work[kind]));
    rows.push(...counts.map((row, rank) => row.map((count) => count / costsUs[rank][0])));
  }
  const rowOf = (label: string, prices: number[]): Figure["rows"][number] => {
    const meanMiss = rows.reduce((sum, row) => sum + Math.abs(1 - dot(row, prices)), 0) / rows.length;
    return [label, ...prices, 100 * meanMiss];
  };
  return [
    {
      title: "The node engine's prices, in microseconds of a C3",
      columns: ["", ...KINDS, "Mean error (%)"],
      rows: [rowOf("In use", Object.values(NODE_PRICES_US)), rowOf("Fitted", fit(rows))],
    },
  ];
}
