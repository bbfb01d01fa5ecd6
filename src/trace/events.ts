/** The lines of a trace. It imports nothing, because DeviceScript compiles it too, through driver.ts. */

/** A program may leave it out for its first subscription. A trace has it if the scenario has several. */
interface InSubscription {
  subscription?: string;
}

export type Readings = Record<string, Record<string, number | null>>;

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
    | { event: "view"; round: string; heard: string[]; readings: Readings }
    | {
        event: "verdict";
        assertion: "add" | "remove" | "cede";
        subject: string;
        outcome: "accepted" | "refused" | "expired";
        reason?: string;
      }
    | { event: "message"; from: string; type: string; body: string }
    | { event: "sent"; body: string; outcome: "acknowledged" | "timeout"; by: string[] }
    | { event: "floor"; name: string; held: true; fence: number; until: number }
    | { event: "floor"; name: string; held: false }
    | { event: "floor-message"; direction: string; name: string; from: string; to: string }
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
  | { event: "flash"; bytes: number }
  | { event: "heap"; bytes: number }
  | { event: "links"; peers: string[] }
  | { event: "units"; units: Record<string, string> }
  | { event: "interests"; types: string[] };

/** A scenario event that was carried out. Its other keys follow, with `possessor` and `holder` resolved. */
export interface ActionEvent {
  t: number;
  device: string | null;
  event: "action";
  verb: string;
  erase?: boolean;
  by?: string;
  body?: string;
  subscription?: string;
  /** Why it had no effect. */
  skipped?: string;
  [key: string]: unknown;
}

/** A guarantee or a stated outcome was broken. */
export interface ViolationEvent {
  t: number;
  device: null;
  event: "violation";
  text: string;
}

export type DeviceEvent = { t: number; device: string } & (ProgramEvent | BoardEvent);

/** `t` is in milliseconds of true time. */
export type TraceEvent = DeviceEvent | ActionEvent | ViolationEvent;

export type EventOf<Kind extends TraceEvent["event"]> = Extract<TraceEvent, { event: Kind }>;
