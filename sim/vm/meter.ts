import { VM_PRICES_US } from "../chip/prices.js";
import { WORD } from "./wasm/instrument.js";

export type Work = Record<keyof typeof VM_PRICES_US, number>;

const COUNTED = ["steps", "aesBlocks", "shaBlocks", "collections", "clearedBytes"] as const;

/** Milliseconds of an ESP32-C3. */
export function priceOf(work: Work): number {
  const { steps, aesBlocks, shaBlocks, collections, clearedBytes, turns } = VM_PRICES_US;
  const cipherUs = work.aesBlocks * aesBlocks + work.shaBlocks * shaBlocks;
  const heapUs = work.collections * collections + work.clearedBytes * clearedBytes;
  return (work.steps * steps + cipherUs + heapUs + work.turns * turns) / 1000;
}

/** Adds up what one VM does. */
export class Meter {
  private readonly total: Work = { steps: 0, aesBlocks: 0, shaBlocks: 0, collections: 0, clearedBytes: 0, turns: 0 };
  private readonly words: Uint32Array;
  private stepsAtTurn = 0;

  constructor(memory: Buffer) {
    this.words = new Uint32Array(memory.buffer);
    this.forget();
  }

  /** All work so far. The object is reused. */
  read(): Readonly<Work> {
    const { total, words } = this;
    total.steps += words[WORD.steps];
    total.aesBlocks += words[WORD.aesBlocks];
    total.shaBlocks += words[WORD.shaBlocks];
    total.collections += words[WORD.collections];
    total.clearedBytes += words[WORD.clearedBytes];
    this.forget();
    return total;
  }

  /** Ends a turn of the runtime's loop, which counts if it ran bytecode. */
  endTurn(): void {
    const { steps } = this.read();
    if (steps > this.stepsAtTurn) this.total.turns++;
    this.stepsAtTurn = steps;
  }

  /** Does the simulator's own work in the VM, at no cost to the board. */
  exempt<T>(work: () => T): T {
    this.read();
    const result = work();
    this.forget();
    return result;
  }

  private forget(): void {
    for (let word = WORD.steps; word < WORD.steps + COUNTED.length; word++) this.words[word] = 0;
  }
}
