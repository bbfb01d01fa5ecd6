// What the view consumes and what it can ask for. A live fleet and a replayed trace give the same events.
import type { ActionEvent, EventOf, HearsayEvent, Stamp } from "../trace/events.js";

export type { ActionEvent, Readings, Strain } from "../trace/events.js";

type Optional<Event, Key extends keyof Event> = Omit<Event, Key> & Partial<Pick<Event, Key>>;

export type Tone = "plain" | "good" | "warning" | "bad";

/** A sentence for the log. */
export interface Word {
  tone: Tone;
  text: string;
}

export interface Setting {
  name: string;
  type: "number" | "boolean" | "choice";
  /** Null while it is not known. */
  value: number | boolean | string | null;
  unit?: string;
  min?: number;
  max?: number;
  step?: number;
  choices?: string[];
}

/** What a live source knows of a device beyond its rounds. Times are on the feed's clock. */
export interface Facts {
  /** It is listed as a board, so it has a program and a console. */
  isBoard: boolean;
  model?: string;
  /** Those that it is in, or is meant for. */
  subscriptions: string[];
  sensors: string[];
  outputs: string[];
  settings: Setting[];
  buttons: string[];
  /** Only a simulation has pins that can be set. */
  hasPins?: boolean;
  /** A simulation's: why it would stay out of the fleet, though it runs. */
  obstacle?: string;
  isInvited?: boolean;
  /** From here on they are a gateway's, as `systole status` has them. */
  isPresent?: boolean;
  problem?: string;
  build?: string;
  restarts?: number;
  signalDbm?: number;
  rttMs?: number;
  loss?: number;
  lastError?: string;
  lastPanic?: { t: number; text: string };
  lastRestart?: { t: number; reason: string };
}

export interface UpdateProgress {
  isUnderWay: boolean;
  notes: string[];
  steps: { device: string; state: string; detail: string; percent: number }[];
}

/** What a live source adds to a trace's events. Its own code makes them, so they are not checked as a trace's are. */
export type LiveEvent = { t: number } &
  /** Null forgets the device. */
  (
    | { event: "facts"; device: string; facts: Facts | null }
    /** A board's line that was fetched later than it was printed. A stack's lines are told as a panic already. */
    | { event: "console"; device: string; atMs: number; text: string; level?: "warning" | "error"; isStack: boolean }
    | { event: "warnings"; warnings: string[] }
    | { event: "update"; update: UpdateProgress }
    | ({ event: "word" | "ended" } & Word)
  );

/** The events of a trace that the view shows, less what condensing may leave out. */
export type FeedEvent =
  | LiveEvent
  | ActionEvent
  | EventOf<"down" | "panic" | "receipt" | "verdict" | "message" | "sent" | "floor" | "output" | "violation">
  | EventOf<"log" | "load" | "drop">
  /** Each of these replaces the last of its kind, so a source sends it when it changes. */
  | EventOf<"links" | "units" | "interests">
  | Optional<EventOf<"boot">, "version">
  /** These four may be left out of all but a round's first pulse. */
  | Optional<EventOf<"pulse">, "possessor" | "members" | "wait" | "state">
  | Optional<EventOf<"view">, "heard" | "readings">
  | (Stamp & Extract<HearsayEvent, { event: "floor" }>)
  /** The loss that a live simulation's links start with, from 0 to 1. */
  | { t: number; device: null; event: "network"; loss: number };

/** `by` is the member that acts. A gateway always acts as itself. */
type FleetAction = { subscription?: string; by?: string } & (
  | { verb: "add" | "remove" | "cede"; device: string }
  | { verb: "send"; type: string; body: string; reliability: "unreliable" | "at-least-one" | "all" | number }
);

/** `restart` also starts a simulated device that is off. `look` asks for its status and its console's new lines. */
type BoardAction = { device: string } & (
  { verb: "restart" | "look" } | { verb: "set"; name: string; value: string } | { verb: "press"; name: string }
);

/** Only a simulation is asked for these. `split` parts some devices from the rest. */
type WorldAction =
  | { verb: "crash"; device: string }
  | { verb: "sensor" | "pin"; device: string; name: string; value: string }
  | { verb: "cut"; device: string; peer: string }
  | { verb: "split"; devices: string[] }
  | { verb: "heal" }
  | { verb: "loss"; loss: number };

export type Action = FleetAction | BoardAction | WorldAction;

export const WORLD_VERBS: readonly string[] = ["crash", "sensor", "pin", "cut", "split", "heal", "loss"];

export interface SourceInfo {
  kind: "simulation" | "gateway" | "trace";
  /** The name of the fleet, the scenario or the trace. */
  title: string;
}

/** A running fleet that can be acted on. */
export interface LiveSource extends SourceInfo {
  kind: "simulation" | "gateway";
  /** The feed's clock. */
  nowMs?(): number;
  /** A page is about to be told how things stand. */
  refresh?(): void;
  /** Gives what the log should say, beyond the events that follow. To refuse, throw an error that says why. */
  act(action: Action): Promise<Word | undefined> | Promise<void>;
}
