import { W5500 } from "../../../sim/w5500/chip.js";
import { Lan } from "../../../sim/w5500/lan.js";
import { w5500Circuit } from "../../../sim/w5500/circuit.js";

export const PORT = 7401;
export const PINS = { sck: 1, mosi: 2, miso: 3, cs: 4, reset: 5, int: 6 };

export const virtualLan = (world) => new Lan((arrive) => world.after(1, arrive));

export const circuitOf = (chip, pins = PINS) => ({ ...w5500Circuit(chip, pins), pins });

/** Boots a VM with a chip on this LAN. */
export function bootWired(world, lan, options) {
  const chip = options.chip ?? new W5500(lan, () => world.nowMs);
  return Object.assign(world.boot({ circuit: circuitOf(chip, options.pins), ...options }), { chip });
}
