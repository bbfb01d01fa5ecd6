// A record lies in settings of at most 231 bytes. Its head is the setting "~KEY": version, bank, length (u16) and the
// first part. Further parts are "~KEY" + bank + number. A gateway writes one too, so this imports no DeviceScript.

export const RECORD_VERSION = 1;
export const HEAD_BYTES = 4;
export const PART_BYTES = 216;

export function partKey(key: string, bank: number, at: number): string {
  return `~${key}${bank ? "B" : "A"}${at / PART_BYTES}`;
}
