// Gives the simulator's copy of the runtime what a test bench gives a chip: counters of its work, and stand-ins for the
// calls that reach hardware. What bytecode means does not change, and no board gets any of this.
import { EditableModule, signed, unsigned } from "./module.js";

/** Words of the runtime's first kilobyte, which it leaves unused. Other tools may count from 768 on. */
export const WORD = {
  steps: 128,
  aesBlocks: 129,
  shaBlocks: 130,
  collections: 131,
  clearedBytes: 132,
  /** A table with a count of steps for each place in the code, or 0. */
  profile: 133,
  /** What is added to the running function's program counter. */
  codeShift: 134,
  /** 0, or how many more runs of a fiber, the present one included, may pass before the simulator has its say. */
  runsLeft: 138,
  /** A stand-in's three arguments, the first of which it replaces by its result. */
  arguments: 135,
};

/** A function descriptor's last byte is reserved, and the simulator keeps these marks in it. */
export const MARKS_AT = 15;
export const MARK = { uncharged: 0x01, shifted: 0x80 };
/** The program counter has 16 bits. The code of a shifted function lies this much further on than it says. */
export const SHIFT_BYTES = MARK.shifted << 8;

/** The C functions that may have a stand-in, with their number of arguments and whether they have a result. */
export const REPLACEABLE = {
  fun2_DeviceScript__twinMessage: [1, false],
  fun5_DeviceScript_spiConfigure: [1, false],
  fun2_DeviceScript_spiXfer: [1, false],
  fun3_DeviceScript_spiSendImage: [1, false],
  fun3_DeviceScript__i2cTransaction: [1, false],
  fun2_DeviceScript_ledStripSend: [1, false],
  meth1_GPIO_setMode: [1, false],
  prop_GPIO_value: [3, false],
  dcfg_get_next_entry: [2, true],
  dcfg_get_pin: [1, true],
  devs_verify: [2, true],
  jd_dmesg_startptr: [0, true],
  jd_dmesg_read: [3, true],
} as const;
export type Replaceable = keyof typeof REPLACEABLE;

/** Stand-ins are called through this import, with their place in `REPLACEABLE` and a length that no write has. */
const DOOR = "_jd_tcpsock_write";
export const DOOR_LENGTH = -1;

const EXPORTED = ["devs_gc", "devs_buffer_try_alloc_init", "devs_bufferish_data", "devs_fiber_sleep"];
const COUNTED = { aesBlocks: "jd_aes_encrypt", shaBlocks: "consume_chunk", collections: "devs_gc" } as const;
const INTERPRETER = "devs_vm_exec_opcodes";
const OFFSET = { image: 228, frame: 232, pc: 4, descriptor: 16 };

const constant = (value: number): number[] => [0x41, ...signed(value)];
const parameter = (index: number): number[] => [0x20, index];
const load = (offset: number): number[] => [0x28, 2, ...unsigned(offset)];
const store = (offset: number): number[] => [0x36, 2, ...unsigned(offset)];
const LEAVE_LOOP_IF = [0x0d, 1];
const [IS_ZERO, EQUALS, ADD, AND, SHIFT_LEFT] = [0x45, 0x46, 0x6a, 0x71, 0x74];
const [LOOP, IF, END, RETURN, CALL, LOAD_BYTE, LOAD_HALF] = [[0x03, 0x40], [0x04, 0x40], 0x0b, 0x0f, 0x10, 0x2d, 0x2f];

const get = (word: number): number[] => [...constant(0), ...load(4 * word)];
const set = (word: number, value: number[]): number[] => [...constant(0), ...value, ...store(4 * word)];
const add = (word: number, amount: number[]): number[] => set(word, [...get(word), ...amount, ADD]);

const descriptorOf = (frame: number[]): number[] => [...frame, ...load(OFFSET.descriptor)];
const markOf = (frame: number[], mark: number): number[] =>
  [descriptorOf(frame), LOAD_BYTE, 0, MARKS_AT, constant(mark), AND].flat();
const noteShift = (frame: number[]): number[] =>
  set(WORD.codeShift, [...markOf(frame, MARK.shifted), ...constant(8), SHIFT_LEFT]);

function atEachStep(): number[] {
  const frame = [...parameter(0), ...load(OFFSET.frame)];
  const place = [...frame, LOAD_HALF, 1, OFFSET.pc, ...get(WORD.codeShift), ADD];
  const tally = [...place, ...constant(2), SHIFT_LEFT, ...get(WORD.profile), ADD];
  return [
    add(WORD.steps, [...markOf(frame, MARK.uncharged), IS_ZERO]),
    noteShift(frame),
    [get(WORD.profile), IF, tally, tally, load(0), constant(1), ADD, store(0), END].flat(),
  ].flat();
}

/** It stands directly within the loop over the fibers that are due, which is the last thing in its block. */
function afterEachRun(): number[] {
  const left = get(WORD.runsLeft);
  return [left, constant(1), EQUALS, LEAVE_LOOP_IF, left, IF, add(WORD.runsLeft, constant(-1)), END].flat();
}

function askStandIn(module: EditableModule, place: number, [count, hasResult]: readonly [number, boolean]): number[] {
  return [
    Array.from({ length: count }, (_, i) => set(WORD.arguments + i, parameter(i))).flat(),
    [constant(place), constant(DOOR_LENGTH), CALL, unsigned(module.indexOf(DOOR))].flat(),
    [IF, hasResult ? get(WORD.arguments) : [], RETURN, END].flat(),
  ].flat();
}

export function instrument(wasm: Buffer): Buffer {
  const module = new EditableModule(wasm);
  for (const name of [INTERPRETER, "devs_fetch_opcode"])
    module.insert(name, [...get(WORD.codeShift), ADD], load(OFFSET.image));
  module.insert("devs_fetch_opcode", noteShift(parameter(0)));
  module.insert(INTERPRETER, atEachStep(), LOOP, 1);
  for (const [kind, name] of Object.entries(COUNTED))
    module.insert(name, add(WORD[kind as keyof typeof COUNTED], constant(1)));
  module.insert("devs_fiber_poke", afterEachRun(), [CALL, ...unsigned(module.indexOf("devs_fiber_run"))]);
  module.insert("__memset", add(WORD.clearedBytes, parameter(2)));
  Object.entries(REPLACEABLE).forEach(([name, shape], place) => module.insert(name, askStandIn(module, place, shape)));
  for (const name of EXPORTED) module.export(name);
  return module.toBytes();
}
