import { formatDuration } from "../../base/duration.js";
import type { Build } from "../../flash/shelf.js";
import { type Board, pause } from "./board.js";
import type { Entry } from "./ledger.js";

export interface Trial {
  build: Build;
  entry: Entry;
  /** How long it must stay in the roster. With 0 it need only get there, and may throw. */
  stayMs: number;
  /** Its panics from before this time are another build's. */
  since: number;
  signal: AbortSignal;
  onProgress(share: number): void;
}

const ASK_MS = 500;
/** A reset, joining Wi-Fi, and a dial that blocks the program's own for 20 s. */
const JOIN_MS = 45_000;
const JOIN_INTERVALS = 10;
/** One or two may be power cuts. */
const RESTARTS_MAX = 2;
/** What the library logs when a handler throws, and when handlers do not return. */
const PROGRAM_FAULT = / \[stack [0-9a-f]*\]$|^an event was lost: /;

/** Watches a board that has just been given a build. It gives what is wrong, in the board's own words, if anything is. */
export async function judge(board: Board, trial: Trial): Promise<string | undefined> {
  const { build, entry, stayMs } = trial;
  const ended = new AbortController();
  const signal = AbortSignal.any([trial.signal, ended.signal]);
  const joinMs = JOIN_MS + JOIN_INTERVALS * board.intervalMs();
  let answeredAtMs = performance.now();
  let boot: { restarts: number; sinceMs: number } | undefined;

  async function watchMember(): Promise<string | undefined> {
    for (let restarts = 0; ; await pause(signal, ASK_MS)) {
      const status = await board.status();
      if (status?.build !== build.id || !board.isPresent()) {
        if (boot && !board.isPresent()) boot.sinceMs = Infinity;
        continue;
      }
      answeredAtMs = performance.now();
      if (boot && boot.restarts !== status.restarts && ++restarts > RESTARTS_MAX) return "it keeps restarting";
      if (boot?.restarts !== status.restarts || boot.sinceMs === Infinity)
        boot = { restarts: status.restarts, sinceMs: answeredAtMs };
      if (stayMs === 0) return undefined;
      await board.console.pull();
      const fault = board.console.log.find(
        ({ t, level, text, image, build: id }) =>
          t >= trial.since &&
          level === "error" &&
          (id === build.id || image === build.image) &&
          PROGRAM_FAULT.test(text),
      );
      if (fault) return fault.text;
      if (answeredAtMs - boot.sinceMs >= stayMs) return undefined;
      signal.throwIfAborted();
      trial.onProgress((answeredAtMs - boot.sinceMs) / stayMs);
    }
  }

  async function watchForSilence(): Promise<string> {
    for (const endMs = answeredAtMs + (RESTARTS_MAX + 1) * (joinMs + stayMs); ; await pause(signal)) {
      const { panic } = entry;
      if (panic && panic.t >= trial.since && panic.image === build.image) return panic.text;
      if (performance.now() > endMs) return "it keeps dropping out of the roster";
      if (performance.now() > answeredAtMs + joinMs)
        return `it ${boot ? "left the roster for" : "did not join the roster within"} ${formatDuration(joinMs)}`;
    }
  }

  try {
    return await Promise.race([watchMember(), watchForSilence()]);
  } finally {
    ended.abort();
  }
}
