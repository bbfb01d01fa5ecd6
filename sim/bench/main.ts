// `npm run bench` measures everything on the figures page; `npm run bench -- wire heap` only those parts.
import { availableParallelism, cpus } from "node:os";
import { messageOf } from "../../src/base/errors.js";
import { measureCost, measureIntervals } from "./chip-time.js";
import { type Figure, markdownOf } from "./figure.js";
import { gatewayFigure } from "./gateway.js";
import { fitPrices } from "./prices.js";
import { measureRecovery } from "./recovery.js";
import { compareWithSerf } from "./serf/compare.js";
import { measureSize } from "./size.js";
import { measureHeap, measureSpeed } from "./vm.js";
import { measureWire } from "./wire.js";

const PARTS: Record<string, () => Figure[] | Promise<Figure[]>> = {
  serf: compareWithSerf,
  wire: measureWire,
  recovery: measureRecovery,
  cost: measureCost,
  intervals: measureIntervals,
  prices: fitPrices,
  heap: measureHeap,
  size: measureSize,
  speed: measureSpeed,
  gateway: async () => [await gatewayFigure()],
};

const asked = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = asked.find((name) => !Object.hasOwn(PARTS, name));
if (unknown !== undefined) {
  console.error(`"${unknown}" is not a benchmark. There are: ${Object.keys(PARTS).join(", ")}.`);
  process.exit(2);
}
console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
for (const name of asked) {
  console.error(`Measuring ${name}...`);
  try {
    for (const figure of await PARTS[name]()) console.log(markdownOf(figure));
  } catch (error) {
    console.error(messageOf(error));
    process.exitCode = 1;
  }
}
