import { randomBytes } from "node:crypto";
import { InputError, OperationError } from "../base/errors.js";
import { bundleText } from "./bundle.js";
import type { Packet } from "./jacdac.js";
import { decodeFrame, encodeFrame, isAnnouncement, SET } from "./jacdac.js";

/** The settings partition of every ESP32 that DeviceScript supports. */
const FLASH_BYTES = 256 * 1024;

export const SERVICE = { manager: 0x1134ea2b, roles: 0x1e4b7e66, settings: 0x1107dc4a };
const MANAGER_RUNNING = 0x80;
const MANAGER_AUTOSTART = 0x81;
const SETTINGS_SET = 0x81;
const FIRST_VERIFIER_CHECK = 1000;
const SETTING_BYTES_MAX = 231;
/** The runtime counts microseconds in 32 bits, and takes over half of that range for the past. */
const HOP_MS_MAX = 1_800_000;
/** The runtime takes a time of 0 for "not started". */
const EPOCH_MS = 1000;
const CLOCK_READS_MAX = 200_000;

/** What the runtime's C code calls. */
export interface RuntimeHooks {
  /** In place of the stock runtime: what `compileRuntime` gave. */
  module?: object;
  /** The whole milliseconds that the present run has taken. Without it, a run takes none. */
  spentMs?(): number;
  turnEnded?(): void;
  random(length: number): Uint8Array;
  log?(line: string): void;
  /** 0 is a restart that the program asked for. */
  panic?(code: number): void;
  packet?(packet: Packet): void;
  /** `flash` is a view, good until this returns. */
  flashWritten?(flash: Buffer): void;
  /** A negative port means TLS. */
  socketOpen?(host: string, port: number): void;
  /** Gives 0, or a negative error. */
  socketWrite?(address: number, length: number): number;
  socketClose?(): void;
}

/** The runtime itself died, or the program asked for a reset of the whole chip. */
export class RuntimeDown extends OperationError {}

type Exports = Record<string, (...numbers: number[]) => number>;

// Node's types lack WebAssembly.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: Exports & { memory: { buffer: ArrayBuffer } } };
};

let wasm: object | undefined;

export function compileRuntime(edit = (stock: Buffer): Buffer => stock): object {
  const marks = ["// runtime/devicescript-vm/built/", 'wasmBinaryFile = "data:application/octet-stream;base64,'];
  return new WebAssembly.Module(edit(Buffer.from(bundleText(marks, '"'), "base64")));
}

/** One instance of DeviceScript's C runtime, on a clock that moves only when told. It starts no program by itself. */
export class Runtime {
  readonly exports: Exports;
  readonly memory: Buffer;
  /** What a program's `millis()` gives. */
  nowMs = 0;
  /** Its own latest list of services. */
  announcement!: Packet;
  private flashAddress = 0;
  private clockReads = 0;
  private isBusy = false;
  private readonly inbox: Packet[] = [];

  constructor(
    private readonly hooks: RuntimeHooks,
    flash?: Uint8Array,
    private readonly flashBytes = FLASH_BYTES,
  ) {
    const env = this.imports(flash);
    const { exports } = new WebAssembly.Instance(hooks.module ?? (wasm ??= compileRuntime()), {
      env,
      wasi_snapshot_preview1: env,
    });
    this.exports = exports;
    this.memory = Buffer.from(exports.memory.buffer);
    exports.emscripten_stack_init();
    exports.__wasm_call_ctors();
    const id = Buffer.from(hooks.random(8));
    exports.jd_em_set_device_id_2x_i32(id.readInt32LE(0), id.readInt32LE(4) >>> 1);
    exports.jd_em_init();
    while (!this.announcement) this.runAt(this.nowMs + 100);
    this.setAutostart(false);
  }

  /** Runs all that is due at that time, and all that follows from it. */
  runAt(nowMs: number): void {
    while (nowMs - this.nowMs > HOP_MS_MAX) this.runAt(this.nowMs + HOP_MS_MAX);
    this.nowMs = nowMs;
    this.clockReads = 0;
    do {
      const packet = this.inbox.shift();
      if (packet) this.withBytes(encodeFrame(packet), (address) => this.exports.jd_em_frame_received(address));
      this.isBusy = false;
      this.exports.jd_em_process();
      this.hooks.turnEnded?.();
    } while (this.isBusy || this.inbox.length > 0);
    this.nowMs += this.hooks.spentMs?.() ?? 0;
  }

  /** Puts a packet on its bus, for the next run. */
  post(packet: Packet): void {
    this.inbox.push(packet);
  }

  /** Posts a command to one of its own services. */
  command(serviceClass: number, command: number, data: Buffer): void {
    const { device, data: classes } = this.announcement;
    let service = 1;
    while (classes.readUInt32LE(service * 4) !== serviceClass) service++;
    this.post({ device, service, command, isCommand: true, data });
  }

