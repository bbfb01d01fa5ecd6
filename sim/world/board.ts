import { messageOf } from "../../src/base/errors.js";
import { TRACE_VERSION } from "../../src/trace/events.js";
import type { Address } from "../../src/protocol/base/platform.js";
import { CHIP_FACTORS, TICK_MS } from "../chip/prices.js";
import type { Board, DeviceSpec, Engine, Program, SensorValue, Wifi } from "../engine.js";
import { Random } from "../random.js";
import { entryOf, type ScenarioDevice } from "../scenario/scenario.js";
import { Rig } from "../sensors/rig.js";
import type { BoardEvent, DeviceEvent, ProgramEvent } from "../../src/trace/events.js";
import type { Wire } from "../w5500/lan.js";
import type { Network } from "./network.js";
import { Processor } from "./processor.js";
import { type Timeline, toMicrosecond } from "./timeline.js";

/** As long as DeviceScript's runtime waits after a panic. */
export const RESTART_MS = 5000;
const FROZEN_DATAGRAMS_MAX = 16;
/** The simulator's link has the receive buffer of a W5500, in which each datagram follows a header. */
const INPUT_BYTES_MAX = 8192;
const INPUT_HEADER_BYTES = 8;
/** Timer steps at one instant after which a program is taken to spin, since virtual time would never move on. */
const SPINS_MAX = 10_000;

/** What a board is plugged into. */
export interface Surroundings {
  seed: number;
  /** Multiplies every board's computing time. */
  cpu: number;
  /** The true time at the start. */
  dateMs: number;
  boot(board: SimulatedBoard): ReturnType<Engine["boot"]>;
  site: { wireOf(place: number): Wire; wifiOf(place: number): Wifi };
  timeline: Timeline;
  network: Network;
  /** Whether events say which subscription they belong to. */
  namesSubscriptions: boolean;
  emit(event: DeviceEvent): void;
}

type Call = (program: Program) => void;

const justStep: Call = () => undefined;

/** One device's power, clock, flash, sensors and relays, and the life of the program that runs on them. */
export class SimulatedBoard implements Board {
  readonly name: string;
  /** `booting` lasts no time. `halted` has power and no program. */
  state: "off" | "halted" | "booting" | "running" = "off";
  readonly rig: Rig;
  private readonly drivenPins = new Map<number, boolean>();
  private readonly flash = new Map<string, Uint8Array>();
  private readonly relaysOn = new Set<string>();
  readonly isCharged: boolean;
  program: Program | undefined;
  private readonly processor: Processor;
  /** Counts changes of state, so that a timer set before one does nothing. */
  private life = 0;
  private boots = 0;
  private generator: Random;
  private poweredAtMs = 0;
  private uptimeMs = 0;
  private thawAtMs = 0;
  /** Calls that wait for a boot, a thaw or the processor, each with the room that it takes in the input buffer. */
  private waiting: { call: Call; bytes: number }[] = [];
  private waitingBytes = 0;
  private frozenDatagrams = 0;
  private isResuming = false;
  /** What the present turn has sent. */
  private outbox: [to: Address, datagram: Uint8Array][] = [];
  private dueAtMs = Infinity;
  private timerAtMs = Infinity;
  private spins = 0;
  private hasPanicked = false;

  constructor(
    readonly place: number,
    readonly spec: DeviceSpec,
    private readonly device: ScenarioDevice,
    private readonly around: Surroundings,
  ) {
    this.name = spec.name;
    const sensors = entryOf(device)?.sensors ?? [];
    const values = new Map(Object.entries(device.values));
    const noise = new Random(around.seed, "noise", spec.name);
    this.rig = new Rig(sensors, device.chips ?? [], values, () => this.trueMs(), noise);
    this.generator = new Random(around.seed, spec.name);
    const factor = device.chip ? around.cpu * CHIP_FACTORS[device.chip] : 0;
    const tickPhaseMs = toMicrosecond(new Random(around.seed, "tick", spec.name).fraction() * TICK_MS);
    this.processor = new Processor(factor, tickPhaseMs);
    this.isCharged = factor > 0;
  }

  get address(): Address {
    return this.around.network.addresses[this.place];
  }

  get isUp(): boolean {
    return this.state === "running" || this.state === "booting";
  }

  get isRunning(): boolean {
    return this.isUp && !this.isFrozen;
  }

  get isFrozen(): boolean {
    return this.around.timeline.nowMs < this.thawAtMs;
  }

  clockMs(): number {
    return this.uptimeMs + (this.trueMs() - this.poweredAtMs) * (1 + this.device.drift);
  }

  dateMs(): number {
    return this.around.dateMs + this.trueMs();
  }

  drivePin(pin: number, on: boolean): void {
    this.whenDone(() => {
      if (on === this.drivenPins.get(pin)) return;
      this.drivenPins.set(pin, on);
      this.write({ event: "pin", pin, on });
    });
  }

