/** A chip on the I2C bus, as its registers and commands show it. */
export interface ChipModel {
  /** False if the chip does not acknowledge. */
  write(bytes: number[]): unknown;
  /** `undefined` if it does not acknowledge. The bus reads as ones past the end of what it gives. */
  read(length: number): Iterable<number> | undefined;
}

/** What a chip can sense. */
export interface Senses {
  /** The true value of a quantity or an input, or NaN if there is none. */
  value(name: string): number;
  nowMs(): number;
}

/** It is called again whenever the chip has been without power. */
export type ModelMaker = (senses: Senses) => ChipModel;

export const clamp = (value: number, least: number, most: number): number =>
  Math.min(Math.max(Math.round(value), least), most);

/** Big-endian. */
export const wordBytes = (word: number): number[] => [(word >> 8) & 255, word & 255];

/** A chip whose registers a scenario gives. A write's first byte chooses one, and a read goes on into the next. */
export function registerModel(registers: Map<number, number[]>): ChipModel {
  let pointer = 0;
  return {
    write([first, ...rest]) {
      pointer = first;
      if (rest.length > 0) registers.set(first, rest);
    },
    read: (length) => Array.from({ length }, (_, i) => registers.get(pointer + i) ?? [0]).flat(),
  };
}
