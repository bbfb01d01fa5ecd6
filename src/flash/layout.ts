// Where things lie in a board's flash. It is the same on every chip: see boards/partitions.csv in devicescript-esp32.

export const PARTITION_TABLE_OFFSET = 0x8000;
export const BOARD_CONFIG_OFFSET = 0x9000;
export const BOARD_CONFIG_BYTES = 0x2000;
/** The store holds the program, the provision, and all that the board saves while it runs. */
export const STORE_OFFSET = 0x1c0000;
export const STORE_BYTES = 0x40000;
export const ERASED = 0xff;

export function hex(offset: number): string {
  return `0x${offset.toString(16)}`;
}
