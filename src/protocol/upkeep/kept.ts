// What upkeep may know of the device that it looks after.
import type { Bytes } from "../base/bytes.js";
import type { Context, Poller } from "../base/context.js";
import type { Roster } from "../following/roster.js";
import type { Groups } from "../groups/groups.js";
import type { Synapses } from "../synapse/synapses.js";

export interface KeptSubscription {
  readonly context: Context;
  readonly name: string;
  readonly roster: Roster;
  readonly groups: Groups;
  isMember(): boolean;
  waitMs(): number;
}

export interface KeptDevice {
  readonly context: Context;
  readonly synapses: Synapses;
  readonly subscriptions: KeptSubscription[];
  setKeys(primary: Bytes, other: Bytes | undefined): void;
  addPoller(poller: Poller): void;
}
