// `npm run profile -- SCENARIO [DEVICE]` says where one board's VM steps go in the second half of a run, and
// what holds its heap at the end.
import { InputError, messageOf } from "../../src/base/errors.js";
import { loadScenario } from "../scenario/load.js";
import { Simulation } from "../simulation.js";
import { heapCensus } from "../vm/census.js";
import type { VmProgram } from "../vm/engine.js";
import { priceOf, type Work } from "../vm/meter.js";
import { type ProfileLine, startProfile } from "../vm/profile.js";
import { markdownOf } from "./figure.js";

const LINES_SHOWN = 200;

async function profile(path: string, name: string): Promise<void> {
  const simulation = await Simulation.start(loadScenario(path), { engine: "vm" });
  const { durationMs } = simulation.scenario;
  await simulation.advance(durationMs / 2, Infinity);
  const [board] = simulation.world.roles.boardsOf(name, durationMs / 2, {});
  const program = board?.program as VmProgram | undefined;
  const vm = program?.vm;
  if (!program || !vm?.heap) throw new InputError(`No VM runs as "${name}" half way through ${path}.`);
  const before = { ...vm.meter.read() };
  const read = startProfile(vm.heap, program.flashed.debug);
  await simulation.advance(durationMs, Infinity);
  const seconds = durationMs / 2000;
  const rates = Object.entries(vm.meter.read()).map(([kind, count]): [string, number] => [
    kind,
    (count - before[kind as keyof Work]) / seconds,
  ]);
  const rows = [["ms of a C3", priceOf(Object.fromEntries(rates) as Work)], ...rates];
  console.log(markdownOf({ title: `${board.name}, each second`, columns: ["Work", "Count"], rows }));
  const lines = read();
  const totals = (title: string, keyOf: (line: ProfileLine) => string): void => {
    const sums = new Map<string, number>();
    for (const line of lines) sums.set(keyOf(line), (sums.get(keyOf(line)) ?? 0) + line.steps / seconds);
    const rows = [...sums].filter(([, steps]) => steps >= 1).sort((a, b) => b[1] - a[1]);
    console.log(markdownOf({ title: `By ${title}`, columns: ["Place", "Steps"], rows: rows.slice(0, LINES_SHOWN) }));
  };
  totals("file", ({ file }) => file);
  totals("line", ({ file, line }) => `${file}:${line}`);
  const held = heapCensus(vm).map(({ owner, bytes }) => [owner, bytes]);
  console.log(markdownOf({ title: "Live heap", columns: ["Held by", "Bytes"], rows: held.slice(0, LINES_SHOWN) }));
  simulation.close();
}

const [path, name = "possessor"] = process.argv.slice(2);
try {
  if (path === undefined) throw new InputError("Name a scenario file: npm run profile -- SCENARIO [DEVICE]");
  await profile(path, name);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 2;
}
