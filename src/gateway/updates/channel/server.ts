import { createServer, type IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { UPDATE_PATH } from "../../../protocol/tether/update-address.js";
import { Cipher, makeHello, parseBoardNonce } from "./messages.js";
import { Session } from "./session.js";

export interface ChannelListener {
  nameOf(deviceId: number): string | undefined;
  /** The update keys that a board may hold. */
  keysOf(name: string): Uint8Array[];
  admitted(session: Session): void;
  /** An address has used up its tries for a board. */
  barred(name: string, ip: string): void;
}

const REQUEST = Buffer.from(`GET ${UPDATE_PATH}`);
const ADMISSION_MS = 5000;
const VISITORS_MAX = 128;
const MESSAGE_BYTES_MAX = 1024;
/** A tag has 32 bits, so each address may fail only this often for each board. */
export const FAILURES_MAX = 5;
const FAILURES_MS = 60_000;
const COUNTS_MAX = 4096;

/** Takes the connections of boards' runtimes, which come to the tether's port. */
export class ChannelServer {
  private readonly http = createServer((request) => request.socket.destroy());
  private readonly webSockets = new WebSocketServer({ noServer: true, maxPayload: MESSAGE_BYTES_MAX });
  private readonly visitors = new Map<Duplex, NodeJS.Timeout>();
  private readonly failures = new Map<string, number>();
  private readonly forgetting = setInterval(() => this.failures.clear(), FAILURES_MS);

  constructor(private readonly listener: ChannelListener) {
    this.http.on("upgrade", (request, socket, head) => this.upgrade(request, socket, head));
  }

  /** True if a connection's first bytes are a runtime's, and it has taken the socket. No tether starts like that. */
  take(socket: Socket, first: Buffer): boolean {
    if (!first.subarray(0, REQUEST.length).equals(REQUEST.subarray(0, first.length))) return false;
    if (this.visitors.size >= VISITORS_MAX) this.dismiss([...this.visitors.keys()][0]);
    const timer = setTimeout(() => this.dismiss(socket), ADMISSION_MS);
    this.visitors.set(socket, timer);
    socket.once("close", () => this.release(socket));
    socket.pause().unshift(first);
    this.http.emit("connection", socket);
    socket.resume();
    return true;
  }

  close(): void {
    clearInterval(this.forgetting);
    for (const socket of this.visitors.keys()) this.dismiss(socket);
    for (const client of this.webSockets.clients) client.terminate();
  }

  private release(socket: Duplex): void {
    clearTimeout(this.visitors.get(socket));
    this.visitors.delete(socket);
  }

  private dismiss(socket: Duplex): void {
    this.release(socket);
    socket.destroy();
  }

  private upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    const name = this.listener.nameOf(Number(request.url?.slice(UPDATE_PATH.length)));
    const nonce = parseBoardNonce(request.headers["sec-websocket-protocol"] ?? "");
    const ip = request.socket.remoteAddress ?? "";
    if (name === undefined || !nonce || this.isBarred(name, ip)) return this.dismiss(socket);
    this.webSockets.handleUpgrade(request, socket, head, (client) => this.greet(client, socket, { name, ip, nonce }));
  }

  private greet(
    client: WebSocket,
    socket: Duplex,
    { name, ip, nonce }: { name: string; ip: string; nonce: Buffer },
  ): void {
    const hello = makeHello();
    let session: Session | undefined;
    const admit = (first: Buffer): Session | undefined => {
      for (const key of this.isBarred(name, ip) ? [] : this.listener.keysOf(name)) {
        const cipher = new Cipher(key, nonce, hello);
        const answer = cipher.admit(first);
        if (!answer) continue;
        client.send(answer);
        return new Session(name, key, cipher, { send: (bytes) => client.send(bytes), close: () => client.terminate() });
      }
      return undefined;
    };
    client.on("error", () => undefined);
    client.on("close", () => session?.close());
    client.on("message", (bytes: Buffer) => {
      if (client.readyState !== client.OPEN) return;
      if (session) return void (session.receive(bytes) || this.fail(name, ip));
      session = admit(bytes);
      this.release(socket);
      if (session) return this.listener.admitted(session);
      this.fail(name, ip);
      client.terminate();
    });
    client.send(hello);
  }

  private isBarred(name: string, ip: string): boolean {
    return (this.failures.get(`${ip} ${name}`) ?? 0) >= FAILURES_MAX;
  }

  private fail(name: string, ip: string): void {
    const count = (this.failures.get(`${ip} ${name}`) ?? 0) + 1;
    if (count > 1 || this.failures.size < COUNTS_MAX) this.failures.set(`${ip} ${name}`, count);
    if (count === FAILURES_MAX) this.listener.barred(name, ip);
  }
}
