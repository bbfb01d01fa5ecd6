/** Reads a fuzzer's input as edits to a stream of sound messages, so that what it sends is nearly right, and gets deep. */
export class Edits {
  #at = 0;

  constructor(data) {
    this.data = data;
    this.skip = this.#byte();
  }

  get isDone() {
    return this.#at >= this.data.length;
  }

  #byte() {
    return this.data[this.#at++] ?? 0;
  }

  /** The message as it was, or a changed copy. */
  apply(message) {
    if (this.isDone || this.skip-- > 0) return message;
    const [kind, place, value] = [this.#byte(), this.#byte(), this.#byte()];
    const bytes = [...message];
    const at = place % (bytes.length + 1);
    const taken = () => Array.from({ length: value & 63 }, () => this.#byte());
    const edit = [
      () => (bytes[at] = value),
      () => (bytes[at] ^= 1 << (value & 7)),
      () => bytes.fill(value & 1 ? 255 : 0, at, at + 1 + (value >> 4)),
      () => bytes.splice(at, value + 1),
      () => bytes.splice(at, 0, ...taken()),
      () => bytes.splice(at, value & 63, ...taken()),
      () => bytes.push(...Array(value * 4).fill(place)),
    ];
    edit[kind % edit.length]();
    this.skip = this.#byte();
    return kind & 128 ? this.apply(Buffer.from(bytes)) : Buffer.from(bytes);
  }
}

/** Inputs that begin to edit at each of these messages. */
export const editSeeds = (...skips) => skips.map((skip) => Buffer.of(skip, 1, 9, 3, 2, 0, 20, 1));
