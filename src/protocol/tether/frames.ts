import type { Bytes } from "../base/bytes.js";
import type { Primitives } from "./wire.js";
import { BARE, LENGTH_BYTES } from "./wire.js";

export function joinBytes(primitives: Primitives, first: Bytes, second: Bytes): Bytes {
  const both = primitives.alloc(first.length + second.length);
  both.blitAt(0, first, 0, first.length);
  both.blitAt(first.length, second, 0, second.length);
  return both;
}

/** Puts the length in front. */
export function frameOf(primitives: Primitives, content: Bytes): Bytes {
  const frame = primitives.alloc(LENGTH_BYTES + content.length);
  frame.setAt(0, "u16", content.length);
  frame.blitAt(LENGTH_BYTES, content, 0, content.length);
  return frame;
}

/**
 * Cuts a byte stream into frames, however TCP split or joined them. It allocates each frame once,
 * and between frames it keeps nothing.
 */
export class FrameReader {
  /** Whether the last frame was marked `BARE`. */
  isBare = false;
  private segment: Bytes | undefined;
  private offset = 0;
  private content: Bytes | undefined;
  /** How much of the present frame has come, its length included. */
  private taken = 0;
  private lengthLow = 0;

  /** Call it only once `next` has given `undefined`. */
  push(segment: Bytes): void {
    this.segment = segment.length > 0 ? segment : undefined;
    this.offset = 0;
  }

  /**
   * The next frame's content, or `undefined` until all of it has come. A length of 0 or over `bytesMax` gives `null`
   * at once: a stream has no way back into step.
   */
  next(primitives: Primitives, bytesMax: number): Bytes | undefined | null {
    while (this.segment) {
      const content = this.content;
      let count = 1;
      if (content) {
        count = Math.min(this.segment.length - this.offset, LENGTH_BYTES + content.length - this.taken);
        content.blitAt(this.taken - LENGTH_BYTES, this.segment, this.offset, count);
      } else if (this.taken === 0) this.lengthLow = this.segment[this.offset];
      else {
        const length = (this.segment[this.offset] * 256 + this.lengthLow) & (BARE - 1);
        this.isBare = this.segment[this.offset] * 256 >= BARE;
        if (length === 0 || length > bytesMax) return null;
        this.content = primitives.alloc(length);
      }
      this.taken += count;
      this.offset += count;
      if (this.offset === this.segment.length) this.segment = undefined;
      if (content && this.taken === LENGTH_BYTES + content.length) {
        this.content = undefined;
        this.taken = 0;
        return content;
      }
    }
    return undefined;
  }
}