  random(length: number): Uint8Array {
    return this.generator.bytes(length);
  }

  send(to: Address, datagram: Uint8Array): void {
    if (this.isCharged) this.outbox.push([to, datagram]);
    else this.around.network.send(this.place, to, datagram);
  }

  load(key: string): Uint8Array | undefined {
    return this.flash.get(key);
  }

  save(key: string, record: Uint8Array, bytesWritten = record.length): void {
    const copy = Uint8Array.from(record);
    this.whenDone(() => {
      this.flash.set(key, copy);
      this.write({ event: "flash", bytes: bytesWritten });
    });
  }

  readSensor(name: string): SensorValue {
    return this.rig.values.get(name) ?? "fail";
  }

  isRelayOn(name: string): boolean {
    return this.relaysOn.has(name);
  }

  setRelay(name: string, on: boolean): void {
    this.whenDone(() => {
      if (on === this.relaysOn.has(name)) return;
      this.relaysOn[on ? "add" : "delete"](name);
      this.write({ event: "output", name, on });
    });
  }

  report(event: ProgramEvent): void {
    const line = { t: this.around.timeline.nowMs, device: this.name, ...event };
    if (line.event === "floor" && line.held) line.until = toMicrosecond(this.trueTimeOf(line.until));
    if (line.event === "panic") this.hasPanicked = true;
    if (this.around.namesSubscriptions) line.subscription ??= this.spec.subscriptions[0].name;
    else if (line.subscription !== undefined) delete line.subscription;
    if (line.event === "panic") this.around.emit(line);
    else this.whenDone(() => this.around.emit(Object.assign(line, { t: this.around.timeline.nowMs })));
  }

  wire(): Wire {
    return this.around.site.wireOf(this.place);
  }

  wifi(): Wifi {
    return this.around.site.wifiOf(this.place);
  }

  interrupt(afterMs: number, finish: () => void): void {
    this.later(this.processor.spentMs() + afterMs, () => {
      finish();
      if (this.waiting.length === 0) this.call(justStep);
    });
  }

  alert(): void {
    if (!this.program) return;
    this.dueAtMs = Math.min(this.dueAtMs, toMicrosecond(this.processor.noticeAtMs(this.around.timeline.nowMs)));
    this.setTimer();
  }

  whenDone(effect: () => void): void {
    const spentMs = this.processor.spentMs();
    if (spentMs > 0) this.later(spentMs, effect);
    else effect();
  }

  stall(ms: number): void {
    this.processor.stall(ms);
  }

  write(event: BoardEvent): void {
    this.around.emit({ t: this.around.timeline.nowMs, device: this.name, ...event });
  }

  powerOn(): void {
    if (this.state !== "off") return;
    this.uptimeMs = this.boots === 0 ? this.device.uptimeMs : 0;
    this.poweredAtMs = this.around.timeline.nowMs;
    this.startProgram();
  }

  powerOff(): void {
    if (this.state === "off") return;
    for (const name of [...this.relaysOn]) this.setRelay(name, false);
    for (const pin of this.drivenPins.keys()) this.drivePin(pin, false);
    this.rig.powerOff();
    this.stopProgram("off");
  }

  /** The run is over. */
  discard(): void {
    this.program?.stop();
    this.program = undefined;
    this.processor.stop(this.around.timeline.nowMs);
  }

  erase(): void {
    this.flash.clear();
  }

  halt(): void {
    this.stopProgram("halted");
    this.later(RESTART_MS, () => this.startProgram());
  }

  freeze(forMs: number): void {
    this.thawAtMs = Math.max(this.thawAtMs, toMicrosecond(this.around.timeline.nowMs + forMs));
    this.later(forMs, () => this.resume());
  }

  receive(from: Address, datagram: Uint8Array): void {
    const bytes = INPUT_HEADER_BYTES + datagram.length;
    if (this.isFrozen && this.frozenDatagrams++ >= FROZEN_DATAGRAMS_MAX) return;
    if (this.isCharged && this.waitingBytes + bytes > INPUT_BYTES_MAX) return;
    this.call((program) => program.receive(from, datagram), bytes);
  }

  /** Writes the events that say how it fared in the last `periodMs`. */
  measure(periodMs: number): void {
    const computedMs = this.processor.takeComputedMs(this.around.timeline.nowMs);
    if (this.isCharged && this.isUp)
      this.write({ event: "load", share: Math.min(1, Number((computedMs / periodMs).toFixed(4))) });
    if (this.program?.heapBytes && !this.isFrozen) this.write({ event: "heap", bytes: this.program.heapBytes() });
  }

