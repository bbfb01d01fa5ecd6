import type { ServerResponse } from "node:http";
import type { Socket } from "node:net";

const REQUESTS_A_CONNECTION_MAX = 4;
const UNREAD_MS_MAX = 30_000;

/** An answer that a client does not read stays in memory, so a connection may have only so many, for only so long. */
export class Connections {
  private readonly openRequests = new WeakMap<Socket, number>();

  constructor(private readonly unreadMsMax = UNREAD_MS_MAX) {}

  /** False if the connection has been cut off, so that the request needs no answer. */
  admit(response: ServerResponse): boolean {
    const { socket } = response.req;
    if (this.count(socket, 1) > REQUESTS_A_CONNECTION_MAX) socket.destroy();
    if (socket.destroyed) return false;
    response.once("close", () => this.count(socket, -1));
    // Node emits this once an answer is whole and has its turn, so a stream or a slow route is not timed.
    response.once("prefinish", () => this.awaitReading(response, socket));
    return true;
  }

  private count(socket: Socket, change: number): number {
    const open = (this.openRequests.get(socket) ?? 0) + change;
    this.openRequests.set(socket, open);
    return open;
  }

  /** The socket's own timeout would not do: each byte that the client sends starts it afresh. */
  private awaitReading(response: ServerResponse, socket: Socket): void {
    if (socket.destroyed) return;
    const timer = setTimeout(() => socket.destroy(), this.unreadMsMax).unref();
    response.once("close", () => clearTimeout(timer));
  }
}
