// An ESP-IDF image ends in an XOR of its segments, and mostly in a SHA-256 of all before that.
import { createHash } from "node:crypto";

export const IMAGE_MAGIC = 0xe9;
const HEADER_BYTES = 24;
const HAS_DIGEST_AT = 23;
const SEGMENT_HEADER_BYTES = 8;
const CHECKSUM_SEED = 0xef;

/** True if `image` starts with a whole image whose checksum and digest are right. */
export function isWholeImage(image: Buffer): boolean {
  if (image[0] !== IMAGE_MAGIC) return false;
  let [at, checksum] = [HEADER_BYTES, CHECKSUM_SEED];
  for (let segment = 0; segment < image[1]; segment++) {
    if (at + SEGMENT_HEADER_BYTES > image.length) return false;
    const from = at + SEGMENT_HEADER_BYTES;
    at = from + image.readUInt32LE(at + 4);
    for (const byte of image.subarray(from, at)) checksum ^= byte;
  }
  const end = at - (at % 16) + 16;
  if (image[end - 1] !== checksum) return false;
  const digest = createHash("sha256").update(image.subarray(0, end)).digest();
  return image[HAS_DIGEST_AT] !== 1 || digest.equals(image.subarray(end, end + digest.length));
}
