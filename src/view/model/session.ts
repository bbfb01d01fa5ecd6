import type { FeedEvent, SourceInfo } from "../feed.js";
import type { Loss, Message } from "../wire.js";
import { applyEvent } from "./apply.js";
import { emptyPicture, type Picture } from "./picture.js";
import { Replay } from "./replay.js";

/** What a client makes of the messages that it gets. `clockMs` is any steady clock of its own. */
export class Session {
  source: SourceInfo | undefined;
  replay: Replay | undefined;
  /** Set while the server is gone. The picture is then stale. */
  loss: Loss | undefined;
  note: string | undefined;
  /** What a simulation does until it has a feed, or why it never had one. */
  start: Extract<Message, { kind: "starting" }> | undefined;
  /** Where the user asked a replay to open. */
  openAtMs: number | undefined;
  private livePicture = emptyPicture();
  private heardAtClockMs = 0;
  private loading: FeedEvent[] | undefined;

  get picture(): Picture {
    return this.replay?.picture ?? this.livePicture;
  }

  /** A live fleet's time runs on between its events, so that leases and possessors run out. */
  nowMs(clockMs: number): number {
    return this.picture.nowMs + (this.isLive ? clockMs - this.heardAtClockMs : 0);
  }

  /** It can be acted on. */
  get isLive(): boolean {
    return this.source !== undefined && this.source.kind !== "trace" && !this.loss && !this.picture.ending;
  }

  receive(message: Message, clockMs: number): void {
    if (message.kind === "live" || message.kind === "replay") {
      const replay = message.kind === "replay" ? message : undefined;
      this.source = message.source;
      this.replay = this.loss = this.start = undefined;
      this.livePicture = message.kind === "live" ? message.picture : emptyPicture();
      this.loading = replay && [];
      this.note = replay?.note;
      this.openAtMs = replay?.atMs;
      this.heardAtClockMs = clockMs;
    } else if (message.kind === "events") {
      for (const event of message.events) {
        if (this.loading) this.loading.push(event);
        else applyEvent(this.livePicture, event);
        this.heardAtClockMs = clockMs;
      }
    } else if (message.kind === "loaded") {
      this.replay = new Replay(this.loading ?? []);
      this.loading = undefined;
    } else if (message.kind === "starting") {
      this.start = message;
    } else if (!this.picture.ending) {
      this.loss = message;
    }
  }
}
