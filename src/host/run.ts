import { once } from "node:events";
import { messageOf, OperationError } from "../base/errors.js";
import type { HostDevice } from "./host-device.js";
import { TRACE_VERSION } from "../trace/events.js";
import type { TraceFile } from "../trace/live-writer.js";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** Resolves at the first SIGINT or SIGTERM. A second one ends the process in the usual way. */
export function untilSignal(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      for (const signal of SIGNALS) process.off(signal, stop);
      resolve();
    };
    for (const signal of SIGNALS) process.on(signal, stop);
  });
}

/** Rejects if the device stops by itself. */
export async function untilFailure(host: HostDevice): Promise<never> {
  const error = host.runner.failure ?? (await once(host, "failure"))[0];
  host.trace({ event: "panic", reason: messageOf(error) });
  throw new OperationError(`${host.name} has stopped: ${messageOf(error)}`);
}

export function recordTrace(host: HostDevice, file: TraceFile): void {
  host.on("trace", (line) => file.write(line));
  host.on("datagram", (to, bytes) => file.write(host.stamp({ event: "datagram", to: host.nameAt(to), bytes })));
  file.write(host.stamp({ event: "boot", version: TRACE_VERSION }));
}
