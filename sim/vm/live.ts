import type { Socket } from "node:net";
import { connect } from "node:net";
import type { Circuit } from "./peripherals.js";
import type { VmOptions, VmSocket } from "./vm.js";
import { Vm } from "./vm.js";

/** The ESP32 reads no more than this at once. */
const READ_BYTES_MAX = 1024;

/** A VM on the real clock. Unless the options say otherwise, its socket is a real TCP one. */
export class LiveVm {
  readonly vm: Vm;
  private timer: NodeJS.Timeout | undefined;
  private tcp: Socket | undefined;
  private isStopped = false;
  private readonly clockMs: () => number;

  constructor(options: Omit<VmOptions, "clockMs" | "circuit"> & { circuit?: Omit<Circuit, "interrupt"> }) {
    const startMs = performance.now();
    this.clockMs = () => performance.now() - startMs;
    // No timer is as short as a transfer.
    const interrupt: Circuit["interrupt"] = (_, finish) =>
      setImmediate(() => this.isStopped || (finish(), this.step()));
    const circuit = options.circuit && { ...options.circuit, interrupt };
    this.vm = new Vm({ socket: this.tcpSocket(), ...options, circuit, clockMs: this.clockMs });
    this.timer = setTimeout(() => this.step());
  }

  /** For a socket of the caller's own: the program sees the event at once. */
  socketEvent(...event: Parameters<Vm["socketEvent"]>): void {
    if (this.isStopped) return;
    this.vm.socketEvent(...event);
    this.step();
  }

  /** Cuts its power. */
  stop(): void {
    this.isStopped = true;
    this.vm.stop();
    clearTimeout(this.timer);
    this.closeTcp();
  }

  private step(): void {
    clearTimeout(this.timer);
    const waitMs = this.vm.step() - this.clockMs();
    if (!this.isStopped && waitMs < Infinity) this.timer = setTimeout(() => this.step(), Math.ceil(waitMs));
  }

  private closeTcp(): void {
    this.tcp?.destroy();
    this.tcp = undefined;
  }

  private openTcp(host: string, port: number): void {
    this.closeTcp();
    const tcp = (this.tcp = connect({ host, port: Math.abs(port), noDelay: true }));
    const tell: Vm["socketEvent"] = (...event) => void (this.tcp === tcp && this.socketEvent(...event));
    tcp.on("connect", () => tell("open"));
    tcp.on("error", (error) => tell("error", Buffer.from(error.message)));
    tcp.on("close", () => tell("close"));
    tcp.on("data", (data: Buffer) => {
      for (let at = 0; at < data.length; at += READ_BYTES_MAX) tell("data", data.subarray(at, at + READ_BYTES_MAX));
    });
  }

  private tcpSocket(): VmSocket {
    return {
      open: (host, port) => this.openTcp(host, port),
      write: (data) => {
        if (!this.tcp?.writable) return false;
        this.tcp.write(Buffer.from(data));
        return true;
      },
      close: () => this.closeTcp(),
    };
  }
}
