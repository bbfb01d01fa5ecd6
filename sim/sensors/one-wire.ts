// A DS2484 bridge, and DS18B20 probes behind it.
import { oneWireCrc } from "../../src/fleet/hardware/sensors.js";
import { type ChipModel, clamp, type Senses } from "./model.js";

const sealed = (bytes: number[]): number[] => [...bytes, oneWireCrc(bytes)];
const UNNAMED_ROM = sealed([0x28, 1, 2, 3, 4, 5, 6]);

class Probe {
  private readonly rom: number[];
  /** From power-on it holds 85 °C. */
  private pad = [0x50, 0x05, 0x4b, 0x46, 0x7f, 0xff, 0x0c, 0x10];
  private doneAtMs = Infinity;
  private heard: number[] = [];
  private telling: number[] = [];

  constructor(
    private readonly senses: Senses,
    private readonly id: string,
  ) {
    this.rom = id ? [...Buffer.from(id, "hex")] : UNNAMED_ROM;
  }

  get isPresent(): boolean {
    return !Number.isNaN(this.senses.value(this.id));
  }

  reset(): void {
    this.heard = [];
    this.telling = [];
    if (this.senses.nowMs() < this.doneAtMs) return;
    const raw = clamp(this.senses.value(this.id) * 16, -55 * 16, 125 * 16);
    this.pad = [raw & 255, (raw >> 8) & 255, ...this.pad.slice(2, 6), 16 - (raw & 15), 0x10];
    this.doneAtMs = Infinity;
  }

  write(byte: number): void {
    const before = this.heard.join();
    this.heard.push(byte);
    if (before === "" && byte === 0x33) this.telling = [...this.rom];
    if (before !== String(0xcc) && before !== [0x55, ...this.rom].join()) return;
    if (byte === 0x44) this.doneAtMs = this.senses.nowMs() + 750;
    if (byte === 0xbe) this.telling = sealed(this.pad);
  }

  read(): number {
    return this.telling.shift() ?? 0xff;
  }
}

/** A probe's value is under its id. */
export function ds18b20(senses: Senses, ids = [""]): ChipModel {
  const probes = ids.map((id) => new Probe(senses, id));
  let [status, data, config, pointer, busyUntilMs] = [0x18, 0, 0, 0xf0, 0];
  const isBusy = (): boolean => senses.nowMs() < busyUntilMs;
  return {
    write([command, argument]) {
      const present = probes.filter((probe) => probe.isPresent);
      if (command === 0xe1) return void (pointer = argument);
      if (command === 0xf0) return void ([status, config, pointer, busyUntilMs] = [0x18, 0, 0xf0, 0]);
      if (isBusy()) return false;
      if (command === 0xd2) {
        if (argument >> 4 === (~argument & 15)) [config, status] = [argument & 15, status & ~0x10];
        return void (pointer = 0xc3);
      }
      if (command === 0xb4) {
        present.forEach((probe) => probe.reset());
        status = (status & ~2) | (present.length > 0 ? 2 : 0);
      } else if (command === 0xa5) present.forEach((probe) => probe.write(argument));
      // Any probe can pull the wire low.
      else if (command === 0x96) data = present.reduce((byte, probe) => byte & probe.read(), 0xff);
      else return false;
      [pointer, busyUntilMs] = [0xf0, senses.nowMs() + (command === 0xb4 ? 1.2 : 0.6)];
      return true;
    },
    read: (length) =>
      Array(length).fill(pointer === 0xe1 ? data : pointer === 0xc3 ? config : status | Number(isBusy())),
  };
}
