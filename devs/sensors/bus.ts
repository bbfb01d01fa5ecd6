// Transfers, and the checks on what they bring.
import { i2c } from "@devicescript/i2c";

export async function transfer(address: number, written: Buffer, length: number): Promise<Buffer> {
  let answer: Buffer | undefined;
  try {
    answer = await i2c.xfer(address, written, length);
  } catch {
    // Its own message is a dump of the transfer.
  }
  if (!answer) throw new Error(`no chip answers at I2C address 0x${Buffer.from([address]).toString("hex")}`);
  return answer;
}

export function check(isSound: boolean): void {
  if (!isSound) throw new Error("the chip's answer is garbled");
}

/** For a chip with no checksum, and registers that hold still: noise does not come out the same twice. */
export async function transferTwice(address: number, written: Buffer, length: number): Promise<Buffer> {
  const first = await transfer(address, written, length);
  check(first.toString("hex") === (await transfer(address, written, length)).toString("hex"));
  return first;
}

/** Big-endian, and unsigned. */
export function wordAt(bytes: Buffer, at: number): number {
  return (bytes[at] << 8) | bytes[at + 1];
}

export function signedWordAt(bytes: Buffer, at: number): number {
  return (wordAt(bytes, at) << 16) >> 16;
}

/** The byte at `end` must be the CRC-8 of those from `from`: polynomial 0x31, from all ones. */
export function checkCrc(bytes: Buffer, from: number, end: number): void {
  let crc = 0xff;
  for (let at = from; at < end; at++) {
    crc ^= bytes[at];
    for (let bit = 0; bit < 8; bit++) crc = crc & 0x80 ? (crc << 1) ^ 0x131 : crc << 1;
  }
  check(crc === bytes[end]);
}

/** Sensirion's chips follow each word with its CRC. This gives the word as a share of its range, from 0 to 1. */
export function checkedShare(bytes: Buffer, at: number): number {
  checkCrc(bytes, at, at + 2);
  return wordAt(bytes, at) / 65535;
}
