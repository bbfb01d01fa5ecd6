import { messageOf, OperationError } from "../../base/errors.js";
import { type Build, bytecodeOf, type Shelf } from "../../flash/shelf.js";
import type { Log } from "../log.js";
import type { Board } from "./board.js";
import { pause } from "./board.js";
import { ChannelLost } from "./channel/session.js";
import { pauseMs } from "./floor-terms.js";
import { install } from "./install.js";
import type { Ledger } from "./ledger.js";
import type { Step, StepState, Update } from "./progress.js";
import { NotSeized, seize, type Seizing } from "./seize.js";
import { judge } from "./trial.js";

export interface Surroundings {
  ledger: Ledger;
  shelf: Shelf;
  board(name: string): Board;
  withLines(text: string, image: string): string;
  signal: AbortSignal;
  log: Log;
  /** An update has moved on. */
  changed(): void;
}

interface Putting extends Pick<Seizing, "guarded" | "waitMs" | "isCalledOff" | "onWait"> {
  onErase?(): void;
  onProgress?(share: number): void;
}

/** A program that has passed on one board need only come back on the others. */
const LATER_TRIAL_INTERVALS = 3;
const CUTS_MAX = 20;
/** A program that has failed is given this long to finish a run. */
const UNDO_WAIT_MS = 5 * 60_000;
const IN_HAND: StepState[] = ["queued", "waiting", "writing", "trial", "undoing"];

/** Takes an update's boards one at a time, and puts back what fails. */
export class Rollout {
  constructor(private readonly around: Surroundings) {}

  /** Also carries on with an update that the gateway was cut in. */
  async run(update: Update): Promise<void> {
    for (const step of update.steps.filter(({ state }) => IN_HAND.includes(state))) {
      const hasFailed = update.steps.some(({ state }) => state === "undone" || state === "failed");
      if (step.state === "queued" && (hasFailed || update.phase === "stopping"))
        this.move(step, "skipped", hasFailed ? "another board failed" : "the update was stopped");
      else await this.having(this.around.board(step.device), (board) => this.take(board, step, update));
    }
    update.phase = "ended";
    this.around.ledger.save();
    this.around.changed();
  }

  /** Outside an update: gives a board with no program one, and takes from it one that never passed its trial. */
  async repair(board: Board): Promise<void> {
    const { ledger, shelf, log } = this.around;
    const { runs, tried, back } = ledger.of(board.name);
    const { session } = board;
    const isBlank = session !== undefined && session.image === undefined;
    const build = isBlank || tried ? shelf.build(isBlank ? (back ?? tried ?? runs) : back) : undefined;
    if (board.isTaken || !build || !(session || board.isPresent())) return;
    await this.having(board, async () => {
      const status = session ? undefined : await board.status();
      if (!session && !status) return;
      // Anything else is the old build still, or has come by cable.
      if (isBlank || (session ? session.image === shelf.build(tried)?.image : status?.build === tried)) {
        log(`${board.name} gets build ${build.id} back`);
        await this.putBack(board, build);
      }
      ledger.change(board.name, { tried: undefined, back: undefined });
    });
  }

  private async having(board: Board, work: (board: Board) => Promise<void>): Promise<void> {
    while (board.isTaken) await pause(this.around.signal);
    board.isTaken = true;
    await work(board).finally(() => (board.isTaken = false));
  }

  private async take(board: Board, step: Step, update: Update): Promise<void> {
    const { ledger, signal } = this.around;
    let fault = step.state === "undoing" ? step.detail : undefined;
    try {
      fault ??= await this.attempt(board, step, update);
    } catch (error) {
      signal.throwIfAborted();
      if (ledger.of(board.name).tried !== step.to) return this.move(step, "skipped", messageOf(error));
      fault = messageOf(error);
      if (error instanceof NotSeized)
        return this.move(step, "failed", `${fault}. When it is back, this gateway gives it a working program`);
    }
    if (fault !== undefined) return this.undo(board, step, fault);
    Object.assign(ledger.of(board.name), { tried: undefined, back: undefined });
    this.move(step, "updated");
  }

