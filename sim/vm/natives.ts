// Lets the simulator answer a program's native calls, by the conventions of devs_internal.h and devs_value.h.
import type { Runtime } from "../../src/toolchain/runtime.js";
import type { Heap } from "./heap.js";
import { type Replaceable, WORD } from "./wasm/instrument.js";

/**
 * Stands in for a C function of the runtime, and gets its arguments. It gives the result, which is any number if there
 * is none, or `undefined` to let the runtime's own function run.
 */
export type StandIn = (a: number, b: number, c: number) => number | undefined;
export type StandIns = Partial<Record<Replaceable, StandIn>>;

const CONTEXT = { self: 88, fiber: 236 };
const FIBER = { wakeTime: 24, result: 32 };
const VALUE_BYTES = 8;
const HIGH = { integer: 0xffffffff, object: 8 };
const FOR_EVER = -1;
/** The runtime's own mark for a fiber that is to run at once. */
const LONG_AGO = 1;

/** The call that a program is making now, and the fibers that wait in earlier ones. */
export class NativeCalls {
  private readonly runtime: Runtime;
  private readonly sizeAt: number;

  constructor(readonly heap: Heap) {
    this.runtime = heap.runtime;
    this.sizeAt = this.runtime.exports.malloc(4);
  }

  /** The place of an argument's value. That of -1 is `this`. */
  slot(index: number): number {
    return this.heap.context + CONTEXT.self + (index + 1) * VALUE_BYTES;
  }

  /** NaN if it is no number. */
  number(index: number): number {
    const slot = this.slot(index);
    const high = this.heap.word(slot + 4);
    if (high === HIGH.integer) return this.heap.word(slot) | 0;
    return (high & 0x7ff00000) === 0 ? NaN : this.runtime.memory.readDoubleLE(slot);
  }

  /** A view of a buffer or string, good while the program holds it. */
  bytes(index: number): Buffer | undefined {
    const address = this.runtime.exports.devs_bufferish_data(this.heap.context, this.slot(index), this.sizeAt);
    return address === 0 ? undefined : this.runtime.memory.subarray(address, address + this.heap.word(this.sizeAt));
  }

  /** Sets the call's result. */
  give(value: number | Uint8Array, fiber = this.fiber()): void {
    this.write(fiber + FIBER.result, value);
  }

  write(slot: number, value: number | Uint8Array): void {
    const { heap, runtime } = this;
    if (typeof value !== "number") {
      const { devs_buffer_try_alloc_init } = runtime.exports;
      const made = runtime.withBytes(value, (at) => devs_buffer_try_alloc_init(heap.context, at, value.length));
      if (made !== 0) heap.words.set([made, HIGH.object], slot >>> 2);
    } else if (value === (value | 0)) heap.words.set([value, HIGH.integer], slot >>> 2);
    else runtime.memory.writeDoubleLE(value, slot);
  }

  /** Makes the calling fiber wait for `wake`, and gives it. */
  block(): number {
    const fiber = this.fiber();
    this.runtime.exports.devs_fiber_sleep(fiber, FOR_EVER);
    return fiber;
  }

  /** It runs in the VM's next step, unless the program has ended it. */
  wake(fiber: number, result?: number): void {
    if (!this.heap.hasFiber(fiber)) return;
    if (result !== undefined) this.give(result, fiber);
    this.heap.words[(fiber + FIBER.wakeTime) >>> 2] = LONG_AGO;
  }

  /**
   * On a chip, a transfer ends behind the fibers' backs, and its fiber runs next. Here it can only end between turns, so
   * while one is under way a turn has room for one other fiber.
   */
  setTransferring(isTransferring: boolean): void {
    this.heap.words[WORD.runsLeft] = isTransferring ? 2 : 0;
  }

  private fiber(): number {
    return this.heap.word(this.heap.context + CONTEXT.fiber);
  }
}
