// The one device of this board, and the fiber that polls it. Its state is in the module, where it costs least heap.
import * as ds from "@devicescript/core";
import type { Device } from "../../src/protocol/device.js";
import type { Address } from "../../src/protocol/base/platform.js";
import { breathe, pause } from "../clock.js";
import { keepLight } from "./light.js";

let device: Device;
let loop: ds.Fiber | undefined;
let pausedUntilMs = 0;

async function run(): Promise<void> {
  const context = device.context;
  loop = ds.Fiber.self();
  for (;;) {
    const startMs = ds.millis();
    if (startMs >= context.wakeAtMs) {
      device.poll(startMs);
      await breathe();
      context.busyMs += ds.millis() - startMs;
    }
    pausedUntilMs = Math.min(context.wakeAtMs, keepLight(device.subscriptions[0].isMember()));
    await pause(Math.ceil(pausedUntilMs - ds.millis()));
  }
}

function rouse(): void {
  if (loop && loop.suspended) loop.resume(undefined);
}

/** The first poll comes when the calling fiber next waits. */
export function startRunLoop(started: Device): void {
  device = started;
  run.start();
}

/** Goes before any call into the protocol from outside: it sets the time, and has the loop look again afterwards. */
export function enter(): Device {
  device.setTime(ds.millis());
  rouse();
  return device;
}

/** Something that the protocol waits for has happened. Before the loop starts, there is no need. */
export function pollSoon(): void {
  if (loop) enter().context.wakeNow();
}

/** Runs on the link's fiber, so nothing queues here, and a flood slows the link down. */
export async function receive(from: Address, datagram: Buffer): Promise<void> {
  const startMs = ds.millis();
  device.receive(from, datagram, startMs);
  // The clock moves only at a wait.
  await breathe();
  const context = device.context;
  const spentMs = ds.millis() - startMs;
  context.busyMs += spentMs;
  context.quietAtMs = startMs + 2 * spentMs;
  // In this order, the link lets go of the datagram before the poll.
  if (context.wakeAtMs < pausedUntilMs) rouse();
}
