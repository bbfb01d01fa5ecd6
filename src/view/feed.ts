// What the view consumes and what it can ask for. A live fleet and a replayed trace give the same events.
import type { ActionEvent, EventOf, HearsayEvent, Stamp } from "../trace/events.js";

export type { ActionEvent, Readings } from "../trace/events.js";

type Optional<Event, Key extends keyof Event> = Omit<Event, Key> & Partial<Pick<Event, Key>>;

/** The events of a trace that the view shows, less what condensing may leave out. */
export type FeedEvent =
  | ActionEvent
  | EventOf<"down" | "panic" | "receipt" | "verdict" | "message" | "sent" | "floor" | "output" | "violation">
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

/** Only a simulation is asked for these. `restart` reboots a running device and starts one that is off. */
type FaultAction =
  | { verb: "crash" | "restart"; device: string }
  | { verb: "cut"; device: string; peer: string }
  | { verb: "heal" }
  | { verb: "loss"; loss: number };

export type Action = FleetAction | FaultAction;

export const FAULT_VERBS: readonly string[] = ["crash", "restart", "cut", "heal", "loss"];

export interface SourceInfo {
  kind: "simulation" | "gateway" | "trace";
  /** The name of the fleet, the scenario or the trace. */
  title: string;
}

/** A running fleet that can be acted on. */
export interface LiveSource extends SourceInfo {
  kind: "simulation" | "gateway";
  /** Starts the action; its outcome comes as events. To refuse it, throw an error that says why. */
  act(action: Action): void | Promise<void>;
}
