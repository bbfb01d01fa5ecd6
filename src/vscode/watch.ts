import * as vscode from "vscode";
import { FeedClient } from "../view/client.js";
import type { Action } from "../view/feed.js";
import { Session } from "../view/model/session.js";
import { type Standing, standingOf } from "../view/model/standing.js";
import { replayMessages, type TraceFile } from "../view/trace-file.js";
import { type Answer, type Message, WIRE_VERSION } from "../view/wire.js";

/** How often the tree and the status bar look again. Time alone changes them, as when a possessor falls silent. */
const TICK_MS = 400;

export interface Report extends Standing {
  name: string;
  roundCount: number;
}

/** The one simulation, gateway or trace that the tree, the panel and the status bar show. */
export class Watch implements vscode.Disposable {
  private readonly messages = new vscode.EventEmitter<Message>();
  private readonly ticks = new vscode.EventEmitter<Report[]>();
  private readonly switches = new vscode.EventEmitter<boolean>();
  readonly onMessage = this.messages.event;
  readonly onTick = this.ticks.event;
  /** True when it starts to watch something, and false when it stops. */
  readonly onSwitch = this.switches.event;
  session: Session | undefined;
  /** The project, against which the lines in errors are found. */
  folder: string | undefined;
  private address: { url: string; token?: string } | undefined;
  private client: FeedClient | undefined;
  private trace: TraceFile | undefined;
  private timer: NodeJS.Timeout | undefined;
  private onStop: (() => void) | undefined;

  /** Stops what it was watching. `onStop` runs when this new thing is stopped in turn. */
  begin(folder: string | undefined, onStop?: () => void): void {
    this.dispose();
    this.folder = folder;
    this.onStop = onStop;
    this.session = new Session();
    this.timer = setInterval(() => this.tick(), TICK_MS);
    this.announce(true);
  }

  follow(url: string, token?: string): void {
    this.client?.close();
    this.address = { url, token };
    this.client = new FeedClient(url, token, (message) => this.receive(message));
  }

  /** Says what a simulation does until it has a feed, or why it will have none. */
  showStart(text: string, hasFailed = false): void {
    this.receive({ kind: "starting", text, hasFailed });
  }

  /** Points a command at the gateway that is watched, if one is. */
  gatewayEnv(): Record<string, string> {
    if (this.session?.source?.kind !== "gateway" || !this.address) return {};
    const { url, token } = this.address;
    return { SYSTOLE_GATEWAY: url, ...(token !== undefined && { SYSTOLE_TOKEN: token }) };
  }

  replay(trace: TraceFile): void {
    this.trace = trace;
    for (const message of replayMessages(trace)) this.receive(message);
  }

  /** What was followed will not come back. Its last picture stays, marked as stale. */
  end(reason: string): void {
    const { client } = this;
    // Its last events, which tell how it finished, may not have been read yet.
    setTimeout(() => {
      client?.close();
      if (client === this.client) this.receive({ kind: "lost", reason, next: "nothing" });
    }, TICK_MS);
  }

  async act(action: Action): Promise<Answer> {
    if (!this.client) throw new Error("No live fleet is being watched.");
    return this.client.act(action);
  }

  /** Brings a page that has just loaded up to date. A replay opens at `atMs`, if that is given. */
  *story(atMs?: number): Generator<Message> {
    const { session, trace } = this;
    if (trace) yield* replayMessages(trace, atMs);
    else if (session?.source)
      yield { kind: "live", version: WIRE_VERSION, source: session.source, picture: session.picture };
    if (session?.start) yield session.start;
    if (session?.loss) yield session.loss;
  }

  stop(): void {
    this.dispose();
    this.announce(false);
  }

  dispose(): void {
    clearInterval(this.timer);
    this.client?.close();
    this.onStop?.();
    this.session = this.client = this.trace = this.onStop = this.address = undefined;
  }

  private receive(message: Message): void {
    this.session?.receive(message, performance.now());
    if ("source" in message)
      void vscode.commands.executeCommand("setContext", "systole.isGateway", message.source.kind === "gateway");
    this.messages.fire(message);
  }

  private announce(isWatching: boolean): void {
    void vscode.commands.executeCommand("setContext", "systole.isWatching", isWatching);
    this.switches.fire(isWatching);
    this.tick();
  }

  private tick(): void {
    const { session } = this;
    const reports = session?.picture.subscriptions.map((subscription) => ({
      name: subscription.name || (session.source?.title ?? ""),
      roundCount: subscription.roundCount,
      ...standingOf(session.picture, subscription, session.nowMs(performance.now())),
    }));
    this.ticks.fire(reports ?? []);
  }
}
