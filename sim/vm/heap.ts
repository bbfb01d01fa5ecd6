// The runtime has no call that reports on a program, so its structures are read in place. The offsets are those of
// DeviceScript 2.16.4 on wasm32: gc_alloc.c, devs_internal.h and devs_objects.h.
import type { Runtime } from "../../src/toolchain/runtime.js";
import { OperationError } from "../../src/base/errors.js";

export const HEAP_BYTES = 64 * 1024;
const S2_HEAP_BYTES = 40 * 1024;

export const heapBytesOf = (chip: string | undefined): number => (chip === "esp32s2" ? S2_HEAP_BYTES : HEAP_BYTES);

export const enum Tag {
  Free = 1,
  Bytes,
  Array,
  Map,
  Buffer,
  String,
  BoundFunction,
  Activation,
  HalfStaticMap,
  ShortMap,
  Packet,
  LongString,
}

const FINAL_BLOCK = 0x4f000001;
const GC = { firstChunk: 4, threshold: 12, context: 20, size: 24 };
const CHUNK = { end: 4, blocks: 8 };
const IMAGE_GLOBALS_AT = 12;
const CONTEXT = { globals: 0, roleCount: 76, image: 228, fibers: 240, roles: 244, gc: 288 };
const FIBER = { next: 0, wakeTime: 24 };
const ROLE = { native: 8 };
const NATIVE_ROLE = { name: 4, serviceClass: 8, service: 16 };

export interface Block {
  address: number;
  tag: Tag;
  bytes: number;
}

/** A Jacdac client of the program's. */
export interface Role {
  address: number;
  name: string;
  serviceClass: number;
}

/** The heap of one run of a program. */
export class Heap {
  readonly words: Uint32Array;
  private readonly chunk: number;
  readonly context: number;

  constructor(readonly runtime: Runtime) {
    this.words = new Uint32Array(runtime.memory.buffer);
    this.chunk = this.findChunk();
    this.context = this.word(this.chunk - GC.size + GC.context);
    if (this.word(this.context + CONTEXT.gc) !== this.chunk - GC.size)
      throw new OperationError("The installed DeviceScript is not the one that Systole needs. Run: npm install");
  }

  word(address: number): number {
    return this.words[address >>> 2];
  }

  /** The address of the bytecode. */
  image(): number {
    return this.word(this.context + CONTEXT.image);
  }

  /** The places of the program's globals. */
  globals(): number[] {
    const count = this.word(this.image() + IMAGE_GLOBALS_AT) & 0xffff;
    return Array.from({ length: count }, (_, i) => this.global(i));
  }

  global(index: number): number {
    return this.word(this.context + CONTEXT.globals) + 8 * index;
  }

  blocks(): Block[] {
    const blocks: Block[] = [];
    for (let address = this.chunk + CHUNK.blocks; this.word(address) !== FINAL_BLOCK;) {
      const header = this.word(address);
      const bytes = (header & 0xffffff) * 4;
      blocks.push({ address, tag: (header >>> 24) & 0xf, bytes });
      address += bytes;
    }
    return blocks;
  }

  collect(): void {
    this.runtime.exports.devs_gc(this.chunk - GC.size);
  }

  usedBytes(): number {
    return this.blocks().reduce((sum, { tag, bytes }) => (tag === Tag.Free ? sum : sum + bytes), 0);
  }

  /** Cuts the free end off a fresh heap, to give a program just the room that a smaller chip has. */
  shrink(bytes: number): void {
    const end = this.chunk + bytes - 4;
    const [last] = this.blocks().slice(-1);
    if (last.tag !== Tag.Free || last.address + 8 > end) throw new RangeError(`${bytes} bytes are too few for a heap`);
    this.words[last.address >>> 2] = (Tag.Free << 24) | ((end - last.address) / 4);
    this.words[end >>> 2] = FINAL_BLOCK;
    this.words[(this.chunk + CHUNK.end) >>> 2] = end;
    this.words[(this.chunk - GC.size + GC.threshold) >>> 2] = bytes / 16;
  }

  /** How long until a fiber is due, by the runtime's own 32-bit comparison. */
  msToNextFiber(nowMs: number): number {
    const now = nowMs >>> 0;
    let ms = Infinity;
    for (let fiber = this.word(this.context + CONTEXT.fibers); fiber !== 0; fiber = this.word(fiber + FIBER.next)) {
      const wakeTime = this.word(fiber + FIBER.wakeTime);
      if (wakeTime !== 0) ms = Math.min(ms, wakeTime - now);
    }
    return ms;
  }

  hasFiber(wanted: number): boolean {
    let fiber = this.word(this.context + CONTEXT.fibers);
    while (fiber !== 0 && fiber !== wanted) fiber = this.word(fiber + FIBER.next);
    return fiber !== 0;
  }

  unboundRoles(): Role[] {
    const roles: Role[] = [];
    const table = this.word(this.context + CONTEXT.roles);
    const count = this.word(this.context + CONTEXT.roleCount) & 0xffff;
    for (let i = 0; i < count && this.word(table + i * 4) !== 0; i++) {
      const address = this.word(this.word(table + i * 4) + ROLE.native);
      if (this.word(address + NATIVE_ROLE.service) !== 0) continue;
      const name = this.runtime.textAt(this.word(address + NATIVE_ROLE.name));
      roles.push({ address, name, serviceClass: this.word(address + NATIVE_ROLE.serviceClass) });
    }
    return roles;
  }

  private findChunk(): number {
    for (let at = this.words.indexOf(FINAL_BLOCK); at >= 0; at = this.words.indexOf(FINAL_BLOCK, at + 1)) {
      const chunk = at * 4 + 4 - HEAP_BYTES;
      if (chunk > GC.size && this.word(chunk - GC.size + GC.firstChunk) === chunk) return chunk;
    }
    throw new OperationError("The VM runs no program.");
  }
}
