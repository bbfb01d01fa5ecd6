import { randomBytes } from "node:crypto";
import { isOfChannel } from "../../src/gateway/updates/console-lines.js";
import { CONSOLE_REPORT } from "../../src/protocol/tether/update-address.js";
import type { Packet } from "../../src/toolchain/jacdac.js";
import { compileRuntime, Runtime, RuntimeDown } from "../../src/toolchain/runtime.js";
import { OperationError } from "../../src/base/errors.js";
import { Heap } from "./heap.js";
import { hasShiftedCode } from "./image.js";
import { Meter } from "./meter.js";
import type { Hardware } from "./modules.js";
import { ModuleBus } from "./modules.js";
import { NativeCalls, type StandIns } from "./natives.js";
import { type Circuit, peripherals } from "./peripherals.js";
import { DOOR_LENGTH, instrument, REPLACEABLE, type Replaceable, WORD } from "./wasm/instrument.js";

/** The far side of a VM's one TCP socket. It answers through `Vm.socketEvent`, never from within these calls. */
export interface VmSocket {
  open(host: string, port: number): void;
  /** `data` is a view, good until this returns. False makes the program's `send` throw. */
  write(data: Buffer): boolean;
  close(): void;
}

export interface VmOptions {
  /** The partition to boot from, as `onFlash` or `flashImage` gave it. */
  flash?: Uint8Array;
  /** Stored before the start, as are `settings`; neither is reported to `onFlash`. */
  bytecode?: Uint8Array;
  settings?: Record<string, unknown>;
  /** The board's clock, which never goes back. Its value at the start is the board's uptime. */
  clockMs(): number;
  /** `clockMs` moves on with the meter's count, and the program is to see that within a step. */
  isCharged?: boolean;
  /** They take the place of the runtime's own functions once the program starts. */
  standIns?: StandIns;
  random?(length: number): Uint8Array;
  /** The heap's size, if less than 64 KB. */
  heapBytes?: number;
  /** Without it, the board has no network. */
  socket?: VmSocket;
  hardware?: Hardware;
  /** Without it, the board has no pins and no buses. */
  circuit?: Circuit;
  /** What the program writes to its console. `console.log` has no level. */
  onLog?(text: string, level?: "warning" | "error"): void;
  /** Every line of the console, the runtime's own too. */
  onConsole?(line: string): void;
  /** The runtime starts the program again about 5 s later, unless it died too. */
  onPanic?(reason: string): void;
  /** `flash` is a view, good until this returns. */
  onFlash?(flash: Buffer): void;
  /** All that the board puts on its Jacdac bus. */
  onPacket?(packet: Packet): void;
}

const SOCKET_EVENTS = { open: 1, close: 2, error: 3, data: 4 };
/** The runtime's own timers, such as that of its announcement, need no finer tick. */
const TICK_MS = 250;
/** By then the runtime has seen its own services. */
const BOOT_MS = 1000;
const CONSOLE_LINE = /^[>*!] /;
const LEVELS: Record<string, "warning" | "error" | undefined> = { "*": "warning", "!": "error" };
/** The runtime's account of a panic. It must not match what a program logs. */
const FAULT_LINE = /^[!*] (Exception: |Unhandled exception| +at | +message)|^stats: |^(?![>*!] ).*ssertion/;
const FAULT_LINES_MAX = 8;

const STAND_IN_NAMES = Object.keys(REPLACEABLE) as Replaceable[];

let instrumented: object | undefined;

/** One real DeviceScript VM. It runs only within `step`. */
export class Vm {
  readonly runtime: Runtime;
  /** The heap of the running program, if there is one. */
  heap: Heap | undefined;
  /** For stand-ins. It is there as long as `heap`. */
  calls: NativeCalls | undefined;
  readonly meter: Meter;
  /** What the program's `millis()` is ahead of `clockMs`. */
  readonly aheadMs: number;
  private readonly bus: ModuleBus;
  private readonly standIns: StandIns;
  private faultLines: string[] = [];
  private isStarted = false;
  private isDown = false;
  private isRunning = false;

  constructor(private readonly options: VmOptions) {
    const { socket, circuit } = options;
    this.standIns = { ...(circuit && peripherals(circuit, this)), ...options.standIns };
    this.runtime = new Runtime(
      {
        module: (instrumented ??= compileRuntime(instrument)),
        spentMs: options.isCharged ? () => this.spentMs() : undefined,
        turnEnded: () => this.isStarted && this.meter.endTurn(),
        random: options.random ?? randomBytes,
        log: (line) => this.logged(line),
        panic: (code) => this.panicked(code === 0 ? "the program restarted itself" : `panic ${code}`),
        packet: (packet) => this.isStarted && (this.bus.handle(packet), options.onPacket?.(packet)),
        flashWritten: (flash) => this.isStarted && options.onFlash?.(flash),
        socketOpen: socket && ((host, port) => socket.open(host, port)),
        socketWrite: (address, length) =>
          length === DOOR_LENGTH ? this.askStandIn(STAND_IN_NAMES[address]) : this.written(address, length),
        socketClose: () => this.isStarted && socket?.close(),
      },
      options.flash,
    );
    this.bus = new ModuleBus(this.runtime, options.hardware ?? (() => undefined));
    this.runtime.provision(options.bytecode, options.settings ?? {});
    const uptimeMs = Math.floor(options.clockMs());
    this.aheadMs = Math.max(0, this.runtime.nowMs + BOOT_MS - uptimeMs);
    for (let ms = BOOT_MS; ms >= 0; ms -= TICK_MS) this.runtime.runAt(uptimeMs + this.aheadMs - ms);
    this.runtime.start();
    this.meter = new Meter(this.runtime.memory);
    this.isStarted = true;
  }

