import type { Board } from "../engine.js";
import type { Vm, VmSocket } from "../vm/vm.js";
import type { TcpEnd } from "./tcp.js";

/** The ESP32 reads no more than this at once. */
const READ_BYTES_MAX = 1024;

export type Connection = Pick<TcpEnd, "listener" | "write" | "close" | "vanish">;

export interface Dialler {
  connect(host: string, port: number, connected: (end: Connection | undefined) => void): void;
}

type SocketEvent = Parameters<Vm["socketEvent"]>;

/**
 * An ESP32's one TCP socket, as its runtime drives it. It is looked at after each turn: first the events that wait,
 * then the data. The end of the data becomes an event for the next turn, by when another connection may have begun.
 */
export class WifiSocket implements VmSocket {
  private end: Connection | undefined;
  private events: SocketEvent[] = [];
  private received: Uint8Array[] = [];
  private isAtEnd = false;
  private attempt: object | undefined;

  constructor(
    private readonly board: Pick<Board, "whenDone" | "alert">,
    private readonly wifi: Dialler,
  ) {}

  open(host: string, port: number): void {
    this.close();
    const attempt = (this.attempt = {});
    const connected = (end: Connection | undefined): void => {
      if (this.attempt !== attempt) return end?.close();
      this.end = end;
      this.events.push(end ? ["open"] : ["error", Buffer.from("can't connect")]);
      this.board.alert();
      if (!end) return;
      end.listener = {
        data: (segment) => void (this.end === end && (this.received.push(segment), this.board.alert())),
        closed: () => void (this.end === end && ((this.isAtEnd = true), this.board.alert())),
      };
    };
    this.board.whenDone(() => this.wifi.connect(host, port, connected));
  }

  write(data: Buffer): boolean {
    const { end } = this;
    const bytes = Buffer.from(data);
    if (end) this.board.whenDone(() => end.write(bytes));
    return end !== undefined;
  }

  close(): void {
    const { end } = this;
    if (end) this.board.whenDone(() => end.close());
    this.forget();
  }

  /** The board has lost its address, or its power. */
  drop(): void {
    this.end?.vanish();
    if (this.end) this.events.push(["close"]);
    this.forget();
  }

  /** Hands the VM what has come. True if there is something for the next turn. */
  process(vm: Vm): boolean {
    if (this.events.length + this.received.length === 0 && !this.isAtEnd) return false;
    for (const event of this.events.splice(0)) vm.socketEvent(...event);
    const data = Buffer.concat(this.received.splice(0));
    for (let at = 0; at < data.length; at += READ_BYTES_MAX)
      vm.socketEvent("data", data.subarray(at, at + READ_BYTES_MAX));
    if (this.isAtEnd) this.drop();
    return true;
  }

  private forget(): void {
    this.end = this.attempt = undefined;
    this.received = [];
    this.isAtEnd = false;
  }
}
