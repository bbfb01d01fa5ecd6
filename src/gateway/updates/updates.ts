import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import { join } from "node:path";
import { InputError, messageOf, OperationError } from "../../base/errors.js";
import { quote, shellWord } from "../../base/words.js";
import { partsOfBuild } from "../../flash/build-id.js";
import { projectBuilds, Shelf } from "../../flash/shelf.js";
import { Result } from "../../protocol/upkeep/wire.js";
import type { Census } from "../census/census.js";
import { lookUp } from "../desk/look-up.js";
import { awaitAnswers } from "../desk/patience.js";
import type { Log } from "../log.js";
import { type Board, pause } from "./board.js";
import { Boards } from "./boards.js";
import { lineMapper, type LogLine } from "./consoles.js";
import { Ledger } from "./ledger.js";
import { type BoardFacts, planUpdate, type Standing } from "./plan.js";
import { isUnderWay, type Update } from "./progress.js";
import { buildRequest, checkBuild, type UpdateRequest, updateRequest } from "./requests.js";
import { Rollout } from "./rollout.js";
import { openSigned } from "./signed.js";

/** What the gateway knows of one board's program. Times are in ms since 1970. */
export interface BoardReport {
  name: string;
  standing: Standing;
  /** The id of the build that it last ran, and whether the gateway has that build, to put back and to read stacks by. */
  build: string | null;
  isKept: boolean;
  /** The SHA-256 of its program, while its runtime is connected. */
  image: string | null;
  /** The build that the last update had for it. */
  wanted: string | null;
  lastPanic: { t: number; text: string } | null;
  lastRestart: { t: number; reason: string } | null;
}

const REPAIR_MS = 250;
const REPAIR_RETRY_MS = 30_000;
const RESTART_MS = 30_000;
const RESTART_INTERVALS = 10;
const ASK_MS = 250;

/** Boards' programs: which each runs, their consoles, restarting them and replacing them. */
export class Updates extends EventEmitter<{ progress: [Update] }> {
  readonly boards: Boards;
  private readonly ledger: Ledger;
  private readonly shelf: Shelf;
  private readonly rollout: Rollout;
  private readonly withLines: ReturnType<typeof lineMapper>;
  private readonly closing = new AbortController();
  private readonly repairs: NodeJS.Timeout;
  private readonly repairAtMs = new Map<string, number>();
  private challenge = randomBytes(16).toString("hex");

  /** `folder` is its own, and need not exist. */
  constructor(
    private readonly census: Census,
    folder: string,
    private readonly log: Log,
  ) {
    super();
    const ledger = (this.ledger = new Ledger(join(folder, "ledger.json")));
    const shelf = (this.shelf = new Shelf(join(folder, "builds"), [projectBuilds(census.fleet.folder)]));
    this.withLines = lineMapper(shelf);
    this.boards = new Boards(census, ledger, {
      keysFile: join(folder, "keys.json"),
      log,
      onPanic: (name) => log(`${name} has crashed: ${this.report(name).lastPanic?.text}`),
      guard: (work) => void this.guard(work),
    });
    this.rollout = new Rollout({
      ledger,
      shelf,
      board: (name) => this.boards.of(name),
      withLines: this.withLines,
      signal: this.closing.signal,
      log,
      changed: () => this.emit("progress", ledger.value.update as Update),
    });
    this.repairs = setInterval(() => this.repair(), REPAIR_MS);
    if (isUnderWay(ledger.value.update)) this.run(ledger.value.update);
  }

  reports(): BoardReport[] {
    return this.boards.names().map((name) => this.report(name));
  }

  report(device: string): BoardReport {
    const board = this.boardNamed(device);
    const { runs, panic, restart } = this.ledger.of(board.name);
    return {
      name: board.name,
      standing: board.standing(),
      build: runs ?? null,
      isKept: this.shelf.build(runs) !== undefined,
      image: board.session?.image ?? null,
      wanted: this.ledger.value.update?.steps.find((step) => step.device === board.name)?.to ?? null,
      lastPanic: panic ? { t: panic.t, text: this.withLines(panic.text, panic.image) } : null,
      lastRestart: restart ?? null,
    };
  }

  /** Asks the board for what is new, and gives the lines after that number. */
  async readLog(device: string, after: number): Promise<{ lines: LogLine[]; last: number; standing: Standing }> {
    const board = this.boardNamed(device);
    const { log } = board.console;
    if (board.isPresent()) await awaitAnswers([board.console.pull()]);
    const last = log.at(-1)?.number ?? 0;
    // A later number is from before the gateway started.
    const fresh = log.filter(({ number }) => number > after || after > last);
    const lines = fresh.map(({ image, build, ...line }) => {
      const hash = image ?? (line.level === "error" ? this.shelf.build(build)?.image : undefined);
      return { ...line, text: this.withLines(line.text, hash) };
    });
    return { lines, last, standing: board.standing() };
  }

