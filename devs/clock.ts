// The runtime keeps a fiber's wake time in 32 bits of milliseconds, and takes 0 for "never". So a plain `ds.sleep`
// that spans the wrap, after 49.7 days, never ends. These waits park their fiber over the wrap instead, until the
// board's own Jacdac announcement, which comes twice a second on another timer.
import * as ds from "@devicescript/core";
import { currentControl } from "@devicescript/runtime";

const WRAP_MS = 4294967296;
/** A fiber that is due this close to the wrap might be run too late. */
const MARGIN_MS = 50;

let wrapAtMs = 0;

function msToWrap(): number {
  if (ds.millis() > wrapAtMs) wrapAtMs = Math.ceil(ds.millis() / WRAP_MS) * WRAP_MS;
  return wrapAtMs - ds.millis();
}

async function park(): Promise<unknown> {
  const fiber = ds.Fiber.self();
  let parked = true;
  const unsubscribe = currentControl()
    .report()
    .subscribe(() => {
      if (parked && msToWrap() > MARGIN_MS && fiber.suspended) fiber.resume(undefined);
    });
  const value = await ds.suspend();
  parked = false;
  unsubscribe();
  return value;
}

/** As `ds.suspend`: gives what `resume` was called with, or else `undefined`. Near the wrap it may end early or late. */
export async function pause<T>(ms: number): Promise<T | undefined> {
  // Far from the wrap, which is nearly always, it saves a call.
  let safeMs = wrapAtMs - MARGIN_MS - ds.millis();
  if (safeMs <= 0) safeMs = msToWrap() - MARGIN_MS;
  return (safeMs > 0 ? await ds.suspend(ms < safeMs ? ms : safeMs) : await park()) as T | undefined;
}

/** As `ds.sleep`, but it also ends when the runtime's clock wraps meanwhile. */
export async function sleep(ms: number): Promise<void> {
  const untilMs = ds.millis() + ms;
  await pause(ms);
  while (ds.millis() < untilMs) await pause(Math.ceil(untilMs - ds.millis()));
}

/** Lets other fibers run, and renews this one's allowance of steps. */
export async function breathe(): Promise<void> {
  if (ds.millis() < wrapAtMs - MARGIN_MS || msToWrap() > MARGIN_MS) await ds.sleep(0);
}

/** Waits out the wrap, if it is near. It goes before a Jacdac command, in which the runtime sleeps by itself. */
export async function avoidWrap(): Promise<void> {
  while (ds.millis() >= wrapAtMs - 4 * MARGIN_MS && msToWrap() <= 4 * MARGIN_MS) await sleep(msToWrap() + 1);
}
