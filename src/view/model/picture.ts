// All that the view knows at one moment. It is plain JSON of bounded size, so that it can be sent and copied.
// Names are users' text, so they are looked up in arrays and never used as keys.
import type { Facts, Strain, Tone, UpdateProgress, Word } from "../feed.js";

/** More than the grid has room for on a wide screen. */
export const ROUNDS_MAX = 150;
export const LOG_MAX = 200;
/** For each device. */
export const CONSOLE_MAX = 100;
export const FAULTS_MAX = 8;
/** A host's eight subscriptions, all full. */
export const DEVICES_MAX = 512;
const SUBSCRIPTIONS_MAX = 8;
/** Of floors, outputs and cuts: far more than a fleet has, and only there to bound what a bad trace can cost. */
export const LIST_MAX = 256;

/** What is known of one member in one round. */
export const Mark = { Got: 1, Reported: 2, Receipt: 4, Off: 8 } as const;

export interface Round {
  name: string;
  atMs: number;
  possessor: string;
  waitMs: number;
  state: string;
  members: string[];
  /** These three run parallel to `members`. `via` is the index of the relay, or -1. */
  marks: number[];
  via: number[];
  readings: (Record<string, number | null> | null)[];
  hasReceipt: boolean;
  /** Some member has stopped waiting for replies. */
  isClosed: boolean;
  /** Set if its wait is longer than the interval. */
  slowed: Strain | null;
}

/** One device's hold on a floor. */
export interface Hold {
  name: string;
  /** Kept after it lets go, to tell a hand-over from a first grant. */
  holder: string;
  isHeld: boolean;
  fence: number | null;
  untilMs: number | null;
}

export interface Subscription {
  name: string;
  rounds: Round[];
  /** How many rounds there have been, forgotten ones included. */
  roundCount: number;
  /** The latest last. */
  holds: Hold[];
  interests: { device: string; types: string[] }[];
  /** Those that came into a roster, and have not been heard since. */
  unanswered: string[];
  removed: string[];
}

export interface ConsoleLine {
  /** It rises by one with each line of a device. */
  number: number;
  atMs: number;
  text: string;
  level?: "warning" | "error";
}

/** An error that a program logged, or its panic. */
export interface Fault {
  kind: "error" | "panic";
  atMs: number;
  text: string;
}

export interface Device {
  name: string;
  isOff: boolean;
  /** It boots and dies in this feed, so it is shown even while it is in no roster. */
  isWatched: boolean;
  /** Since it last started. */
  hasPanicked: boolean;
  peers: string[];
  units: Record<string, string>;
  outputsOn: string[];
  facts: Facts | null;
  /** How much of its time it computes, from 0 to 1. */
  load: number | null;
  console: ConsoleLine[];
  /** Each distinct one, the latest last. A real board's are those since its last restart. */
  faults: Fault[];
}

/** Reads as the subjects followed by the text. Like entries close in time share one line. */
export interface LogEntry {
  id: number;
  atMs: number;
  tone: Tone;
  subjects: string[];
  text: string;
}

export interface Picture {
  nowMs: number;
  devices: Device[];
  subscriptions: Subscription[];
  /** Links that carry nothing from the first name to the second. Either may be `all`. */
  cuts: [string, string][];
  /** The sides of each split that is in force. */
  splits: string[][][];
  loss: number | null;
  /** Devices whose links have another loss than the rest. */
  ownLosses: { name: string; loss: number }[];
  warnings: string[];
  update: UpdateProgress | null;
  /** How the run finished, once it has. */
  ending: Word | null;
  log: LogEntry[];
}

export function emptyPicture(): Picture {
  return {
    nowMs: 0,
    devices: [],
    subscriptions: [],
    cuts: [],
    splits: [],
    loss: null,
    ownLosses: [],
    warnings: [],
    update: null,
    ending: null,
    log: [],
  };
}

export function named<T extends { name: string }>(list: T[], name: string): T | undefined {
  return list.find((item) => item.name === name);
}

/** Appends, and forgets the oldest past `max`. */
export function append<T>(list: T[], item: T, max: number): T {
  if (list.push(item) > max) list.shift();
  return item;
}

export function deviceOf(picture: Picture, name: string): Device {
  return named(picture.devices, name) ?? append(picture.devices, newDevice(name), DEVICES_MAX);
}

function newDevice(name: string): Device {
  const unknown = { peers: [], units: {}, outputsOn: [], facts: null, load: null, console: [], faults: [] };
  return { name, isOff: false, isWatched: false, hasPanicked: false, ...unknown };
}

/** An event that names no subscription belongs to the first, whose name may come later. */
export function subscriptionOf(picture: Picture, name: string | undefined): Subscription {
  const { subscriptions } = picture;
  if (name !== undefined && subscriptions[0]?.name === "") subscriptions[0].name = name;
  return (
    (name === undefined ? subscriptions[0] : named(subscriptions, name)) ??
    append(subscriptions, emptySubscription(name ?? ""), SUBSCRIPTIONS_MAX)
  );
}

export function emptySubscription(name: string): Subscription {
  return { name, rounds: [], roundCount: 0, holds: [], interests: [], unanswered: [], removed: [] };
}

export function hasMark(round: Round, device: string, mark: number): boolean {
  return ((round.marks[round.members.indexOf(device)] ?? 0) & mark) !== 0;
}

export function isInForce({ isHeld, untilMs }: Hold, nowMs: number): boolean {
  return isHeld && nowMs < (untilMs ?? Infinity);
}
