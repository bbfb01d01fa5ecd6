// The public shapes of "systole/host". They follow the device API, with promises where a board has callbacks.
import type { MemberOf, MessageOf, Outcome, SendOptions } from "../../api/types.js";

export type { Floor, Handler, Interest, Policy, Round, SendOptions } from "../../api/types.js";

/** A number, a boolean for 0 or 1, or NaN for a fault. A source that throws or hangs is a fault too. */
export type SensorSource = () => number | boolean | Promise<number | boolean>;

export interface SubscriptionOptions {
  /** For a fleet with a fleet file, the first subscription has the fleet's name. */
  name: string;
  /** The wait between pulses while this member is the possessor; 1,000 unless set. */
  intervalMs?: number;
  /** It founds nothing, and stays out until a member adds it. */
  invited?: boolean;
  /** Voters, lease and holders must be the same on every device. The lease is 7 intervals unless set. */
  floors?: { name: string; voters: string[]; leaseMs?: number; holders?: number }[];
}

export interface MemberOptions {
  name: string;
  /** 64 hex digits or 32 bytes; `SYSTOLE_KEY` unless set. */
  key?: string | Uint8Array;
  /** `HOST:PORT`; any free port on every address unless set. */
  listen?: string;
  /** `HOST:PORT` of some neighbours. */
  peers?: string[];
  /** The first is the one that `startMember` returns; one named `default` unless set. */
  subscriptions?: SubscriptionOptions[];
  /** Each is read once an interval, or every `everyMs`, and is stale after twice that. */
  sensors?: Record<string, SensorSource | { read: SensorSource; everyMs: number }>;
  /** What `systole set` can change. */
  settings?: Record<string, { default: number | boolean; min?: number; max?: number }>;
  /** Where it keeps removals, votes, settings and changed keys. A voter needs one. */
  stateFile?: string;
  /** Gets what a handler or a sensor throws, and warnings. Unless set, they go to standard error. */
  onError?: (error: unknown) => void;
}

export type Message = MessageOf<Uint8Array>;

/** This process in one subscription. Each `on` method keeps one handler, the last that it was given. */
export interface Member extends MemberOf<Uint8Array> {
  /** The `HOST:PORT` that it listens on. */
  readonly address: string;
  /**
   * It throws a RangeError at once at a bad type, an oversized body or a full queue. The promise never rejects; for an
   * unreliable message it says at once that nobody acknowledged.
   */
  send(type: string, body: string | Uint8Array, options?: SendOptions): Promise<Outcome>;
  /** This process in another of its subscriptions. */
  subscription(name: string): Member;
  /** Gives up its floors, leaves every subscription and closes its socket. */
  close(): Promise<void>;
}
