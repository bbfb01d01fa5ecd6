import type { Action, FeedEvent, SourceInfo, Word } from "./feed.js";
import type { Picture } from "./model/picture.js";

/** Changes whenever a message below, or the picture, changes shape: the extension and a gateway are updated apart. */
export const WIRE_VERSION = 2;

export const EVENTS_PATH = "view/events";
export const ACTIONS_PATH = "view/actions";

/** A live server says something at least this often, so that silence means it has gone. */
export const HEARTBEAT_MS = 1000;

/** What a page is told, by a server or by the extension. */
export type Message =
  /** A live feed starts with the story so far, and goes on in `events`. */
  | { kind: "live"; version: number; source: SourceInfo; picture: Picture }
  /** A replay comes whole in `events`, and ends with `loaded`. */
  | { kind: "replay"; version: number; source: SourceInfo; atMs?: number; note?: string }
  | { kind: "events"; events: FeedEvent[] }
  | { kind: "loaded" }
  /** Made by the extension, while the simulation that it has started has no feed yet. */
  | { kind: "starting"; text: string; hasFailed: boolean }
  | Loss;

/** Made by a client itself, when its server is gone. `next` is what it does about that. */
export interface Loss {
  kind: "lost";
  reason: string;
  next: "retry" | "ask-token" | "nothing";
}

/** The answer to an action that was not refused. `isOpen` if it goes on, and the log will tell its end. */
export interface Answer {
  word?: Word;
  isOpen?: boolean;
}

/** Between the extension and the page in its panel. */
export type ToPanel = Message | { kind: "acted"; id: number; answer?: Answer; error?: string };
export type FromPanel =
  { kind: "ready" } | { kind: "moved"; atMs: number } | { kind: "act"; id: number; action: Action };
