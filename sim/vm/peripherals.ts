// Stands in for the native calls that reach a chip's pins and buses. The wasm VM has none of them.
import type { Runtime } from "../../src/toolchain/runtime.js";
import type { NativeCalls, StandIns } from "./natives.js";

/** What is soldered to a board, and the time that it takes. */
export interface Circuit {
  /** GPIO numbers by label. A program can use only these. */
  pins: Record<string, number>;
  /** The level at which something outside holds a pin, from 0 to 1, if anything does. */
  level?(gpio: number): number | undefined;
  /** The program drives a pin. */
  driven?(gpio: number, isHigh: boolean): void;
  /** An SPI transfer starts. What this gives is called when it ends, and gives the bytes that were shifted in. */
  spi?(written: Buffer): () => Uint8Array;
  /** False if the chip at that address does not answer, and `undefined` if none is modelled. It fills `read`. */
  i2c?(address: number, written: Buffer, read: Buffer): boolean | undefined;
  /** The processor waits for hardware, and does nothing else. */
  stall?(ms: number): void;
  /** Calls `finish` after the work so far and then `afterMs`, and runs the VM as soon as it can. */
  interrupt(afterMs: number, finish: () => void): void;
}

/** From the end of a transfer to the turn that resumes its fiber, an ESP32 passes through two of its tasks. */
const SPI_LATENCY_MS = 0.1;
const I2C_BYTE_MS = 0.09;
const LED_BYTE_MS = 0.01;

const PINS_PREFIX = "pins.";
const KEY_BYTES = 16;
const CONTEXT = { pinCount: 74, pins: 296 };
const PIN = { gpio: 13, mode: 14, bytes: 24 };
const MODE = { base: 0x0f, input: 0x01, output: 0x02, analog: 0x03, pullUp: 0x10 };

export function peripherals(circuit: Circuit, vm: { runtime: Runtime; calls?: NativeCalls }): StandIns {
  // A program that makes a native call is running.
  const calls = (): NativeCalls => vm.calls as NativeCalls;
  let spiHz = 0;

  /** The calling fiber waits for this long. */
  function wait(ms: number, finish?: () => void): number {
    const running = calls();
    const fiber = running.block();
    running.setTransferring(true);
    circuit.interrupt(ms, () => {
      finish?.();
      running.setTransferring(false);
      running.wake(fiber);
    });
    return 0;
  }

  return {
    ...pinConfiguration(circuit.pins, () => vm.runtime),
    ...pinStandIns(circuit, calls),
    fun5_DeviceScript_spiConfigure: () => (spiHz = calls().number(4)),
    fun2_DeviceScript_spiXfer() {
      const read = calls().bytes(1);
      const written = Buffer.from(calls().bytes(0) ?? Buffer.alloc(read?.length ?? 0));
      const answer = circuit.spi?.(written) ?? (() => Buffer.alloc(written.length));
      return wait(SPI_LATENCY_MS + (8000 * written.length) / (spiHz || Infinity), () => {
        const bytes = answer();
        read?.set(bytes.subarray(0, read.length));
      });
    },
    fun3_DeviceScript_spiSendImage: () => wait(SPI_LATENCY_MS),
    fun2_DeviceScript_ledStripSend: () => wait(LED_BYTE_MS * (calls().bytes(1)?.length ?? 0)),
    fun3_DeviceScript__i2cTransaction() {
      const [written, read] = [1, 2].map((index) => calls().bytes(index) ?? Buffer.alloc(0));
      // With no model on the bus, a display takes what it is sent, and no sensor answers.
      const isAnswered = circuit.i2c?.(calls().number(0), written, read) ?? read.length === 0;
      circuit.stall?.(I2C_BYTE_MS * (1 + (isAnswered ? written.length + read.length : 0)));
      calls().give(isAnswered ? 0 : -1);
      return 0;
    },
  };
}

function pinStandIns(circuit: Circuit, calls: () => NativeCalls): StandIns {
  /** The runtime's record of the pin whose object is the value at `slot`. */
  function stateOf(slot: number): number | undefined {
    const { heap } = calls();
    const first = heap.word(heap.context + CONTEXT.pins);
    const end = first + PIN.bytes * heap.runtime.memory[heap.context + CONTEXT.pinCount];
    for (let at = first; at < end; at += PIN.bytes) if (heap.word(at) === heap.word(slot)) return at;
    return undefined;
  }

  return {
    meth1_GPIO_setMode() {
      const state = stateOf(calls().slot(-1));
      const mode = calls().number(0);
      if (state === undefined || !((mode & MODE.base) <= MODE.analog && mode >= 0)) return undefined;
      const { memory } = calls().heap.runtime;
      memory[state + PIN.mode] = mode;
      if ((mode & MODE.base) === MODE.output) circuit.driven?.(memory[state + PIN.gpio], (mode & MODE.pullUp) !== 0);
      return 0;
    },
    prop_GPIO_value(result, _context, self) {
      const state = stateOf(self);
      if (state === undefined) return undefined;
      const { memory } = calls().heap.runtime;
      const mode = memory[state + PIN.mode];
      const level = circuit.level?.(memory[state + PIN.gpio]) ?? Number((mode & MODE.pullUp) !== 0);
      if ((mode & MODE.base) !== MODE.input && (mode & MODE.base) !== MODE.analog) return undefined;
      calls().write(result, (mode & MODE.base) === MODE.input ? Math.round(level) : level);
      return 0;
    },
  };
}

/** Makes the runtime find these pins in its configuration, so that it makes their objects as it does on a chip. */
function pinConfiguration(pins: Record<string, number>, runtime: () => Runtime): StandIns {
  const keys = Object.keys(pins).map((label) => PINS_PREFIX + label);
  let table = 0;
  return {
    dcfg_get_next_entry(prefix, previous) {
      const { memory, exports } = runtime();
      if (runtime().textAt(prefix) !== PINS_PREFIX) return undefined;
      if (table === 0) {
        table = exports.malloc(KEY_BYTES * (keys.length + 1));
        keys.forEach((key, i) =>
          memory.write(key.slice(0, KEY_BYTES - 1).padEnd(KEY_BYTES, "\0"), table + i * KEY_BYTES),
        );
      }
      const next = previous === 0 ? table : previous + KEY_BYTES;
      return next < table + KEY_BYTES * keys.length ? next : 0;
    },
    dcfg_get_pin: (key) => (table === 0 ? undefined : Object.values(pins)[(key - table) / KEY_BYTES]),
  };
}
