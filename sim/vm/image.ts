// The table of functions in a program's image, by devs_format.h.
import { MARK, MARKS_AT, SHIFT_BYTES } from "./wasm/instrument.js";

const FUNCTIONS_SECTION_AT = 32;
const ASCII_SECTION_AT = 64;
const STRING_DATA_SECTION_AT = 88;
export const DESCRIPTOR = { start: 0, length: 4, name: 12, bytes: 16 };
const ASCII_TABLE = 2;
const PC_LIMIT = 0x10000;
const DOLLAR = 0x24;

/** The offsets of its function descriptors. */
export function descriptorsOf(image: Buffer): number[] {
  const first = image.readUInt32LE(FUNCTIONS_SECTION_AT);
  const length = image.readUInt32LE(FUNCTIONS_SECTION_AT + 4) / DESCRIPTOR.bytes;
  return Array.from({ length }, (_, i) => first + i * DESCRIPTOR.bytes);
}

export function isHook(image: Buffer, descriptor: number): boolean {
  const name = image.readUInt16LE(descriptor + DESCRIPTOR.name);
  if (name >> 14 !== ASCII_TABLE) return false;
  const offset = image.readUInt16LE(image.readUInt32LE(ASCII_SECTION_AT) + 2 * (name & 0x3fff));
  const at = image.readUInt32LE(STRING_DATA_SECTION_AT) + offset;
  return image[at] === DOLLAR && image[at + 1] === DOLLAR;
}

/**
 * A copy in which the simulator's hooks cost the board nothing. The steps of a function whose name starts with `$$`
 * are not charged, and the code that the hooks have pushed past 64 KB is reached all the same.
 */
export function withFreeHooks(bytecode: Uint8Array): Buffer {
  const image = Buffer.from(bytecode);
  for (const at of descriptorsOf(image)) {
    if (isHook(image, at)) image[at + MARKS_AT] |= MARK.uncharged;
    const start = image.readUInt32LE(at + DESCRIPTOR.start);
    if (start + image.readUInt32LE(at + DESCRIPTOR.length) < PC_LIMIT) continue;
    image.writeUInt32LE(start - SHIFT_BYTES, at + DESCRIPTOR.start);
    image[at + MARKS_AT] |= MARK.shifted;
  }
  return image;
}

/** The runtime's verifier knows nothing of shifted code. */
export function hasShiftedCode(image: Buffer): boolean {
  return descriptorsOf(image).some((at) => image[at + MARKS_AT] & MARK.shifted);
}
