// The one declaration of a trace's lines. It imports nothing, because DeviceScript compiles it too, for the simulator.

/** Each `boot` event carries it. It rises only when a field changes its meaning. */
export const TRACE_VERSION = 1;

/** A program may leave it out for its first subscription. A trace has it if the scenario has several. */
interface InSubscription {
  subscription?: string;
}

/** By device, then by sensor. A stale or faulty reading is null. */
export type Readings = Record<string, Record<string, number | null>>;

/** The member that is the cause of a slowed round. `load` is from 0 to 1, and `rttMs` to its parent. */
export interface Strain {
  device: string;
  cause: "load" | "link";
  load: number;
  rttMs: number;
}

/** What a device's program reports about itself. */
export type ProgramEvent = InSubscription &
  (
    | {
        event: "pulse";
        round: string;
        possessor: string;
        members: string[];
        wait: number;
        state: string;
        /** The neighbour that relayed it. */
        via?: string;
      }
    | { event: "receipt"; round: string }
    | { event: "view"; round: string; heard: string[]; readings: Readings; slowed?: Strain }
    | {
        event: "verdict";
        assertion: "add" | "remove" | "cede";
        subject: string;
        outcome: "accepted" | "refused" | "expired";
        reason?: string;
      }
    | { event: "message"; from: string; type: string; body: string }
    | { event: "sent"; body: string; outcome: "acknowledged" | "timeout"; by: string[]; type?: string }
    | { event: "floor"; name: string; held: true; fence: number; until: number; place?: number }
    | { event: "floor"; name: string; held: false }
    | { event: "floor-message"; direction: string; name: string; from: string; to: string }
    /** All the types that it now listens to. */
    | { event: "interests"; types: string[] }
    | { event: "drop"; reason: string }
    | { event: "log"; text: string; level?: "warning" | "error" }
    | { event: "panic"; reason: string }
  );

/** What the simulator sees from outside a device. */
export type BoardEvent =
  | { event: "boot"; version: number }
  | { event: "down" }
  | { event: "datagram"; to: string; bytes: number }
  | { event: "output"; name: string; on: boolean }
  /** A pin that the program drives itself. */
  | { event: "pin"; pin: number; on: boolean }
  | { event: "flash"; bytes: number }
  | { event: "heap"; bytes: number }
  /** How much of the last 10 s it spent computing, from 0 to 1. */
  | { event: "load"; share: number }
  | { event: "links"; peers: string[] }
  | { event: "units"; units: Record<string, string> };

/** What a gateway has learnt of another device. A holder that it reports holds until further word. */
export type HearsayEvent =
  | { event: "setting"; name: string; value: number | boolean | string }
  | { event: "floor"; name: string; held: true; fence?: undefined; until?: undefined };

/** A scenario event that was carried out. Its other keys follow, with `possessor` and `holder` resolved. */
export interface ActionEvent {
  t: number;
  device: string | null;
  event: "action";
  verb: string;
  erase?: boolean;
  /** add, remove: who asserted it. */
  by?: string;
  /** cut: its two ends, either of which may be `all`. */
  ends?: string[];
  oneway?: boolean;
  /** partition: its sides. One side alone is split from all the rest. */
  sides?: string[][];
  /** network: the new loss, from 0 to 1. */
  loss?: number;
  /** interest, send */
  type?: string;
  drop?: boolean;
  body?: string;
  subscription?: string;
  /** Set if a person asked for it, in a live view. */
  origin?: "page";
  /** Why it had no effect. */
  skipped?: string;
  [key: string]: unknown;
}

/** A guarantee or a stated outcome was broken. */
export interface ViolationEvent {
  t: number;
  device: null;
  event: "violation";
  /** When it broke, if that was before it was found out. */
  at?: number;
  text: string;
}

export interface Stamp extends InSubscription {
  /** Milliseconds: simulated time, or Unix time on a host. */
  t: number;
  device: string;
}

export type DeviceEvent = Stamp & (ProgramEvent | BoardEvent);

/** A line of a simulation's trace. */
export type TraceEvent = DeviceEvent | ActionEvent | ViolationEvent;

export type EventOf<Kind extends TraceEvent["event"]> = Extract<TraceEvent, { event: Kind }>;

/** An event of a host, before its time and device are added. */
export type HostEvent = ProgramEvent | BoardEvent | HearsayEvent | { event: "heartbeat" };

export type Unstamped<Kind extends HostEvent["event"]> = Extract<HostEvent, { event: Kind }>;

/** A line of a host's trace, or of a gateway's event stream. */
export type TraceLine = Stamp & HostEvent;
