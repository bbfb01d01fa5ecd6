// Simulates one of the fleets below, and prints the processor's seconds and the peak memory in MB.
import { packagePath } from "../../src/base/package-root.js";
import { loadScenario } from "../scenario/load.js";
import { parseScenario } from "../scenario/parse.js";
import type { Scenario } from "../scenario/scenario.js";
import { Simulation } from "../simulation.js";
import { fleetScenario, WIRED } from "./fleets.js";

const FLEETS: Record<string, () => Scenario> = {
  greenhouse: () => loadScenario(packagePath("sim/scenarios/greenhouse.yaml")),
  wired: () => fleetScenario(WIRED, 16, "1s", { duration: "1h" }),
  mesh: () => parseScenario(JSON.stringify({ duration: "1h", devices: 32 })),
};

const seconds = Number(process.argv[3]);
const simulation = await Simulation.start(FLEETS[process.argv[2]](), { engine: "vm" });
const before = process.cpuUsage();
await simulation.advance(seconds * 1000, Infinity);
const { user, system } = process.cpuUsage(before);
console.log(JSON.stringify([(user + system) / 1e6, process.resourceUsage().maxRSS / 1024]));
