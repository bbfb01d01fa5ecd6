import type { Bytes, NumberFormat } from "../protocol/base/bytes.js";

const WIDTH: Record<NumberFormat, number> = { u16: 2, u32: 4, i32: 4, f32: 4, f64: 8 };
const POOL_BYTES = 8192;
const floats = new DataView(new ArrayBuffer(8));
const floatBytes = new Uint8Array(floats.buffer);

let pool = new ArrayBuffer(POOL_BYTES);
let poolUsed = 0;

/** The protocol's bytes on Node. Where the device would misread or throw, so does this. */
export class HostBytes extends Uint8Array implements Bytes {
  static alloc(length: number): HostBytes {
    // V8 keeps short arrays on its heap, but gives each longer one an allocation of its own, which is slow.
    if (length <= 64 || length > POOL_BYTES / 4) return new HostBytes(length);
    if (poolUsed + length > POOL_BYTES) {
      pool = new ArrayBuffer(POOL_BYTES);
      poolUsed = 0;
    }
    poolUsed += length;
    return new HostBytes(pool, poolUsed - length, length);
  }

  static copyOf(source: Uint8Array): HostBytes {
    const bytes = HostBytes.alloc(source.length);
    bytes.set(source);
    return bytes;
  }

  getAt(offset: number, format: NumberFormat): number {
    const width = this.widthAt(offset, format);
    if (format === "u16") return this[offset] | (this[offset + 1] << 8);
    if (format === "i32" || format === "u32") {
      const word = this[offset] | (this[offset + 1] << 8) | (this[offset + 2] << 16) | (this[offset + 3] << 24);
      return format === "u32" ? word >>> 0 : word;
    }
    for (let i = 0; i < width; i++) floatBytes[i] = this[offset + i];
    return format === "f32" ? floats.getFloat32(0, true) : floats.getFloat64(0, true);
  }

  setAt(offset: number, format: NumberFormat, value: number): void {
    const width = this.widthAt(offset, format);
    if (format === "f32") floats.setFloat32(0, value, true);
    else if (format === "f64") floats.setFloat64(0, value, true);
    else floats.setInt32(0, clamp(value, format), true);
    for (let i = 0; i < width; i++) this[offset + i] = floatBytes[i];
  }

  blitAt(offset: number, source: Bytes, sourceOffset: number, length: number): void {
    const count = Math.min(length, source.length - sourceOffset, this.length - offset);
    for (let i = 0; i < count; i++) this[offset + i] = source[sourceOffset + i];
  }

  fillAt(offset: number, length: number, value: number): void {
    this.fill(value, offset, offset + length);
  }

  /** As on the device, what lies past the end comes as zeros. */
  override slice(from = 0, to = this.length): HostBytes {
    const copy = HostBytes.alloc(Math.max(0, to - from));
    copy.blitAt(0, this, from, copy.length);
    return copy;
  }

  override toString(encoding: "hex" | "utf8" = "utf8"): string {
    return Buffer.from(this).toString(encoding);
  }

  private widthAt(offset: number, format: NumberFormat): number {
    const width = WIDTH[format];
    if (!(offset >= 0 && offset + width <= this.length))
      throw new RangeError(`no ${format} at ${offset} of ${this.length} bytes`);
    return width;
  }
}

/** The device saturates an integer that does not fit, where JavaScript would wrap it. */
function clamp(value: number, format: "u16" | "u32" | "i32"): number {
  if (format === "i32") return Math.max(-0x80000000, Math.min(0x7fffffff, value));
  return Math.max(0, Math.min(format === "u16" ? 0xffff : 0xffffffff, value));
}

/** Every `Bytes` that a host's platform hands to the protocol is a `HostBytes`, and so is all that comes back. */
export function asUint8Array(bytes: Bytes): Uint8Array {
  return bytes as HostBytes;
}
