import { DATAGRAM_BYTES_MAX } from "../../src/protocol/base/limits.js";
import { STORED_BURST, STORED_PERIOD_MS } from "../../src/protocol/upkeep/stored.js";
import type { EventOf } from "../../src/trace/events.js";
import { entryOf, type Scenario } from "../scenario/scenario.js";
import type { Check, Fail } from "./check.js";
import type { Conditions } from "./conditions.js";

/** A sample catches whatever datagrams and frames are in use at that instant. */
export const HEAP_NOISE_BYTES = 1024;
/** Samples of a settled device whose largest is its level, and samples in a row above it that are growth. */
const LEVEL_SAMPLES = 3;
const GROWN_SAMPLES = 3;
/** A floor stores a block of fences before it is granted. With a lease to wait out, that can be this long before. */
const GRANT_INTERVALS = 20;

/** Guarantee 7, first half: once a device has settled, its live heap does not grow. */
export function flatHeap(conditions: Conditions, fail: Fail): Check {
  const heaps = new Map<string, { samples: number; levelBytes: number; grown: number }>();

  return {
    // A new member, interest or send may fill a table that had been empty.
    action: ({ verb }) => void (verb !== "sensor" && heaps.clear()),
    heap({ device, bytes, t }) {
      if (!conditions.isSettled(t)) return void heaps.delete(device);
      const heap = heaps.get(device) ?? { samples: 0, levelBytes: 0, grown: 0 };
      heaps.set(device, heap);
      if (++heap.samples <= LEVEL_SAMPLES) heap.levelBytes = Math.max(heap.levelBytes, bytes);
      heap.grown = bytes > heap.levelBytes + HEAP_NOISE_BYTES ? heap.grown + 1 : 0;
      if (heap.grown >= GROWN_SAMPLES) fail(`${device}'s live heap grew from ${heap.levelBytes} to ${bytes} bytes`);
    },
  };
}

/** Guarantee 7, second half: a steady fleet writes no flash, but for stored numbers within their bound. */
export function restingFlash({ devices }: Scenario, conditions: Conditions, fail: Fail): Check {
  const hasRun = new Set<string>();
  const storedWrites = new Map<string, number>();
  const fences = new Map<string, number>();
  const graceMs = (): number => GRANT_INTERVALS * conditions.paceMs;
  let unexplained: EventOf<"flash"> | undefined;
  let busyUntilMs = 0;

  function explain(t: number): void {
    unexplained = undefined;
    busyUntilMs = t + graceMs();
  }

  function isWithinBound({ device, t }: EventOf<"flash">): boolean {
    const { stored = [], sensors = [] } =
      devices.flatMap((one) => (one.name === device && entryOf(one)) || [])[0] ?? {};
    const numbers = stored.length + sensors.filter(({ driver }) => driver === "counter").length;
    storedWrites.set(device, (storedWrites.get(device) ?? 0) + 1);
    // The first write also enters the record in the list of records.
    return numbers > 0 && (storedWrites.get(device) as number) <= 1 + numbers * (STORED_BURST + t / STORED_PERIOD_MS);
  }

  return {
    action: ({ verb, t }) => void (!["sensor", "pin", "i2c", "state"].includes(verb) && explain(t)),
    boot: ({ device }) => void storedWrites.delete(device),
    // An output with a limit stores that it has run, once.
    output({ device, name, t }) {
      if (!hasRun.has(`${device} ${name}`)) explain(t);
      hasRun.add(`${device} ${name}`);
    },
    verdict: ({ t }) => explain(t),
    floor(event) {
      if (!event.held || fences.get(event.name) === event.fence) return;
      fences.set(event.name, event.fence);
      explain(event.t);
    },
    flash(write) {
      if (
        write.t > busyUntilMs &&
        conditions.isSettled(write.t) &&
        !conditions.hasDoubtfulLink() &&
        !isWithinBound(write)
      )
        unexplained ??= write;
    },
    tick(nowMs) {
      if (unexplained && nowMs > unexplained.t + graceMs())
        fail(`${unexplained.device} wrote ${unexplained.bytes} bytes of flash in a steady fleet`, unexplained.t);
    },
  };
}

/** A board outlives what its program's handlers throw, so a run would otherwise pass with a program that does nothing. */
export function soundPrograms(fail: Fail): Check {
  return { log: ({ device, text, level }) => void (level === "error" && fail(`${device} logged: ${text}`)) };
}

/** No program crashes by itself, and every datagram fits a link. */
export function soundFirmware(fail: Fail): Check {
  return {
    panic: ({ device, reason }) => fail(`${device} panicked: ${reason}`),
    datagram: ({ device, bytes }) => void (bytes > DATAGRAM_BYTES_MAX && fail(`${device} sent ${bytes} bytes at once`)),
  };
}
