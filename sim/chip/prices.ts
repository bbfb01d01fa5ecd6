// What computing costs on an ESP32-C3 at 160 MHz. docs/internals/simulator.md says where the prices come from.
import type { ChipId } from "../../src/fleet/model.js";

/** Microseconds for one of each thing that the VM's meter counts. */
export const VM_PRICES_US = {
  steps: 3.5,
  aesBlocks: 94,
  shaBlocks: 50,
  collections: 1100,
  clearedBytes: 1 / 320,
  /** Turns of the runtime's loop that run bytecode. */
  turns: 150,
};

/** Microseconds on the `node` engine, which has no steps to count. `npm run bench -- prices` fits them to the VM's. */
export const NODE_PRICES_US = { datagram: 3650, turn: 2050, pulse: 18500, derivation: 47700 };

/** How many times as long as a C3 each chip takes. */
export const CHIP_FACTORS: Record<ChipId, number> = { esp32c3: 1, esp32s3: 0.8, esp32: 1.4, esp32s2: 1.6 };

/** The runtime looks at its timers and its TCP socket this often, and whenever something else wakes it. */
export const TICK_MS = 10;
