import type { Shelf, SourceMap } from "../../flash/shelf.js";
import type { LogReport, Status } from "../../protocol/upkeep/reports.js";
import { withUserLines } from "../../toolchain/stack-trace.js";
import type { Census } from "../census/census.js";
import type { Session } from "./channel/session.js";
import * as lines from "./console-lines.js";
import type { Ledger } from "./ledger.js";

export interface LogLine {
  /** It rises by one with each line, and starts again with the gateway. */
  number: number;
  /** When the gateway got it, in ms since 1970. */
  t: number;
  level: lines.Level;
  text: string;
}

const LINES_MAX = 500;
/** More than the runtime's 4 KB of console can hold. */
const HEARD_MAX = 400;
/** A program that has stopped reports within this time. */
const RESTART_MS = 7000;
const EXPECT_MS = 30_000;
const MAPS_MAX = 16;

function keepLast<T>(list: T[], item: T, most: number): void {
  if (list.push(item) > most) list.shift();
}

/** Gives lines of the user's files for the program counters in a text, if that image is on the shelf. */
export function lineMapper(shelf: Shelf): (text: string, image: string | undefined) => string {
  const maps = new Map<string, SourceMap>();
  return (text, image) => {
    if (image === undefined || !/\[stack |\(pc:/.test(text)) return text;
    const map = maps.get(image) ?? shelf.image(image)?.debug;
    if (!map) return text;
    if (maps.size >= MAPS_MAX) maps.clear();
    maps.set(image, map);
    return withUserLines(text, map);
  };
}

/**
 * One board's console. A working program's lines come over its link when they are asked for. The runtime's channel
 * brings the rest, such as a crash, and many of the same lines again.
 */
export class BoardConsole {
  /** As the board wrote them, each with its program's hash or its build's id. */
  readonly log: (LogLine & { image?: string; build?: string })[] = [];
  /** When the runtime last said, as it happened, that the program starts. */
  startedAtMs = -Infinity;
  private count = 0;
  /** The lines of this run that are in the log. */
  private readonly shown: string[] = [];
  /** When the runtime last said, as it happened, that the program has stopped. */
  private stoppedAtMs = -Infinity;
  /** Lines that came one way, and may yet come the other. */
  private readonly unmatched = { link: [] as string[], channel: [] as string[] };
  private fault: string[] = [];
  private image: string | undefined;
  private isRestartAsked = false;
  private isExplained = false;
  private expected?: { reason: string; untilMs: number };
  private read = { restarts: -1, bytes: 0 };
  private pulling?: Promise<void>;

  constructor(
    private readonly name: string,
    private readonly census: Census,
    private readonly ledger: Ledger,
    private readonly onPanic: () => void,
  ) {}

  /** The next restart is of the gateway's making. */
  expect(reason: string): void {
    this.expected = { reason, untilMs: performance.now() + EXPECT_MS };
  }

  listenTo(session: Session): void {
    session.on("report", (report) => this.hearReport(report));
    session.on("line", (line) => {
      this.image = lines.imageIn(line) ?? this.image ?? session.image;
      if (line.startsWith(lines.PROGRAM_STARTS)) {
        this.startedAtMs = performance.now();
        this.unmatched.channel = [];
      }
      if (line === lines.PROGRAM_STOPS) this.stoppedAtMs = performance.now();
      if (!lines.isForUser(line)) return;
      this.addOnce("channel", line, { image: this.image });
      this.follow(line);
    });
  }

  hearStatus({ restarts, build }: Status): void {
    const { restarts: before } = this.ledger.of(this.name);
    if (restarts !== before && !this.isExplained) this.noteRestart(this.takeExpected() ?? "power-on or reset");
    if (restarts !== before) this.isExplained = false;
    this.ledger.change(this.name, { runs: build, restarts });
  }

  /** Fetches what the program has printed since the last time. It resolves with or without an answer. */
  pull(): Promise<void> {
    return (this.pulling ??= this.ask().finally(() => (this.pulling = undefined)));
  }

  private async ask(): Promise<void> {
    const { census, name } = this;
    const client = census.clientFor(name);
    const status = census.sightingOf(name)?.status;
    if (!client?.hasRoom() || !status) return;
    if (status.restarts !== this.read.restarts) {
      this.read = { restarts: status.restarts, bytes: 0 };
      this.unmatched.link = [];
    }
    const answer = await new Promise<LogReport | "stale" | undefined>((resolve) =>
      census.host.call(() => client.log(name, this.read.restarts, this.read.bytes, resolve)),
    );
    if (answer === "stale") await census.askStatus(name);
    if (typeof answer !== "object") return;
    const lostBytes = answer.printedBytes - this.read.bytes - answer.tail.length;
    const texts = answer.tail
      .toString("utf8")
      .split("\n")
      .slice(lostBytes > 0 ? 1 : 0, -1);
    if (lostBytes > 0 && this.read.bytes > 0) this.add(`* (${lostBytes} bytes were printed too fast to be read)`, {});
    this.read.bytes = answer.printedBytes;
    // A text of several lines has its level only on the first.
    for (const text of texts)
      this.addOnce("link", /^[>*!?#] /.test(text) ? text : `> ${text}`, { build: status.build });
  }

  /** A program that starts again reports the end of its last run, during which it had the socket. */
  private hearReport(report: string[]): void {
    const isStart = (line: string): boolean => line.startsWith(lines.PROGRAM_STARTS);
    const end = report.findLastIndex(isStart);
    if (end < 0 || report.findLast(lines.isFault) !== lines.REPORT) return;
    const shown = this.shown.splice(0);
    if (performance.now() < this.stoppedAtMs + RESTART_MS) return;
    const before = report.slice(0, end);
    const run = before.slice(before.findLastIndex(isStart) + 1, before.lastIndexOf(lines.PROGRAM_STOPS) + 1);
    this.image = run.map(lines.imageIn).findLast(Boolean) ?? before.map(lines.imageIn).findLast(Boolean);
    for (const line of run.filter(lines.isForUser)) {
      if (shown.includes(line) && !lines.isFault(line) && line !== lines.PROGRAM_STOPS)
        shown.splice(shown.indexOf(line), 1);
      else this.add(line, { image: this.image });
      this.follow(line);
    }
    this.shown.length = 0;
  }

  private follow(line: string): void {
    if (line === lines.PROGRAM_STOPS) this.stopped();
    this.isRestartAsked = line === lines.RESTART_ASKED;
    if (lines.isFault(line)) keepLast(this.fault, line, HEARD_MAX);
    else this.fault = [];
  }

  private stopped(): void {
    this.isExplained = true;
    this.unmatched.link = [];
    if (this.fault.length === 0)
      return this.noteRestart(this.takeExpected() ?? (this.isRestartAsked ? "its program asked for it" : "an update"));
    const panic = { t: Date.now(), text: lines.panicText(this.fault), image: this.image };
    this.ledger.change(this.name, { panic, restart: { t: panic.t, reason: "a panic" } });
    this.onPanic();
  }

  private takeExpected(): string | undefined {
    const { expected } = this;
    this.expected = undefined;
    return expected && performance.now() < expected.untilMs ? expected.reason : undefined;
  }

  private noteRestart(reason: string): void {
    this.ledger.change(this.name, { restart: { t: Date.now(), reason } });
  }

  private addOnce(way: "link" | "channel", line: string, origin: { image?: string; build?: string }): void {
    const other = this.unmatched[way === "link" ? "channel" : "link"];
    if (other.includes(line)) return void other.splice(0, other.indexOf(line) + 1);
    keepLast(this.unmatched[way], line, HEARD_MAX);
    this.add(line, origin);
  }

  private add(line: string, origin: { image?: string; build?: string }): void {
    keepLast(this.shown, line, HEARD_MAX);
    keepLast(this.log, { number: ++this.count, t: Date.now(), ...lines.levelAndText(line), ...origin }, LINES_MAX);
  }
}
