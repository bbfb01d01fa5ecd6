// Reads a program's values where they lie, as a debugger does, so that watching a VM costs it no time and no heap.
// The layouts are those of devs_value.h, devs_objects.h and devs_format.h.
import { HostBytes } from "../../src/host/bytes.js";
import type { Shapes } from "../../src/toolchain/debug-info.js";
import type { Heap } from "./heap.js";
import { Tag } from "./heap.js";

const enum Handle {
  Special = 0,
  ImageString = 4,
  Object = 8,
}
const enum StringTable {
  Buffer,
  BuiltIn,
  Ascii,
  Utf8,
}

const SPECIALS: Record<number, unknown> = { 1: false, 2: NaN, 3: null, 0x40: true, 0x42: Infinity, 0x43: -Infinity };
const SECTION = { ascii: 64, utf8: 72, buffers: 80, stringData: 88 };
const FUNCTION_NAME_AT = 12;
export const OBJECT = { length: 8, data: 12 };
const BUFFER = { length: 4, data: 12 };
export const VALUE_BYTES = 8;

/** Gives the prototype for an object that is held in a field of that name, or `undefined` to leave it out. */
export type Adopter = (field: string) => object | undefined;

export const plain: Adopter = () => Object.prototype;

export class Values {
  private readonly memory: Buffer;
  private readonly imageStrings = new Map<number, string>();

  private builtIns = 0;

  /** Without `shapes`, it gives objects as they lie, whatever the linker has made of them. */
  constructor(
    readonly heap: Heap,
    private readonly shapes: Shapes = { singletons: [], packed: {} },
  ) {
    this.memory = heap.runtime.memory;
  }

  /** A copy of the value at `slot`, as far as `adopt` lets it reach. Its buffers are views, good until the VM runs. */
  valueAt(slot: number, adopt = plain, field = ""): unknown {
    const low = this.heap.word(slot);
    const high = this.heap.word(slot + 4);
    if (high === 0xffffffff) return low | 0;
    if ((high & 0x7ff00000) !== 0) return this.memory.readDoubleLE(slot);
    if (high === Handle.Special) return SPECIALS[low];
    if (high === Handle.ImageString) return this.imageString(low);
    return high === Handle.Object ? this.objectAt(low, adopt, field) : undefined;
  }

  /** The heap block that the value at `slot` points to, or 0. */
  pointerAt(slot: number): number {
    const high = this.heap.word(slot + 4);
    return (high & 0x7ff00008) === Handle.Object ? this.heap.word(slot) : 0;
  }

  /** The addresses of an array's values (`stride` 1) or of a map's keys (2), each of which its value follows. */
  slotsOf(address: number, stride: number): number[] {
    const data = this.heap.word(address + OBJECT.data);
    const slots: number[] = [];
    for (let i = 0, count = this.half(address + OBJECT.length); i < count; i++)
      slots.push(data + i * stride * VALUE_BYTES);
    return slots;
  }

  functionName(descriptor: number): string {
    return this.imageString(this.half(descriptor + FUNCTION_NAME_AT));
  }

  private tagOf(address: number): Tag | undefined {
    return address === 0 ? undefined : (this.heap.word(address) >>> 24) & 0xf;
  }

  private objectAt(address: number, adopt: Adopter, field: string): unknown {
    switch (this.tagOf(address)) {
      case Tag.Buffer:
        return new HostBytes(
          this.memory.buffer as ArrayBuffer,
          address + BUFFER.data,
          this.half(address + BUFFER.length),
        );
      case Tag.String:
        return this.text(address + 6, this.half(address + 4));
      case Tag.LongString:
        return this.utf8At(address + 4);
      case Tag.Array:
        return this.arrayAt(address, adopt, field);
      case Tag.Map:
        return this.mapAt(address, adopt, adopt(field));
      default:
        return undefined;
    }
  }

  private arrayAt(address: number, adopt: Adopter, field: string): unknown {
    const slots = this.slotsOf(address, 1);
    const names = Object.hasOwn(this.shapes.packed, field) ? this.shapes.packed[field] : undefined;
    const prototype = adopt(field);
    // Packed objects are arrays too, and may hold each other: where objects are left out, so are inner arrays.
    const isLeftOut = (slot: number): boolean => !prototype && this.tagOf(this.pointerAt(slot)) === Tag.Array;
    if (!names) return slots.map((slot) => (isLeftOut(slot) ? undefined : this.valueAt(slot, adopt, field)));
    const object = prototype && Object.create(prototype);
    if (object) slots.forEach((slot, i) => (object[names[i]] = this.valueAt(slot, adopt, names[i])));
    return object;
  }

  private mapAt(address: number, adopt: Adopter, prototype: object | undefined): unknown {
    if (!prototype) return undefined;
    const object = Object.create(prototype);
    for (const key of this.slotsOf(address, 2)) {
      const name = this.valueAt(key) as string;
      object[name] = this.valueAt(key + VALUE_BYTES, adopt, name);
    }
    const singleton = this.shapes.singletons.find(({ self }) => this.pointerAt(this.heap.global(self)) === address);
    for (const name in singleton?.fields)
      object[name] = this.valueAt(this.heap.global(singleton.fields[name]), adopt, name);
    return object;
  }

  private imageString(index: number): string {
    let text = this.imageStrings.get(index);
    if (text === undefined) this.imageStrings.set(index, (text = this.readImageString(index >> 14, index & 0x3fff)));
    return text;
  }

  private readImageString(table: StringTable, i: number): string {
    const { heap } = this;
    const data = this.section(SECTION.stringData);
    if (table === StringTable.BuiltIn) return heap.runtime.textAt(heap.word(this.builtInTable() + i * 4));
    if (table === StringTable.Ascii) return heap.runtime.textAt(data + this.half(this.section(SECTION.ascii) + i * 2));
    if (table === StringTable.Utf8) return this.utf8At(data + heap.word(this.section(SECTION.utf8) + i * 4));
    const buffer = this.section(SECTION.buffers) + i * 8;
    return this.text(data + heap.word(buffer), heap.word(buffer + 4));
  }

  /** The runtime's own strings are a C array of pointers that starts with "", "-Infinity", "DeviceScript". */
  private builtInTable(): number {
    const { words, runtime } = this.heap;
    const isAt = (i: number, text: string): boolean =>
      words[i] < this.memory.length &&
      this.memory[words[i]] === text.charCodeAt(0) &&
      runtime.textAt(words[i]) === text;
    this.builtIns ||= 4 * words.findIndex((_, i) => isAt(i + 1, "-Infinity") && isAt(i + 2, "DeviceScript"));
    return this.builtIns;
  }

  private section(offset: number): number {
    return this.heap.image() + this.heap.word(this.heap.image() + offset);
  }

  /** Size, length, and a table with an entry for every 16 characters come before the text. */
  private utf8At(address: number): string {
    return this.text(address + 4 + (this.half(address + 2) >> 4) * 2, this.half(address));
  }

  private text(address: number, length: number): string {
    return this.memory.toString("utf8", address, address + length);
  }

  private half(address: number): number {
    return this.memory[address] | (this.memory[address + 1] << 8);
  }
}
