// A user's handler runs in a fiber of its own, after the protocol's turn. So it may throw or wait, and the pulse goes on.
import type { Handler } from "../../src/api/types.js";
import { reportError, reportThrown } from "../board/upkeep.js";

export type { Handler };

/** Each one that waits holds its value on the heap. */
const RUNNING_MAX = 24;

let running = 0;

export function runningHandlers(): number {
  return running;
}

/** Runs a handler on the present fiber, and turns what it throws into the board's last error. */
export async function guarded<T>(handler: Handler<T>, value: T): Promise<void> {
  try {
    await handler(value);
  } catch (error) {
    reportThrown(error);
  }
}

async function counted(handler: Handler<unknown>, value: unknown): Promise<void> {
  await guarded(handler, value);
  running--;
}

export function notify<T>(handler: Handler<T> | undefined, value: T): void {
  if (!handler) return;
  if (running >= RUNNING_MAX) return reportError(`an event was lost: ${RUNNING_MAX} handlers have not returned`);
  running++;
  counted.start(handler as Handler<unknown>, value);
}

/** For a question that the protocol needs answered at once. A throw means no. */
export function asked(question: () => boolean): boolean {
  let answer = false;
  try {
    answer = question() === true;
  } catch (error) {
    reportThrown(error);
  }
  return answer;
}