  /** Gives what is wrong with the new build, if anything. */
  private async attempt(board: Board, step: Step, update: Update): Promise<string | undefined> {
    const { ledger, shelf, signal } = this.around;
    const entry = ledger.of(board.name);
    const build = this.needed(step.to).build;
    const old = shelf.build(step.from ?? undefined);
    this.move(step, "waiting", "for it to connect");
    await this.put(board, build, {
      guarded: update.withoutMajority ? [] : [(old ?? build).provision],
      waitMs: update.waitMs,
      isCalledOff: () => update.phase === "stopping",
      onWait: (detail) => this.move(step, "waiting", detail),
      onErase: () => ledger.change(board.name, { tried: build.id, back: entry.tried ? entry.back : old?.id }),
      onProgress: (share) => this.move(step, "writing", "", share),
    });
    const hasPassed = update.steps.some(
      ({ state, to }) => state === "updated" && shelf.build(to)?.image === build.image,
    );
    const laterMs = Math.min(update.trialMs, LATER_TRIAL_INTERVALS * board.intervalMs());
    const onProgress = (share: number): void => this.move(step, "trial", "", share);
    onProgress(0);
    const stayMs = hasPassed ? laterMs : update.trialMs;
    const fault = await judge(board, { build, entry, stayMs, since: Date.now(), signal, onProgress });
    return fault && this.around.withLines(fault, build.image);
  }

  private async undo(board: Board, step: Step, fault: string): Promise<void> {
    const { ledger, shelf, signal } = this.around;
    const entry = ledger.of(board.name);
    const build = shelf.build(entry.back);
    if (!build) {
      entry.tried = undefined;
      return this.move(step, "failed", `${fault}. There is no earlier build to put back`);
    }
    this.move(step, "undoing", fault);
    try {
      await this.putBack(board, build, (share) => this.move(step, "undoing", fault, share));
    } catch (error) {
      signal.throwIfAborted();
      return this.move(step, "failed", `${fault}. This gateway will undo it when it can: ${messageOf(error)}`);
    }
    const after = await judge(board, { build, entry, stayMs: 0, since: Date.now(), signal, onProgress: () => {} });
    Object.assign(entry, { tried: undefined, back: undefined });
    if (after === undefined) this.move(step, "undone", fault);
    else this.move(step, "failed", `${fault}. With the old build back: ${this.around.withLines(after, build.image)}`);
  }

  private putBack(board: Board, build: Build, onProgress?: (share: number) => void): Promise<void> {
    return this.put(board, build, {
      guarded: [],
      waitMs: UNDO_WAIT_MS,
      isCalledOff: () => false,
      onWait: () => {},
      onProgress,
    });
  }

  private async put(board: Board, build: Build, putting: Putting): Promise<void> {
    const { ledger, shelf, signal } = this.around;
    const bytecode = bytecodeOf(this.needed(build.id).image);
    const { onErase = () => {}, onProgress = () => {} } = putting;
    const { runs, tried, back } = ledger.of(board.name);
    const earlier = [runs, tried, back].flatMap((id) => shelf.build(id)?.provision ?? []);
    const { provision } = build;
    for (let cuts = 0; ; cuts++) {
      const session = await seize(board, { ...putting, build, signal });
      if (!session) return;
      try {
        await install(session, { provision, bytecode, pauseMs: pauseMs(earlier, provision), onErase, onProgress });
        session.image = build.image;
        return;
      } catch (error) {
        signal.throwIfAborted();
        if (!(error instanceof ChannelLost)) throw error;
        if (cuts === CUTS_MAX) throw new NotSeized("its connection keeps being lost");
        putting.onWait("for it to connect again");
      }
    }
  }

  private needed(id: string): NonNullable<ReturnType<Shelf["whole"]>> {
    const whole = this.around.shelf.whole(id);
    if (!whole) throw new OperationError(`the gateway's copy of the build ${id} is missing or damaged`);
    return whole;
  }

  private move(step: Step, state: StepState, detail = "", share = 0): void {
    const { ledger, log, signal } = this.around;
    signal.throwIfAborted();
    const percent = Math.floor(100 * share);
    const isNew = state !== step.state || detail !== step.detail;
    if (!isNew && percent === step.percent) return;
    Object.assign(step, { state, detail, percent });
    if (isNew) ledger.save();
    if (isNew && !IN_HAND.includes(state)) log(`Update of ${step.device}: ${state}${detail && `: ${detail}`}`);
    this.around.changed();
  }
}
