/** Little-endian, as DeviceScript's buffers name them. */
export type NumberFormat = "u16" | "u32" | "i32" | "f32" | "f64";

/**
 * A program for a board adds `bytes: Buffer` here. DeviceScript's compiler makes instructions of `getAt` and `setAt`
 * only where it sees its own `Buffer`; at run time there are no such methods.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface NativeTypes {}

export type Bytes = NativeTypes extends { bytes: infer Native } ? Native : PortableBytes;

/** The part of DeviceScript's `Buffer` that the protocol uses. A host supplies the same over a `Uint8Array`. */
interface PortableBytes {
  readonly length: number;
  [index: number]: number;
  getAt(offset: number, format: NumberFormat): number;
  setAt(offset: number, format: NumberFormat, value: number): void;
  /** Copies as much as fits. The two ranges must not overlap: the device uses `memcpy`. */
  blitAt(offset: number, source: Bytes, sourceOffset: number, length: number): void;
  fillAt(offset: number, length: number, value: number): void;
  indexOf(byte: number, from?: number): number;
  /** A copy, never a view. */
  slice(from?: number, to?: number): Bytes;
  toString(encoding?: "hex" | "utf8"): string;
}

export const HASH_START = -2128831035;

/** Carries FNV-1a on over more bytes. */
export function extendHash(start: number, bytes: Bytes, from: number, to: number): number {
  let hash = start;
  for (let i = from; i < to; i++) hash = Math.imul(hash ^ bytes[i], 16777619);
  return hash;
}

/** FNV-1a as a signed 32-bit number, never 0. It is how names are known on the wire; it protects nothing. */
export function hashOf(bytes: Bytes, from: number, to: number): number {
  return extendHash(HASH_START, bytes, from, to) || 1;
}

export function sameBytes(a: Bytes, aFrom: number, b: Bytes, bFrom: number, length: number): boolean {
  for (let i = 0; i < length; i++) if (a[aFrom + i] !== b[bFrom + i]) return false;
  return true;
}

/** The index of `id` in a table of 32-bit ids that lie `stride` bytes apart, or -1. The native search does the scan. */
export function findId(table: Bytes, id: number, stride: number): number {
  for (let at = table.indexOf(id & 255, 0); at >= 0; at = table.indexOf(id & 255, at + 1))
    if ((at & (stride - 1)) === 0 && table.getAt(at, "i32") === id) return at / stride;
  return -1;
}
