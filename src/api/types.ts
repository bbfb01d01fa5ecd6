// The public types that "systole" and "systole/host" share. Both compilers read this file, so it names no global.
import type { Outcome, Reliability } from "../protocol/groups/message.js";
import type { Verdict } from "../protocol/observer.js";

export type { Outcome, Reliability, Verdict };

/** Anything. DeviceScript takes an async function only where a promise is spelt out, so `unknown` will not do. */
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type
type Ignored = Promise<unknown> | NonNullable<unknown> | null | undefined | void;

/** It runs after the protocol's turn, so it may throw or wait, and the pulse goes on. */
export type Handler<T> = (value: T) => Ignored;

/** Whether the possessor accepts an assertion. A "join" is a device that asks to come in by itself. */
export type Policy = (assertion: "add" | "remove" | "join", subject: string, asserter: string) => boolean;

/**
 * One pulse and its replies.
 * On a board it is read in place: once the next pulse has come, readings are NaN and lists empty. On a host it is a
 * copy, so it may be kept.
 */
export interface Round {
  /** It rises by one at each pulse of one possessor. */
  readonly number: number;
  readonly possessor: string;
  /** Every member got this pulse. */
  readonly receipt: boolean;
  /** No other member replied. */
  readonly alone: boolean;
  /** NaN if the device did not reply, has no such sensor, or its reading is stale or faulty. */
  reading(device: string, sensor: string): number;
  /**
   * As `reading`, except that a silent member's last value stands until it is stale, for 7 intervals at most. A fault
   * ends it at once. A board remembers from the first call on, so call it in every round.
   */
  recent(device: string, sensor: string): number;
  /** At most how old that reading is, good to a factor of two; NaN where the reading is. */
  ageMs(device: string, sensor: string): number;
  /** Whether that device's output was on when this pulse reached it. False if it did not reply. */
  isOn(device: string, output: string): boolean;
  /** The members that replied, this one and the possessor included. */
  heard(): string[];
  /** The members that did not. */
  missing(): string[];
  /** What the possessor last gave to `setState`. */
  state(): string;
}

/** `Body` is the platform's own type for bytes. */
export interface MessageOf<Body> {
  /** The device that sent it. */
  readonly from: string;
  /** The type that it was sent to. */
  readonly type: string;
  readonly body: Body;
  /** The body as UTF-8. */
  readonly text: string;
}

export interface SendOptions {
  /** One device, and not the whole group. */
  to?: string;
  /** One of several endpoints of the type. By default 1 with `to`, and otherwise any. */
  instance?: number;
  /** "at-least-one" unless set. */
  reliability?: Reliability;
  /** 5 intervals unless set. */
  timeoutMs?: number;
  /** How a reliable send ended. */
  done?: Handler<Outcome>;
}

export interface Interest {
  drop(): void;
}

/** A named right that at most one device holds, or at most its `holders`. */
export interface Floor {
  /** The request stands until it is granted or released. */
  request(): void;
  /** Gives the floor up, or withdraws the request. */
  release(): void;
  isHeld(): boolean;
  /** Higher for each new holder of one place; 0 unless this device holds the floor. */
  fence(): number;
  /** Which of the floor's places this device holds, from 0 to one less than its `holders`. */
  place(): number;
  /** A holder as far as is known, or "". */
  holder(): string;
  /** All of them. */
  holders(): string[];
  /** Without a majority of the voters, nobody on this side gains or keeps the floor. */
  hasMajority(): boolean;
  /** While it holds the floor, `decide` says whether a requester gets it. Without one, the answer is yes. */
  onRequest(decide: (requester: string) => boolean): void;
  /** "denied" answers one asking: the request still stands. */
  onChange(handler: Handler<"gained" | "lost" | "denied">): void;
}

/** What a member is on a board and on a host alike. */
export interface MemberOf<Body> {
  /** The device's name. */
  readonly name: string;
  /** Once a round, at the receipt or on giving up. Rounds that end while the handler is still busy are skipped. */
  onRound(handler: Handler<Round>): void;
  isMember(): boolean;
  isPossessor(): boolean;
  /** It is no member, or nobody else replied in the last round. */
  isAlone(): boolean;
  /** It stays out until `join`, an `add` by a member, or a restart. */
  leave(): void;
  join(): void;
  /** Asserts an addition. False if it was refused at once; otherwise a verdict follows. */
  add(device: string): boolean;
  remove(device: string): boolean;
  /** Asks the possessor to hand its role to that member. */
  cede(device: string): boolean;
  onVerdict(handler: Handler<Verdict>): void;
  /** It decides while this member is the possessor. */
  setPolicy(policy: Policy): void;
  /** Up to 64 bytes that ride on every pulse. False unless this member is the possessor. */
  setState(text: string): boolean;
  /** Takes an interest in a type. */
  listen(type: string, handler: Handler<MessageOf<Body>>, instance?: number): Interest;
  /** Who is in a type-group, as far as is known. */
  group(type: string): string[];
  floor(name: string): Floor;
  /** A setting's present value. A switch is 0 or 1. */
  setting(name: string): number;
  /** Gets the name of a setting that has been stored with a new value. The device has one such handler. */
  onSetting(handler: Handler<string>): void;
}
