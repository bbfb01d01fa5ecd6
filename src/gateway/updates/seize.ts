// Gets a board to hand its socket to its runtime, at a moment when the fleet can spare it.
import { OperationError } from "../../base/errors.js";
import { quote } from "../../base/words.js";
import type { Build } from "../../flash/shelf.js";
import { Result } from "../../protocol/upkeep/wire.js";
import type { Census } from "../census/census.js";
import { stateOf } from "../census/snapshot.js";
import { type Board, pause } from "./board.js";
import type { Session } from "./channel/session.js";
import { floorsOf, promiseMs, type Terms } from "./floor-terms.js";

/** The board was not stopped. */
export class NotSeized extends OperationError {}

export interface Seizing {
  /** There is nothing to do if it turns out to run this. */
  build: Build;
  /** The floors whose majority must stay. */
  guarded: Terms[];
  waitMs: number;
  signal: AbortSignal;
  isCalledOff(): boolean;
  onWait(detail: string): void;
}

const ASK_MS = 250;
/** Two of the runtime's own dials, and Wi-Fi's joining. */
const CONNECT_MS = 90_000;
/** A board that keeps knocking is alive, but each dial of its runtime's may lose the socket to its tether. */
const KNOCKING_CONNECT_MS = 300_000;
const KNOCK_GAP_MS_MAX = 40_000;
/** By then a working program has long been back in the roster. */
const SHUN_AFTER_MS = 15_000;
const CEDE_INTERVALS = 3;
const UNHEARD =
  "it does not connect. It may be off, or use another of the fleet's gateways, which --gateway then has to name";

/** Why a floor cannot spare this voter. It throws if waiting would not help. */
function voterShortage(census: Census, name: string, guarded: Terms[], intervalMs: number): string | undefined {
  for (const floor of guarded.flatMap((terms) => [...floorsOf(terms).values()])) {
    const needed = Math.floor(floor.voters.length / 2) + 1;
    const others = floor.voters.filter((voter) => voter !== name);
    const present = others.filter((voter) => census.isPresent(voter));
    // It is no voter; or the floor can never spare one; or it has no majority to lose.
    if (others.length === floor.voters.length || others.length < needed || present.length + 1 < needed) continue;
    if (present.length < needed) {
      const missing = others.filter((voter) => !present.includes(voter)).join(", ");
      throw new NotSeized(
        `the floor ${quote(floor.name)} would lose its majority, with ${missing} off. To go on anyway: --no-majority`,
      );
    }
    // A voter that has restarted sits out one lease.
    const resting = present.filter((voter) => {
      const { status, statusAtMs = 0 } = census.sightingOf(voter) ?? {};
      return !status || status.uptimeMs + census.nowMs() - statusAtMs < promiseMs(floor) + intervalMs;
    });
    if (present.length - resting.length < needed) return `for ${resting.join(", ")} to vote again`;
  }
  return undefined;
}

/** So that no pulse is missed. The board's program may refuse. */
async function relieve(board: Board, signal: AbortSignal): Promise<void> {
  const { host } = board.census;
  const led = (): typeof host.subscriptions =>
    host.call(() => host.subscriptions.filter((one) => stateOf(one).possessor === board.name));
  for (const subscription of led()) host.call(() => subscription.cede(host.name));
  const endMs = performance.now() + CEDE_INTERVALS * board.intervalMs();
  while (led().length > 0 && performance.now() < endMs) await pause(signal);
}

/** Gives the runtime's session, or `undefined` if the board runs that build already. */
export async function seize(board: Board, seizing: Seizing): Promise<Session | undefined> {
  const { census, name } = board;
  const ended = new AbortController();
  const signal = AbortSignal.any([seizing.signal, ended.signal]);
  const startMs = performance.now();
  let busyAtMs = startMs;

  async function keepAsking(): Promise<undefined> {
    for (let isRelieved = false; ; await pause(signal, ASK_MS)) {
      const status = board.isPresent() ? await board.status() : undefined;
      signal.throwIfAborted();
      if (status?.build === seizing.build.id) return undefined;
      if (!status) continue;
      if (!isRelieved) await relieve(board, signal);
      isRelieved = true;
      let obstacle = voterShortage(census, name, seizing.guarded, board.intervalMs());
      if (!obstacle && (await board.askRestart(status, true, "an update")) === Result.OutOfTurn)
        obstacle = "for its outputs to go off";
      signal.throwIfAborted();
      if (!obstacle) continue;
      busyAtMs = performance.now();
      if (busyAtMs > startMs + seizing.waitMs) throw new NotSeized(`it waited in vain ${obstacle}. See --wait`);
      if (seizing.isCalledOff()) throw new NotSeized("the update was stopped");
      seizing.onWait(obstacle);
    }
  }

  async function awaitSession(): Promise<Session> {
    for (; ; await pause(signal)) {
      const session = board.idleSession();
      if (session) return session;
      const waitedMs = performance.now() - busyAtMs;
      board.isShunned = waitedMs > SHUN_AFTER_MS && !board.isPresent();
      const isKnocking = performance.now() < board.turnedAwayAtMs + KNOCK_GAP_MS_MAX;
      if (waitedMs > (isKnocking ? KNOCKING_CONNECT_MS : CONNECT_MS) + 2 * CEDE_INTERVALS * board.intervalMs())
        throw new NotSeized(UNHEARD);
    }
  }

  try {
    return await Promise.race([awaitSession(), keepAsking()]);
  } finally {
    ended.abort();
    board.isShunned = false;
  }
}
