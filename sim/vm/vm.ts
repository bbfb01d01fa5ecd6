import { randomBytes } from "node:crypto";
import type { Packet } from "../../src/toolchain/jacdac.js";
import { Runtime, RuntimeDown } from "../../src/toolchain/runtime.js";
import { OperationError } from "../../src/base/errors.js";
import { Heap } from "./heap.js";
import type { Hardware } from "./modules.js";
import { ModuleBus } from "./modules.js";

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
  random?(length: number): Uint8Array;
  /** The heap's size, if less than 64 KB. */
  heapBytes?: number;
  /** Without it, the board has no network. */
  socket?: VmSocket;
  hardware?: Hardware;
  /** What the program writes to its console. `console.log` has no level. */
  onLog?(text: string, level?: "warning" | "error"): void;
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

/** One real DeviceScript VM. It runs only within `step`. */
export class Vm {
  readonly runtime: Runtime;
  /** The heap of the running program, if there is one. */
  heap: Heap | undefined;
  /** What the program's `millis()` is ahead of `clockMs`. */
  readonly aheadMs: number;
  private readonly bus: ModuleBus;
  private faultLines: string[] = [];
  private isStarted = false;
  private isDown = false;

  constructor(private readonly options: VmOptions) {
    const { socket } = options;
    this.runtime = new Runtime(
      {
        random: options.random ?? randomBytes,
        log: (line) => this.logged(line),
        panic: (code) => this.panicked(code === 0 ? "the program restarted itself" : `panic ${code}`),
        packet: (packet) => this.isStarted && (this.bus.handle(packet), options.onPacket?.(packet)),
        flashWritten: (flash) => this.isStarted && options.onFlash?.(flash),
        socketOpen: socket && ((host, port) => socket.open(host, port)),
        socketWrite: (address, length) =>
          this.isStarted && socket?.write(this.runtime.memory.subarray(address, address + length)) ? 0 : -10,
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
    this.isStarted = true;
  }

  /** Runs all that is due, and gives the time on `clockMs` at which to call it next. */
  step(): number {
    // A clock that turns true time into its own and back may come out a hair short.
    let nowMs = Math.floor(this.options.clockMs() + 1e-4) + this.aheadMs;
    // Sleeps that span the 32-bit wrap all end in its last millisecond, and would spin until a real clock moved on.
    const isLastMs = nowMs >>> 0 === 0xffffffff;
    if (isLastMs) nowMs--;
    this.bus.announce(nowMs);
    this.run(Math.max(nowMs, this.runtime.nowMs));
    if (this.isDown) return Infinity;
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

  /** Live bytes after a collection. The program must have a Jacdac client of the board's own, such as `settings`. */
  heapBytes(): number {
    // Under stress every allocation collects, and an announcement makes each such client allocate a little.
    this.runtime.exports.jd_em_devs_enable_gc_stress(1);
    this.runtime.post(this.runtime.announcement);
    this.run(this.runtime.nowMs);
    this.runtime.exports.jd_em_devs_enable_gc_stress(0);
    if (!this.heap) throw new OperationError("The VM runs no program.");
    return this.heap.usedBytes();
  }

  /** Cuts its power: it calls nothing from now on, even if it is in the middle of a step. */
  stop(): void {
    this.isDown = true;
    this.isStarted = false;
    this.heap = undefined;
  }

  private run(nowMs: number): void {
    this.guard(() => {
      this.runtime.runAt(nowMs);
      // A client that was just bound may go on to make another.
      for (let i = 0; i < 16 && this.heap && this.bus.bind(this.heap.unboundRoles()); i++) this.runtime.runAt(nowMs);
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
    if (line.startsWith("* start:")) {
      this.heap = new Heap(this.runtime);
      if (this.options.heapBytes) this.heap.shrink(this.options.heapBytes);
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
    this.heap = undefined;
    this.options.onPanic?.([cause, ...lines].join("; "));
  }
}
