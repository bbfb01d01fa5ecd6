// SPI frames to the board's one W5500. A frame costs a turn of the runtime's loop however short it is, so the driver
// makes few. It calls the natives itself: the stock wrappers would double a frame's steps.
import * as ds from "@devicescript/core";
import { sleep } from "../../clock.js";

/** Well within the chip's limit, and slow enough for a module on jumper wires. */
const SPI_HZ = 10000000;
/** The reset pin must be low for half a millisecond, and the chip's clock then needs time to lock. */
const RESET_LOW_MS = 2;
const RESET_WAIT_MS = 50;

/** A frame's data follow a 16-bit address and a control byte. */
export const DATA_AT = 3;
/** In a control byte, beside the block. */
export const WRITE = 4;

export interface Pin {
  readonly gpio: number;
  readonly value: number;
  setMode(mode: ds.GPIOMode): void;
}

export interface Pins {
  sck: Pin;
  mosi: Pin;
  miso: Pin;
  cs: Pin;
  rst?: Pin;
  int?: Pin;
}

interface Natives {
  spiConfigure(miso: number, mosi: number, sck: number, mode: number, hz: number): void;
  spiXfer(written: Buffer, read: Buffer): Promise<void>;
}

let select: Pin;

export function openBus(pins: Pins): void {
  select = pins.cs;
  select.setMode(ds.GPIOMode.OutputHigh);
  if (pins.rst) pins.rst.setMode(ds.GPIOMode.OutputHigh);
  if (pins.int) pins.int.setMode(ds.GPIOMode.InputPullUp);
  (ds as unknown as Natives).spiConfigure(pins.miso.gpio, pins.mosi.gpio, pins.sck.gpio, 0, SPI_HZ);
}

export async function pulseReset(pin: Pin): Promise<void> {
  pin.setMode(ds.GPIOMode.OutputLow);
  await sleep(RESET_LOW_MS);
  pin.setMode(ds.GPIOMode.OutputHigh);
  await sleep(RESET_WAIT_MS);
}

/** Fills in the frame's head, and gives it back with what the chip answered in place of its data. */
export async function exchange(control: number, address: number, frame: Buffer): Promise<Buffer> {
  // A buffer keeps the low byte of a number, and the chip's pointers wrap at 16 bits.
  frame[0] = address >> 8;
  frame[1] = address;
  frame[2] = control;
  select.setMode(ds.GPIOMode.OutputLow);
  await (ds as unknown as Natives).spiXfer(frame, frame);
  select.setMode(ds.GPIOMode.OutputHigh);
  return frame;
}

export async function read(block: number, address: number, length: number): Promise<Buffer> {
  return await exchange(block, address, Buffer.alloc(DATA_AT + length));
}

/** Writes a 16-bit register, or two of 8 bits. */
export async function writeWord(block: number, address: number, value: number): Promise<void> {
  const frame = Buffer.alloc(DATA_AT + 2);
  frame[DATA_AT] = value >> 8;
  frame[DATA_AT + 1] = value;
  await exchange(block + WRITE, address, frame);
}

export function wordAt(frame: Buffer, at: number): number {
  return (frame[at] << 8) | frame[at + 1];
}
