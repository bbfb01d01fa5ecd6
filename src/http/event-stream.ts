import type { ServerResponse } from "node:http";
import { HttpError } from "./messages.js";

const CLIENTS_MAX = 32;

/** What may wait for one client, beyond its greeting. Past this it is cut off, and starts afresh if it comes back. */
export const BACKLOG_BYTES_MAX = 1024 * 1024;

export const EVENT_STREAM_HEADERS = { "Content-Type": "text/event-stream; charset=utf-8", "X-Accel-Buffering": "no" };

/** Server-sent events to a bounded number of clients, none of which can make the server hold much for it. */
export class EventStream {
  /** Each client, and how many bytes may wait for it. */
  private readonly clients = new Map<ServerResponse, number>();

  get clientCount(): number {
    return this.clients.size;
  }

  /** Takes over the response. `greeting` is sent first, to this client only. */
  add(response: ServerResponse, greeting?: unknown): void {
    if (this.clients.size >= CLIENTS_MAX) {
      throw new HttpError(503, `${CLIENTS_MAX} clients are watching already. Close one.`);
    }
    const first = greeting === undefined ? ":\n\n" : frame(greeting);
    response.writeHead(200, EVENT_STREAM_HEADERS);
    response.write(first);
    this.clients.set(response, first.length + BACKLOG_BYTES_MAX);
    // A response that is queued behind another on its connection never hears of the close.
    for (const ending of [response, response.req.socket]) ending.once("close", () => this.clients.delete(response));
  }

  send(value: unknown): void {
    if (this.clients.size === 0) return;
    const bytes = frame(value);
    for (const [client, allowance] of this.clients) {
      if (client.writableLength <= allowance) {
        client.write(bytes);
      } else {
        this.clients.delete(client);
        client.destroy();
        client.req.socket.destroy();
      }
    }
  }

  close(): void {
    for (const client of this.clients.keys()) client.end();
    this.clients.clear();
  }
}

export function frame(value: unknown): Buffer {
  return Buffer.from(`data: ${JSON.stringify(value)}\n\n`);
}