  /** Runs `call` and then the program's next step, as soon as the program runs and its processor is free. */
  call(call: Call, bytes = 0): void {
    if (!this.isUp) return;
    if (this.program && !this.isFrozen && !this.isBusy && this.waiting.length === 0) return this.turn(call);
    this.waiting.push({ call, bytes });
    this.waitingBytes += bytes;
    this.resumeWhenFree();
  }

  private trueMs(): number {
    return this.around.timeline.nowMs + this.processor.spentMs();
  }

  private get isBusy(): boolean {
    return this.around.timeline.nowMs < this.processor.busyUntilMs;
  }

  private turn(call: Call): void {
    const { processor, place, outbox } = this;
    const { timeline, network } = this.around;
    const program = this.program as Program;
    processor.beginTurn(timeline.nowMs, () => program.workMs());
    try {
      let dueAtMs = Infinity;
      try {
        call(program);
        if (!this.hasPanicked) dueAtMs = program.step();
      } finally {
        processor.endTurn();
      }
      if (!this.hasPanicked) this.wakeAt(dueAtMs);
    } catch (error) {
      this.report({ event: "panic", reason: messageOf(error) });
    }
    if (this.hasPanicked) return this.haltWhenFree();
    if (outbox.length === 0) return;
    this.outbox = [];
    this.later(processor.busyUntilMs - timeline.nowMs, () => {
      for (const [to, datagram] of outbox) network.send(place, to, datagram);
    });
  }

  /** What it did before it panicked still happens. */
  private haltWhenFree(): void {
    if (!this.isBusy) return this.halt();
    this.program?.stop();
    this.program = undefined;
    this.later(this.processor.busyUntilMs - this.around.timeline.nowMs, () => this.halt());
  }

  private startProgram(): void {
    this.state = "booting";
    this.generator = new Random(this.around.seed, this.name, ++this.boots);
    this.write({ event: "boot", version: TRACE_VERSION });
    const { life } = this;
    // Each boot is a task of its own, so that slow ones finish in a fixed order.
    this.around.timeline.at(this.around.timeline.nowMs, async () => {
      if (life !== this.life) return;
      this.program = await this.around.boot(this);
      this.state = "running";
      this.resume();
    });
  }

  private stopProgram(state: "off" | "halted"): void {
    this.discard();
    this.state = state;
    this.life++;
    this.waiting = [];
    this.outbox = [];
    this.waitingBytes = this.frozenDatagrams = this.thawAtMs = this.spins = 0;
    this.dueAtMs = this.timerAtMs = Infinity;
    this.hasPanicked = this.isResuming = false;
    this.write({ event: "down" });
  }

  /** Takes the calls that wait, for as long as they take no time. */
  private resume(): void {
    if (this.isFrozen || !this.program) return;
    this.frozenDatagrams = 0;
    if (this.waiting.length === 0) return this.call(justStep);
    while (this.program && this.waiting.length > 0 && !this.isBusy) {
      const [{ call, bytes }] = this.waiting.splice(0, 1);
      this.waitingBytes -= bytes;
      this.turn(call);
    }
    if (this.waiting.length > 0) this.resumeWhenFree();
  }

  private resumeWhenFree(): void {
    if (this.isResuming || !this.isBusy) return;
    this.isResuming = true;
    this.later(this.processor.busyUntilMs - this.around.timeline.nowMs, () => {
      this.isResuming = false;
      this.resume();
    });
  }

  private later(afterMs: number, task: () => void): void {
    const { life } = this;
    this.around.timeline.at(this.around.timeline.nowMs + afterMs, () => void (life === this.life && task()));
  }

  private trueTimeOf(clockMs: number): number {
    return this.poweredAtMs + (clockMs - this.uptimeMs) / (1 + this.device.drift);
  }

  private wakeAt(clockMs: number): void {
    const { nowMs } = this.around.timeline;
    // Rounding must not wake it a hair early and leave it asking for the same instant for ever.
    const earliestMs = clockMs > this.clockMs() ? toMicrosecond(nowMs + 0.001) : nowMs;
    const dueAtMs = Math.max(earliestMs, Math.ceil(this.trueTimeOf(clockMs) * 1000) / 1000);
    this.dueAtMs = toMicrosecond(this.processor.noticeAtMs(dueAtMs));
    this.spins = this.dueAtMs > nowMs ? 0 : this.spins + 1;
    if (this.spins > SPINS_MAX) throw new Error("it keeps asking to run again at once");
    this.setTimer();
  }

  /** Most steps put the next one off, so the timer moves only when it must come sooner. */
  private setTimer(): void {
    if (this.dueAtMs >= this.timerAtMs) return;
    const atMs = (this.timerAtMs = this.dueAtMs);
    this.around.timeline.at(atMs, () => {
      if (atMs !== this.timerAtMs) return;
      this.timerAtMs = Infinity;
      if (this.dueAtMs > atMs) this.setTimer();
      else if (!this.isFrozen && this.waiting.length === 0) this.call(justStep);
    });
  }
}
