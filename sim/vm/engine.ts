import { hostPrimitives } from "../../src/host/cryptography.js";
import type { SensorNames } from "../../src/host/trace.js";
import { hashOf } from "../../src/protocol/base/bytes.js";
import type { Address } from "../../src/protocol/base/platform.js";
import { withUserLines } from "../../src/toolchain/stack-trace.js";
import type { Command } from "../command.js";
import type { Board, DeviceSpec, Engine, Program } from "../engine.js";
import { WifiSocket } from "../links/wifi-socket.js";
import { W5500 } from "../w5500/chip.js";
import { w5500Circuit } from "../w5500/circuit.js";
import { eventOf } from "./events.js";
import { type Hook, Order } from "./firmware/hooks.js";
import { hardwareOf } from "./hardware.js";
import type { Heap } from "./heap.js";
import { priceOf } from "./meter.js";
import type { Circuit } from "./peripherals.js";
import { ProbePort } from "./probe-port.js";
import type { Flashed } from "./programs.js";
import { flashAll } from "./programs.js";
import { Values } from "./values.js";
import { Vm } from "./vm.js";

const REPLUG_MS = 500;
const PARTITION = "partition";
/** A board logs a failed read as an error, and its runtime a full queue of packets. A program is meant to live with those. */
const PASSING_FAULT = /^sensor .+?: |^(frm send|loopback rx) ovf$/;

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
  private readonly probe: ProbePort;
  private readonly socket: WifiSocket | undefined;
  private readonly chip: W5500 | undefined;

  constructor(
    private readonly board: Board,
    readonly flashed: Flashed,
    private readonly sensorNames: SensorNames,
  ) {
    const flash = board.load(PARTITION);
    this.probe = new ProbePort(flashed.setup, {
      send: (to, datagram) => board.send(to, datagram),
      report: (hook, slot) => this.report(hook, slot),
    });
    const { w5500, pins } = flashed;
    if (board.spec.link.type === "tether") this.socket = new WifiSocket(board, board.wifi());
    if (w5500) this.chip = new W5500(board.wire(), () => board.clockMs());
    const ethernet: Partial<Circuit> = (this.chip && w5500 && w5500Circuit(this.chip, w5500)) ?? {};
    const ethernetPins = Object.values(w5500 ?? {});
    const circuit: Circuit = {
      ...ethernet,
      level: (gpio) => ethernet.level?.(gpio) ?? board.rig.level(gpio),
      driven: (gpio, isHigh) =>
        ethernetPins.includes(gpio) ? ethernet.driven?.(gpio, isHigh) : board.drivePin(gpio, isHigh),
      i2c: (address, written, read) => flashed.hasBus && board.rig.transfer(address, written, read),
      pins,
      stall: (ms) => board.stall(ms),
      interrupt: (afterMs, finish) => board.interrupt(afterMs, finish),
    };
    this.vm = new Vm({
      ...(flash ? { flash } : { bytecode: flashed.bytecode, settings: flashed.settings }),
      clockMs: () => board.clockMs(),
      isCharged: board.isCharged,
      random: (length) => board.random(length),
      heapBytes: flashed.heapBytes,
      hardware: hardwareOf(board),
      socket: this.socket,
      circuit,
      standIns: {
        fun2_DeviceScript__twinMessage: () => (this.vm.calls && this.probe.answer(this.vm.calls) ? 0 : undefined),
      },
      onLog: (text, level) =>
        board.report({
          event: "log",
          text: level ? withUserLines(text, flashed.debug) : text,
          level: PASSING_FAULT.test(text) && level ? "warning" : level,
        }),
      onFlash: (partition) => this.saved(partition),
      onPanic: (reason) => board.report({ event: "panic", reason: withUserLines(reason, flashed.debug) }),
    });
    this.flash = flash ?? Uint8Array.from(this.vm.runtime.flash());
  }

  step(): number {
    const wakeAtMs = this.vm.step();
    const [fault] = this.chip?.faults ?? [];
    if (fault !== undefined) throw new Error(`the W5500 was misused: ${fault}`);
    return this.socket?.process(this.vm) ? this.board.clockMs() : wakeAtMs;
  }

  receive(from: Address, datagram: Uint8Array): void {
    this.probe.receive(from, datagram);
  }

  command(command: Command): void {
    this.probe.order(Order.Command, command);
  }

  linkChanged(): void {
    const { socket, chip } = this;
    if (socket) return socket.drop();
    if (!chip) return this.probe.order(Order.LinkChanged);
    // A board asks DHCP again when its cable has been out.
    chip.hasCable = false;
    this.board.interrupt(REPLUG_MS, () => (chip.hasCable = true));
  }

  workMs(): number {
    return priceOf(this.vm.meter.read());
  }

  heapBytes(): number {
    return this.vm.heapBytes();
  }

  stop(): void {
    this.vm.stop();
    this.socket?.drop();
  }

  private report(hook: Hook, slot: number): void {
    const { board, vm, sensorNames } = this;
    const values = (this.values ??= new Values(vm.heap as Heap, this.flashed.debug.shapes));
    const firstSubscription = board.spec.subscriptions[0].name;
    board.report(eventOf(hook, slot, { values, sensorNames, firstSubscription, aheadMs: vm.aheadMs }));
  }

  private saved(partition: Buffer): void {
    const bytesWritten = changedBytes(this.flash, partition);
    this.flash = Uint8Array.from(partition);
    this.board.save(PARTITION, this.flash, bytesWritten);
  }
}

function sensorNamesOf(specs: DeviceSpec[]): SensorNames {
  const names = new Map<number, string>();
  for (const name of specs.flatMap(({ sensors, programSensors = [] }) => [
    ...programSensors,
    ...sensors.map((one) => one.name),
  ])) {
    const bytes = hostPrimitives.encode(name);
    names.set(hashOf(bytes, 0, bytes.length), name);
  }
  return (id) => names.get(id);
}

/** Runs each device's compiled firmware in a DeviceScript VM of its own. */
export async function createVmEngine(specs: DeviceSpec[], onBuild?: (title: string) => void): Promise<Engine> {
  const flashed = await flashAll(
    specs.filter(({ chip }) => chip),
    onBuild,
  );
  const sensorNames = sensorNamesOf(specs);
  return { boot: (board) => new VmProgram(board, flashed.get(board.spec.name) as Flashed, sensorNames) };
}