  /** Stores a program, and settings as JSON. */
  provision(bytecode: Uint8Array | undefined, settings: Record<string, unknown>): void {
    if (bytecode) this.deploy(bytecode);
    for (const [key, value] of Object.entries(settings)) {
      const data = Buffer.from(`${key}\0${JSON.stringify(value)}`);
      if (data.length - 1 > SETTING_BYTES_MAX)
        throw new InputError(`The setting "${key}" has over ${SETTING_BYTES_MAX} bytes with its key.`);
      this.command(SERVICE.settings, SETTINGS_SET, data);
    }
    this.runAt(this.nowMs);
  }

  /** Starts the stored program at the next run. From then on, it is restarted after a panic. */
  start(): void {
    // In the other order, a panic in the first run would be followed by a restart at once.
    this.setAutostart(true);
    this.command(SERVICE.manager, SET | MANAGER_RUNNING, Buffer.of(1));
  }

  /** A view of the whole partition. */
  flash(): Buffer {
    return this.memory.subarray(this.flashAddress, this.flashAddress + this.flashBytes);
  }

  withBytes<T>(bytes: Uint8Array, use: (address: number) => T): T {
    const address = this.exports.malloc(bytes.length + 1);
    this.memory.set(bytes, address);
    const result = use(address);
    this.exports.free(address);
    return result;
  }

  /** A C string. */
  textAt(address: number): string {
    return this.memory.toString("utf8", address, this.memory.indexOf(0, address));
  }

  private deploy(bytecode: Uint8Array): void {
    const status = this.withBytes(bytecode, (address) => this.exports.jd_em_devs_deploy(address, bytecode.length));
    if (status <= -FIRST_VERIFIER_CHECK)
      throw new InputError(`DeviceScript refuses this bytecode, at its check ${-status}.`);
    if (status < 0)
      throw new InputError(`The program's ${bytecode.length} bytes do not fit the board. Make it smaller.`);
  }

  private setAutostart(on: boolean): void {
    this.command(SERVICE.manager, SET | MANAGER_AUTOSTART, Buffer.of(Number(on)));
    this.runAt(this.nowMs);
  }

  private sent(address: number): void {
    this.isBusy = true;
    const frame = Buffer.from(this.memory.subarray(address, address + 12 + this.memory[address + 2]));
    for (const packet of decodeFrame(frame)) {
      if (isAnnouncement(packet) && packet.device === (this.announcement ?? packet).device) this.announcement = packet;
      this.hooks.packet?.(packet);
    }
  }

  private imports(flash: Uint8Array | undefined): object {
    const { hooks } = this;
    const down = (reason: string) => (): never => {
      throw new RuntimeDown(reason);
    };
    const neverRests = down("the program never lets time pass");
    return {
      em_time_now: () =>
        ++this.clockReads > CLOCK_READS_MAX ? neverRests() : EPOCH_MS + this.nowMs + (hooks.spentMs?.() ?? 0),
      em_jd_crypto_get_random: (address: number, length: number) => this.memory.set(hooks.random(length), address),
      em_print_dmesg: (address: number) => hooks.log?.(this.textAt(address)),
      _devs_panic_handler: (code: number) => hooks.panic?.(code),
      em_send_frame: (address: number) => this.sent(address),
      em_send_large_frame: () => {},
      em_deploy_handler: () => {},
      em_flash_size: () => this.flashBytes,
      em_flash_load: (address: number) => {
        this.flashAddress = address;
        if (flash) this.memory.set(flash.subarray(0, this.flashBytes), address);
      },
      em_flash_save: () => hooks.flashWritten?.(this.flash()),
      _jd_tcpsock_is_available: () => Number(hooks.socketOpen !== undefined),
      _jd_tcpsock_new: (host: number, port: number) => (hooks.socketOpen?.(this.textAt(host), port), 0),
      _jd_tcpsock_write: (address: number, length: number) => hooks.socketWrite?.(address, length) ?? -1,
      _jd_tcpsock_close: () => (hooks.socketClose?.(), 0),
      emscripten_memcpy_big: (to: number, from: number, length: number) =>
        this.memory.copyWithin(to, from, from + length),
      emscripten_resize_heap: () => 0,
      abort: down("the runtime aborted"),
      exit: down("the program reset the chip"),
      fd_write: down("the runtime aborted"),
      fd_close: () => 0,
      fd_seek: () => 0,
    };
  }
}

/** A board's settings partition, with a program and settings in it, as the runtime itself writes it. */
export function flashImage(bytecode: Uint8Array, settings: Record<string, unknown>, bytes = FLASH_BYTES): Buffer {
  const runtime = new Runtime({ random: randomBytes }, undefined, bytes);
  runtime.provision(bytecode, settings);
  return Buffer.from(runtime.flash());
}
