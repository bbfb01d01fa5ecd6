// What is wired to one board's pins and I2C bus. It outlasts the board's restarts.
import { interpolate } from "../../devs/sensors/calibration.js";
import { messageOf } from "../../src/base/errors.js";
import type { ChipSource, FleetSensor } from "../../src/fleet/model.js";
import type { Random } from "../random.js";
import { type ChipModel, type ModelMaker, registerModel } from "./model.js";
import { MILD, MODELS } from "./models.js";

/** `"fail"` makes the read itself fail. NaN garbles a chip's answers. */
export type SensorValue = number | "fail";

/** A level from 0 to 1, or a square wave. */
export type Signal = number | { hz: number };

/** A chip that the user has modelled. */
export interface OwnChip {
  address: number;
  /** Its module's path. */
  model: string;
  make?: ModelMaker;
}

/** How fast a scenario's new total is counted into a counter. */
const COUNT_HZ = 10;

/** The raw value that calibration turns into `value`. */
export function rawOf(sensor: FleetSensor | undefined, value: number): number {
  if (!sensor || sensor.calibrate.length < 2) return value;
  const byValue = [...sensor.calibrate].sort((a, b) => a[1] - b[1]);
  return interpolate(byValue, 1, value);
}

export class Rig {
  private readonly pins = new Map<number, () => number>();
  /** For each counter, when the pulses that it was given will have ended. */
  private readonly trains = new Map<string, number>();
  private readonly powered = new Map<number, ChipModel>();
  private readonly registers = new Map<number, Map<number, number[]>>();
  /** The INA219s whose current follows from a power that was set. */
  private readonly byPower = new Set<number>();

  constructor(
    private readonly sensors: FleetSensor[],
    private readonly ownChips: OwnChip[],
    readonly values: Map<string, SensorValue>,
    private readonly nowMs: () => number,
    private readonly noise: Random,
  ) {}

  setSensor(name: string, value: SensorValue): void {
    const before = this.values.get(name);
    const sensor = this.sensors.find((one) => one.name === name);
    if (before === undefined) return;
    if (sensor?.driver === "counter")
      return this.count(sensor, Math.round((Number(value) - Number(before)) / sensor.each));
    this.values.set(name, value);
    if (sensor && "pin" in sensor) this.pins.delete(sensor.pin);
    if (!sensor || !("address" in sensor)) return;
    if (value === "fail" && sensor.driver !== "ds18b20") this.powered.delete(sensor.address);
    if (sensor.quantity === "power") this.byPower.add(sensor.address);
    if (sensor.quantity === "current") this.byPower.delete(sensor.address);
  }

  setPin(gpio: number, signal: Signal): void {
    const sinceMs = this.nowMs();
    if (typeof signal === "number") this.pins.set(gpio, () => signal);
    else this.pins.set(gpio, () => Math.floor(((this.nowMs() - sinceMs) * signal.hz) / 500) & 1);
  }

  /** With no registers, nothing is at that address any more. */
  setRegisters(address: number, registers: Record<number, number[]> | undefined): void {
    const known = this.registers.get(address) ?? new Map<number, number[]>();
    if (known.size === 0) this.powered.delete(address);
    for (const [register, bytes] of Object.entries(registers ?? {})) known.set(Number(register), bytes);
    if (registers) return void this.registers.set(address, known);
    this.registers.delete(address);
    this.powered.delete(address);
  }

  powerOff(): void {
    this.powered.clear();
  }

  /** The level at which a scenario holds a pin, if it does. */
  heldLevel(gpio: number): number | undefined {
    return this.pins.get(gpio)?.();
  }

  level(gpio: number): number | undefined {
    const held = this.heldLevel(gpio);
    if (held !== undefined) return held;
    const sensor = this.sensors.find((one) => one.driver === "switch" && one.pin === gpio);
    return sensor?.driver === "switch"
      ? Number(Number(this.values.get(sensor.name)) >= 0.5 !== sensor.activeLow)
      : undefined;
  }

  /** Fills `read`. False if the chip does not answer, and `undefined` if none is modelled at that address. */
  transfer(address: number, written: Uint8Array, read: Uint8Array): boolean | undefined {
    const readings = this.sensors.flatMap((one) => ("address" in one && one.address === address ? [one] : []));
    const values = readings.map(({ name }) => this.values.get(name));
    // A probe that fails is missing from its own bus, behind a bridge that answers.
    if (values.includes("fail") && readings[0].driver !== "ds18b20") return false;
    const model = this.powered.get(address) ?? this.modelAt(address, readings);
    if (!model) return undefined;
    this.powered.set(address, model);
    if (written.length > 0 && model.write([...written]) === false) return false;
    if (read.length === 0) return true;
    const answer = model.read(read.length);
    if (!answer) return false;
    read.fill(0xff).set([...answer].slice(0, read.length));
    if (values.some(Number.isNaN)) read.set(this.noise.bytes(read.length));
    return true;
  }

  private modelAt(address: number, readings: (FleetSensor & ChipSource)[]): ChipModel | undefined {
    const { nowMs } = this;
    const registers = this.registers.get(address);
    if (registers) return registerModel(registers);
    const own = this.ownChips.find((chip) => chip.address === address);
    if (own) return ownModel(own, { nowMs, value: (name) => Number(this.values.get(name)) });
    const sensed = (key: string): number => {
      const reading = readings.find(({ quantity, input = quantity }) => input === key);
      return reading ? rawOf(reading, Number(this.values.get(reading.name))) : MILD[key as keyof typeof MILD];
    };
    const followsPower = (): boolean =>
      this.byPower.has(address) || !readings.some((one) => one.quantity === "current");
    const value = (key: string): number =>
      key === "current" && followsPower() ? sensed("power") / sensed("voltage") : sensed(key);
    return readings.length > 0 ? MODELS[readings[0].driver]?.({ nowMs, value }, readings) : undefined;
  }

  private count({ name, pin, activeLow, each }: FleetSensor & { driver: "counter" }, pulses: number): void {
    if (!(pulses > 0)) return;
    const endMs = Math.max(this.trains.get(name) ?? 0, this.nowMs()) + (1000 * pulses) / COUNT_HZ;
    this.trains.set(name, endMs);
    this.values.set(name, Number(this.values.get(name)) + pulses * each);
    this.pins.set(pin, () => {
      const halves = Math.ceil(((endMs - this.nowMs()) * COUNT_HZ) / 500);
      return Number((halves > 0 && (halves & 1) === 1) !== activeLow);
    });
  }
}

/** What the user's code throws names its file. */
function ownModel({ model, make }: OwnChip, senses: Parameters<ModelMaker>[0]): ChipModel {
  const named = <T>(work: () => T): T => {
    try {
      return work();
    } catch (error) {
      throw new Error(`the model ${model} threw: ${messageOf(error)}`, { cause: error });
    }
  };
  const chip = named(() => (make as ModelMaker)(senses));
  return { write: (bytes) => named(() => chip.write(bytes)), read: (length) => named(() => chip.read(length)) };
}