  /** Resolves once the board is back in the roster. */
  async restart(device: string): Promise<{ device: string; restarts: number }> {
    const board = this.boardNamed(device);
    const { name } = board;
    if (board.isTaken) throw new OperationError(`${name} is being updated. Let that end first`);
    const before = board.isPresent() ? await board.status() : undefined;
    if (!before) throw new OperationError(`${name} does not answer. To see why, run: systole status`);
    const endMs = performance.now() + RESTART_MS + RESTART_INTERVALS * board.intervalMs();
    for (; performance.now() < endMs; await pause(this.closing.signal, ASK_MS)) {
      if ((await board.askRestart(before, false, "systole restart")) === Result.Unsupported)
        throw new OperationError(`${name} is too old to be restarted from here. Run: systole flash ${shellWord(name)}`);
      const { restarts = before.restarts } = (await board.status()) ?? {};
      if (restarts !== before.restarts) return { device: name, restarts };
    }
    throw new OperationError(`${name} has not come back. To see why, run: systole logs ${shellWord(name)}`);
  }

  /** What a client needs before it hands over builds and asks for an update. */
  offer(): { challenge: string; builds: string[] } {
    const builds = this.shelf.builds().filter(({ image }) => this.shelf.image(image));
    return { challenge: this.challenge, builds: builds.map(({ id }) => id) };
  }

  keepBuild(signed: unknown): void {
    const request = openSigned(buildRequest, signed, this.census.host.keys);
    checkBuild(request, this.census.fleet.name);
    this.shelf.keep(request.build, request.image);
  }

  /** The one that is under way, or else the last. */
  current(): Update | null {
    return this.ledger.value.update;
  }

  /** Plans an update and, unless it is refused or a dry run, starts it. It goes on by itself. */
  async start(signed: unknown): Promise<Update> {
    const { census, ledger } = this;
    const { challenge, boards, isDryRun, ...options } = openSigned(updateRequest, signed, census.host.keys);
    if (challenge !== this.challenge) throw new OperationError("That request was made before. Run the command again");
    this.challenge = randomBytes(16).toString("hex");
    await awaitAnswers(this.boards.names().map((name) => census.askStatus(name)));
    const gateway = { name: census.host.name, subscriptions: census.fleet.subscriptions };
    const plan = planUpdate(boards.map(this.factsOf, this), gateway, options);
    const running = ledger.value.update;
    if (isDryRun) return plan;
    if (isUnderWay(running)) {
      const isPart = plan.steps.every(({ to }) => running.steps.some((step) => step.to === to));
      if (isPart) return running;
      throw new OperationError("Another update is under way. Let it end, or run: systole update --stop");
    }
    if (plan.phase === "refused") return plan;
    ledger.value.update = Object.assign(plan, { phase: "running" });
    ledger.save();
    const ids = ledger.value.boards.flatMap(({ runs, tried, back }) => [runs, tried, back]);
    this.shelf.keepOnly([...ids, ...boards.flatMap(({ build, flashed }) => [build, flashed])]);
    this.run(plan);
    return plan;
  }

  /** The board in hand is finished or undone first. */
  stop(): Update | null {
    const { update } = this.ledger.value;
    if (isUnderWay(update)) update.phase = "stopping";
    this.ledger.save();
    return update;
  }

  /** Whatever is under way goes on when the gateway next starts. */
  close(): void {
    this.closing.abort();
    clearInterval(this.repairs);
    this.boards.close();
  }

  private boardNamed(device: string): Board {
    return this.boards.of(lookUp(device, this.boards.names(), "a board in the gateway's fleet file"));
  }

  private factsOf({ device, build, flashed, isAsked }: UpdateRequest["boards"][number]): BoardFacts {
    const { shelf } = this;
    const board = this.boardNamed(device);
    const entry = this.ledger.of(board.name);
    const wanted = shelf.whole(build)?.build;
    if (!wanted) throw new InputError(`The gateway has not been handed the build ${build}`);
    if (wanted.provision.name !== board.name || wanted.fleet !== this.census.fleet.name)
      throw new InputError(
        `The build ${build} is for ${quote(wanted.provision.name)}, and not for ${quote(board.name)}`,
      );
    // A board that was flashed since it was last a member can tell only its program's hash.
    const image = board.isPresent() ? undefined : board.session?.image;
    const known = [entry.runs, flashed].filter((id) => id !== undefined);
    const runs = known.find((id) => image?.startsWith(partsOfBuild(id).program)) ?? known[0];
    const pending = [entry.tried, entry.back].flatMap((id) => shelf.build(id) ?? []);
    return { wanted, isAsked, standing: board.standing(), runs, kept: shelf.whole(runs)?.build, pending };
  }

  private run(update: Update): void {
    void this.guard(() => this.rollout.run(update)).then((fault) => {
      if (fault) Object.assign(update, { phase: "ended", notes: [`The gateway could not go on: ${fault}`] });
    });
  }

  private repair(): void {
    const { update } = this.ledger.value;
    for (const name of this.boards.names()) {
      const step = isUnderWay(update) ? update.steps.find(({ device }) => device === name) : undefined;
      if (step?.state === "queued" || performance.now() < (this.repairAtMs.get(name) ?? 0)) continue;
      void this.guard(() => this.rollout.repair(this.boards.of(name))).then((fault) => {
        if (fault) this.repairAtMs.set(name, performance.now() + REPAIR_RETRY_MS);
      });
    }
  }

  /** Gives what went wrong, if anything did. */
  private async guard(work: () => unknown): Promise<string | undefined> {
    try {
      await work();
    } catch (error) {
      if (this.closing.signal.aborted) return undefined;
      this.log(`Updates: ${messageOf(error)}`);
      return messageOf(error);
    }
    return undefined;
  }
}