  /** Runs all that is due, and gives the time on `clockMs` at which to call it next. */
  step(): number {
    let nowMs = this.nowMs();
    // Sleeps that span the 32-bit wrap all end in its last millisecond, and would spin until a real clock moved on.
    const isLastMs = nowMs >>> 0 === 0xffffffff;
    if (isLastMs) nowMs--;
    this.bus.announce(nowMs);
    this.run(Math.max(nowMs, this.runtime.nowMs));
    if (this.isDown) return Infinity;
    if (this.options.isCharged) nowMs = this.runtime.nowMs;
    const waitMs = Math.min(TICK_MS, this.heap?.msToNextFiber(nowMs) ?? TICK_MS);
    return nowMs - this.aheadMs + Math.max(isLastMs ? 2 : 1, waitMs);
  }

  /** The program sees it at the next `step`. */
  socketEvent(event: keyof typeof SOCKET_EVENTS, data: Uint8Array = new Uint8Array(0)): void {
    this.guard(() =>
      this.runtime.withBytes(data, (address) =>
        this.runtime.exports.jd_em_tcpsock_on_event(SOCKET_EVENTS[event], address, data.length),
      ),
    );
  }

  /** Live bytes after a collection. */
  heapBytes(): number {
    const { heap } = this;
    if (!heap) throw new OperationError("The VM runs no program.");
    this.meter.exempt(() => heap.collect());
    return heap.usedBytes();
  }

  /** Cuts its power: it calls nothing from now on, even if it is in the middle of a step. */
  stop(): void {
    this.isDown = true;
    this.isStarted = false;
    this.heap = this.calls = undefined;
  }

  /** A clock that turns true time into its own and back may come out a hair short. */
  private nowMs(): number {
    return Math.floor(this.options.clockMs() + 1e-4) + this.aheadMs;
  }

  private spentMs(): number {
    return this.isRunning ? Math.max(0, this.nowMs() - this.runtime.nowMs) : 0;
  }

  private written(address: number, length: number): number {
    const data = this.runtime.memory.subarray(address, address + length);
    return this.isStarted && this.options.socket?.write(data) ? 0 : -10;
  }

  /** Gives 1 if a stand-in has answered the call. */
  private askStandIn(name: Replaceable): number {
    // The runtime reads its configuration while it is being made.
    if (!this.runtime) return 0;
    const { memory } = this.runtime;
    const at = 4 * WORD.arguments;
    const first = memory.readUInt32LE(at);
    let result: number | undefined;
    if (name === "devs_verify") result = this.isShifted(first, memory.readUInt32LE(at + 4)) ? 0 : undefined;
    else if (this.isStarted)
      result = this.standIns[name]?.(first, memory.readUInt32LE(at + 4), memory.readUInt32LE(at + 8));
    if (result === undefined) return 0;
    memory.writeInt32LE(result, at);
    return 1;
  }

  private isShifted(address: number, length: number): boolean {
    return length > 0x10000 && hasShiftedCode(this.runtime.memory.subarray(address, address + length));
  }

  private run(nowMs: number): void {
    this.guard(() => {
      this.isRunning = true;
      this.runtime.runAt(nowMs);
      // A client that was just bound may go on to make another.
      for (let i = 0; i < 16 && this.heap && this.bus.bind(this.heap.unboundRoles()); i++)
        this.runtime.runAt(this.runtime.nowMs);
      this.isRunning = false;
    });
  }

  private guard(work: () => void): void {
    if (this.isDown) return;
    try {
      work();
    } catch (error) {
      if (!(error instanceof RuntimeDown || (error as Error).name === "RuntimeError")) throw error;
      this.isDown = true;
      this.panicked((error as Error).message);
    }
  }

  private logged(line: string): void {
    if (this.isStarted) this.options.onConsole?.(line);
    if (line.startsWith("* start:")) {
      this.heap = new Heap(this.runtime);
      this.calls = new NativeCalls(this.heap);
      if (this.options.heapBytes) this.heap.shrink(this.options.heapBytes);
    } else if (line === `* Exception: ${CONSOLE_REPORT}` || isOfChannel(line)) {
      return;
    } else if (FAULT_LINE.test(line)) {
      this.faultLines.push(line.replace(/^[!*] +/, ""));
      if (this.faultLines.length > 5 * FAULT_LINES_MAX) this.faultLines.shift();
    } else if (CONSOLE_LINE.test(line) && this.heap) {
      this.options.onLog?.(line.slice(2), LEVELS[line[0]]);
    }
  }

  private panicked(cause: string): void {
    if (!this.isStarted) return;
    const lines = this.faultLines.slice(0, FAULT_LINES_MAX);
    this.faultLines = [];
    this.heap = this.calls = undefined;
    this.options.onPanic?.([cause, ...lines].join("; "));
  }
}
