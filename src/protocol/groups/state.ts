import type { Bytes } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import { noMembers } from "../base/member-set.js";
import type { Carrier } from "../following/rider.js";
import type { Deferrals } from "./deferrals.js";
import { Head } from "./directory.js";
import { At } from "./frame.js";
import type { SendOptions } from "./message.js";
import type { Interest } from "./tuple.js";

/** @packed */
export class Send {
  tries = 0;
  dueAtMs = 0;
  needed: number;
  /** Ordered messages to one tuple share a lane, and each waits until the one before it has ended. Others have 0. */
  lane = 0;
  readonly acknowledged = noMembers();
  /** For `all`: the members of the group, as known when sent, that have not answered. */
  readonly awaited = noMembers();
  /** Those who have the message and no slot: members beyond a bridge, or this device outside the roster. */
  others: string[] = [];

  constructor(
    readonly frame: Bytes,
    readonly options: SendOptions,
  ) {
    this.needed = frame[At.Needed];
  }
}

/**
 * The naming service, as this member knows it.
 * @packed
 */
export class Naming {
  directory: Bytes;
  /** The directory's hash, or 0 if it is empty. */
  version = 0;
  /** The version that the last pulse named. */
  published = 0;
  /** This round's merged reports. */
  reports: Bytes | undefined = undefined;
  /** The directory or this device's interests changed since the two were last found to agree. */
  mustCheck = false;
  mustAnnounce = false;
  /** Members that announced lately. Every message goes to them too. */
  readonly recent = noMembers();
  recentPulses = 0;

  constructor(readonly context: Context) {
    this.directory = context.platform.alloc(Head.Entries);
  }
}

/** One subscription's type-groups, as the files of this folder share them. */
export interface GroupsState {
  readonly carrier: Carrier;
  interests: Interest[];
  sends: Send[];
  /** The first `defer` makes it, so that a program without one carries none of its code. */
  deferrals: Deferrals | undefined;
  /** A board's other subscription's, with which it shares its room for interests and sends. */
  twin: GroupsState | undefined;
  readonly naming: Naming;
  /** What this device has taken from others. */
  readonly streams: Bytes;
  /** The number of this device's newest message. */
  stream: number;
  sequence: number;
  onRouted(fromId: number, payload: Bytes): void;
}
