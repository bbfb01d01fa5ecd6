import { hostPrimitives } from "../../src/host/cryptography.js";
import type { SensorNames } from "../../src/host/trace.js";
import { hashOf } from "../../src/protocol/base/bytes.js";
import type { Address } from "../../src/protocol/base/platform.js";
import type { Command } from "../command.js";
import type { Board, DeviceSpec, Engine, Program } from "../engine.js";
import { eventOf } from "./events.js";
import { ADDRESS_AT, DATAGRAM_AT, Frame } from "./firmware/frames.js";
import type { Flashed } from "./programs.js";
import { flashAll, hardwareOf } from "./programs.js";
import { Values } from "./values.js";
import { Vm } from "./vm.js";

const PARTITION = "partition";
/** A board logs a failed read as an error, but a program is meant to live with those. */
const SENSOR_FAULT = /^sensor .+?: /;

const jsonFrame = (kind: Frame, value: unknown): Buffer =>
  Buffer.from(String.fromCharCode(kind) + JSON.stringify(value));

function changedBytes(before: Uint8Array, after: Uint8Array): number {
  let count = 0;
  for (let i = 0; i < after.length; i++) if (before[i] !== after[i]) count++;
  return count;
}

/** One boot of one board, in a real VM. */
export class VmProgram implements Program {
  readonly vm: Vm;
  private flash: Uint8Array;
  private values: Values | undefined;
  private isOpening = false;
  /** Commands wait here until the program has started its member. Datagrams are lost, as on a link that is down. */
  private waiting: Buffer[] | undefined = [];
  private isStopped = false;

  constructor(
    private readonly board: Board,
    private readonly flashed: Flashed,
    private readonly sensorNames: SensorNames,
  ) {
    const flash = board.load(PARTITION);
    this.vm = new Vm({
      ...(flash ? { flash } : { bytecode: flashed.bytecode, settings: flashed.settings }),
      clockMs: () => board.clockMs(),
      random: (length) => board.random(length),
      heapBytes: flashed.heapBytes,
      hardware: hardwareOf(board),
      socket: { open: () => (this.isOpening = true), write: (frame) => (this.written(frame), true), close() {} },
      onLog: (text, level) =>
        board.report({ event: "log", text, level: SENSOR_FAULT.test(text) && level ? "warning" : level }),
      onFlash: (partition) => this.saved(partition),
      onPanic: (reason) => board.report({ event: "panic", reason }),
    });
    this.flash = flash ?? Uint8Array.from(this.vm.runtime.flash());
  }

  step(): number {
    const wakeAtMs = this.vm.step();
    if (this.isStopped) return wakeAtMs;
    if (this.isOpening) {
      this.isOpening = false;
      this.vm.socketEvent("open");
      this.vm.step();
      this.vm.socketEvent("data", jsonFrame(Frame.Setup, this.flashed.setup));
    } else if (this.values && this.waiting) {
      for (const frame of this.waiting) this.vm.socketEvent("data", frame);
      this.waiting = undefined;
    } else return wakeAtMs;
    return this.step();
  }

  receive(from: Address, datagram: Uint8Array): void {
    if (this.waiting) return;
    const frame = Buffer.allocUnsafe(DATAGRAM_AT + datagram.length);
    frame[0] = Frame.Datagram;
    frame.writeDoubleLE(from, ADDRESS_AT);
    frame.set(datagram, DATAGRAM_AT);
    this.vm.socketEvent("data", frame);
  }

  command(command: Command): void {
    this.post(jsonFrame(Frame.Command, command));
  }

  linkChanged(): void {
    this.post(Buffer.of(Frame.LinkChanged));
  }

  heapBytes(): number {
    return this.vm.heapBytes();
  }

  stop(): void {
    this.isStopped = true;
    this.vm.stop();
  }

  private post(frame: Buffer): void {
    if (this.waiting) this.waiting.push(frame);
    else this.vm.socketEvent("data", frame);
  }

  private written(frame: Buffer): void {
    const { board, vm, sensorNames } = this;
    if (frame[0] === Frame.Datagram)
      return board.send(frame.readDoubleLE(ADDRESS_AT), Buffer.from(frame.subarray(DATAGRAM_AT)));
    if (!vm.heap) return;
    const values = (this.values ??= new Values(vm.heap));
    if (frame[0] === Frame.Ready) return;
    const firstSubscription = board.spec.subscriptions[0].name;
    board.report(eventOf(frame, { values, sensorNames, firstSubscription, aheadMs: vm.aheadMs }));
  }

  private saved(partition: Buffer): void {
    const bytesWritten = changedBytes(this.flash, partition);
    this.flash = Uint8Array.from(partition);
    this.board.save(PARTITION, this.flash, bytesWritten);
  }
}

function sensorNamesOf(specs: DeviceSpec[]): SensorNames {
  const names = new Map<number, string>();
  for (const { name } of specs.flatMap(({ sensors }) => sensors)) {
    const bytes = hostPrimitives.encode(name);
    names.set(hashOf(bytes, 0, bytes.length), name);
  }
  return (id) => names.get(id);
}

/** Runs each device's compiled firmware in a DeviceScript VM of its own. */
export async function createVmEngine(specs: DeviceSpec[], onBuild?: (title: string) => void): Promise<Engine> {
  const flashed = await flashAll(specs, onBuild);
  const sensorNames = sensorNamesOf(specs);
  return { boot: (board) => new VmProgram(board, flashed.get(board.spec.name) as Flashed, sensorNames) };
}
