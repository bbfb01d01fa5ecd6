// A bridge from I2C to 1-Wire. The runtime has no clock that could time such a bus on a pin.
import { breathe, sleep } from "../../clock.js";
import { check, transfer } from "../bus.js";

const ADDRESS = 0x18;

const enum Status {
  Busy = 1,
  Presence = 2,
  Short = 4,
  WasReset = 16,
}

/** A byte takes 0.6 ms on the wire and a reset 1.2 ms, but a sleep 10. Each look at the status takes 0.2 ms. */
const QUICK_LOOKS = 8;
const LOOKS_MAX = 12;

/** Gives the status once the command is done. */
async function command(bytes: Buffer): Promise<number> {
  await transfer(ADDRESS, bytes, 0);
  await breathe();
  let status: number = Status.Busy;
  for (let looks = 0; status & Status.Busy; looks++) {
    check(looks < LOOKS_MAX);
    if (looks >= QUICK_LOOKS) await sleep(2);
    status = (await transfer(ADDRESS, hex``, 1))[0];
  }
  return status;
}

export async function startBridge(): Promise<void> {
  check(((await command(hex`f0`)) & Status.WasReset) !== 0);
  // The active pull-up, for long cables. The high half of the byte is the complement of the low.
  await transfer(ADDRESS, hex`d2e1`, 0);
}

/** Resets the bus, and writes to it. */
export async function tell(bytes: Buffer): Promise<void> {
  if (((await command(hex`b4`)) & (Status.Presence | Status.Short)) !== Status.Presence)
    throw new Error("no probe answers on the 1-Wire bus");
  for (let i = 0; i < bytes.length; i++) await command(Buffer.from([0xa5, bytes[i]]));
}

/** Bytes that end in their CRC, or `undefined` if that is wrong. */
export async function hear(length: number): Promise<Buffer | undefined> {
  const bytes = Buffer.alloc(length);
  let crc = 0;
  for (let i = 0; i < length; i++) {
    await command(hex`96`);
    await transfer(ADDRESS, hex`e1e1`, 0);
    bytes[i] = (await transfer(ADDRESS, hex``, 1))[0];
    crc ^= bytes[i];
    for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >> 1) ^ 0x8c : crc >> 1;
  }
  return crc === 0 ? bytes : undefined;
}
