import { randomInt } from "node:crypto";
import { EventEmitter } from "node:events";
import { StringDecoder } from "node:string_decoder";
import { OperationError } from "../../../base/errors.js";
import { broadcast, encodeFrame } from "../../../toolchain/jacdac.js";
import { type Cipher, Command, parseMessage } from "./messages.js";

/** The connection has ended. The runtime dials again by itself, within 34 s. */
export class ChannelLost extends OperationError {}

export interface Wire {
  send(bytes: Buffer): void;
  close(): void;
}

interface SessionEvents {
  /** All that the runtime still has of its console. It sends that whenever an error is printed. */
  report: [lines: string[]];
  /** A line of its console, as it is written. */
  line: [string];
  close: [];
}

interface Question {
  command: Command;
  resolve(body: Buffer): void;
  reject(error: Error): void;
}

const STREAM = { console: 0x0002, reports: 0x0100, unused: 0xfefc };
/** The runtime streams for 16 s at a time. */
const RENEW_MS = 8000;
/** Erasing a program's flash is the slowest thing that is asked. */
const ANSWER_MS = 15_000;
const LINE_LENGTH_MAX = 1024;
/** The runtime keeps 4 KB of console, and sends it in pieces of 256 bytes. */
const REPORT_PIECES_MAX = 64;
const NO_PROGRAM = "0".repeat(64);

/** One authenticated connection from a board's runtime. */
export class Session extends EventEmitter<SessionEvents> {
  isOpen = true;
  /** The SHA-256 of the board's program, if it has a whole one. */
  image: string | undefined;
  private readonly questions: Question[] = [];
  private readonly renewal = setInterval(() => this.renew(), RENEW_MS);
  private readonly decoder = new StringDecoder();
  private silence: NodeJS.Timeout | undefined;
  private streaming = 0;
  private partLine = "";
  private isLive = false;
  private readonly report: Buffer[] = [];

  constructor(
    readonly name: string,
    readonly key: Uint8Array,
    private readonly cipher: Cipher,
    private readonly wire: Wire,
  ) {
    super();
  }

  /** Takes one message off the wire. One that does not open ends the session, so a forger has a single try. */
  receive(sealed: Buffer): boolean {
    const plain = this.cipher.open(sealed);
    const message = plain && parseMessage(plain);
    if (message?.kind !== "report" || this.report.length >= REPORT_PIECES_MAX) this.endReport();
    if (!message) this.close();
    else if (message.kind === "answer") this.answered(message.command, message.body);
    else if (message.kind === "report") this.report.push(message.bytes);
    else if (message.kind === "console") this.printed(this.decoder.write(message.bytes));
    else if (message.kind === "ping") this.send(Command.BoardPing);
    return message !== undefined;
  }

  ask(command: Command, body?: Buffer): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      if (!this.isOpen) return reject(new ChannelLost("the connection was lost"));
      this.questions.push({ command, resolve, reject });
      this.silence ??= setTimeout(() => this.close(), ANSWER_MS);
      this.send(command, body);
    });
  }

  async askImage(): Promise<void> {
    const hash = (await this.ask(Command.Hash)).toString("hex");
    this.image = hash === NO_PROGRAM ? undefined : hash;
  }

  /** A Jacdac command to each of the board's services of a class. Nothing confirms it. */
  tell(serviceClass: number, command: number, data: Buffer): void {
    this.send(Command.Frame, encodeFrame(broadcast(serviceClass, command, data)));
  }

  streamConsole(isOn: boolean): void {
    this.isLive = false;
    // The runtime may begin with old lines. It logs this number, so with random bits that line marks where they end.
    this.streaming = isOn ? STREAM.console | STREAM.reports | (randomInt(1 << 16) & STREAM.unused) : 0;
    this.renew();
  }

  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    clearInterval(this.renewal);
    clearTimeout(this.silence);
    this.wire.close();
    this.endReport();
    for (const { reject } of this.questions.splice(0)) reject(new ChannelLost("the connection was lost"));
    this.emit("close");
  }

  private send(command: Command, body: Buffer = Buffer.alloc(0)): void {
    if (this.isOpen) this.wire.send(this.cipher.seal(Buffer.concat([Buffer.of(command), body])));
  }

  private renew(): void {
    this.send(Command.Stream, Buffer.of(this.streaming & 0xff, this.streaming >> 8));
    this.ask(Command.Ping).catch(() => undefined);
  }

  private answered(command: Command, body: Buffer): void {
    const [question] = this.questions;
    if (!question || (command !== question.command && command !== Command.Error)) return this.close();
    this.questions.shift();
    clearTimeout(this.silence);
    this.silence = this.questions.length > 0 ? setTimeout(() => this.close(), ANSWER_MS) : undefined;
    if (command === question.command) question.resolve(body);
    else question.reject(new OperationError("its runtime refused the image, which may be too large for its flash"));
  }

  private printed(text: string): void {
    const lines = (this.partLine + text).split("\n").map((line) => line.slice(0, LINE_LENGTH_MAX));
    this.partLine = lines.pop() as string;
    for (const line of lines) {
      if (this.isLive) this.emit("line", line);
      // It may skip the line's first byte.
      else this.isLive = parseInt(/SSK-H: streaming: (\w+)$/.exec(line)?.[1] ?? "", 16) === this.streaming;
    }
  }

  /** A report's messages follow each other with no other between. */
  private endReport(): void {
    const text = Buffer.concat(this.report.splice(0)).toString();
    // Its first line may have lost its start.
    if (text !== "") this.emit("report", text.split("\n").slice(1, -1));
  }
}
