// The runtime's one TCP socket, by its native calls, which the pinned runtime version allows. The stock class cannot
// look without waiting, hangs when the clock wraps, and sleeps in a send, in the middle of which the protocol must not.
import * as ds from "@devicescript/core";
import { pause } from "../../clock.js";

/**
 * An ESP32 connects in a worker that cannot be cancelled, and its events do not say which attempt they belong to. So
 * an attempt should outlast that worker's own patience with a silent host, or its failure would end the next one.
 */
const CONNECT_MS = 20000;

interface Natives {
  _socketOpen(host: string, port: number): number;
  _socketClose(): number;
  _socketWrite(bytes: Buffer): number;
  _socketOnEvent(event: string, bytes: Buffer): void;
}

/** What has come and was not taken yet. */
let segments: Buffer[] = [];
/** The last event other than data: `open`, `close` or `error`. It is empty while the socket connects. */
let state = "";
/** The link's fiber, only while it idles, so that no other wait of it is cut short. */
let idler: ds.Fiber | undefined;

function onEvent(event: string, bytes: Buffer): void {
  if (event === "data") segments.push(bytes);
  else state = state === "open" && event === "close" ? "error" : event;
  wake();
}

export function wake(): void {
  if (idler) idler.resume(undefined);
  idler = undefined;
}

/** Ends early at any event of the socket's, or at `wake`. */
export async function idle(ms: number): Promise<void> {
  idler = ds.Fiber.self();
  await pause(ms);
  idler = undefined;
}

/** False if the host cannot be reached. It throws while the board has no network. */
export async function openSocket(host: string, port: number): Promise<boolean> {
  (ds as unknown as Natives)._socketOnEvent = onEvent;
  const untilMs = ds.millis() + CONNECT_MS;
  // A failed connect is an `error`. A `close` before any `open` is the late end of the connection before, at which the
  // runtime stops telling of this one.
  for (state = "close"; (state === "close" || !state) && ds.millis() < untilMs;) {
    if (state) {
      state = "";
      segments = [];
      (ds as unknown as Natives)._socketOpen(host, port);
    }
    await idle(untilMs - ds.millis());
  }
  return isOpen();
}

export function isOpen(): boolean {
  return state === "open";
}

export function takeSegment(): Buffer | undefined {
  return segments.length > 0 ? segments.shift() : undefined;
}

/** Bytes that are lost leave the stream out of step, so the socket then counts as closed. */
export function writeSocket(bytes: Buffer): void {
  if ((ds as unknown as Natives)._socketWrite(bytes) !== 0) state = "error";
}

export function closeSocket(): void {
  (ds as unknown as Natives)._socketClose();
}
