import type { Bytes } from "../base/bytes.js";
import { noMembers } from "../base/member-set.js";
import type { Synapse } from "../synapse/synapse.js";

export const enum EdgeFlag {
  SentPulse = 1,
  /** The peer has shown that it has the pulse. */
  HasPulse = 2,
  /** This device holds back its own reply for the peer's. */
  Awaited = 4,
  /** Replies flow over this edge in this round. */
  Active = 8,
  /** It has been sent a reply. */
  Replied = 16,
  /** It has been sent a reply that was marked final. */
  ToldFinal = 32,
  /** Its beacon has come to this device as a member, and has had what answer it needs. */
  Met = 64,
}

/** What the peer is to this member. It outlasts the round. */
export const enum Tie {
  None,
  /** The peer has no part in the subscription, and wants none. */
  Out,
  /** The peer takes its pulses from this device. */
  Child,
  /** A child that could take its pulses from another. */
  MovableChild,
}

/**
 * A synapse as one subscription sees it.
 * @packed
 */
export class Edge {
  /** The peer's slot, or -1 if it is outside the roster. */
  slot = -1;
  tie = Tie.None;
  flags = 0;
  /** The members that the peer is known to have heard in this round. */
  knownLow = 0;
  knownHigh = 0;
  /** The exchange's `news` when the peer was last sent a reply. */
  toldNews = 0;
  tries = 0;
  /** When to ask again. */
  dueAtMs = 0;
  /** The blocks of the last reply in each direction, under the present roster. */
  blocksIn: Bytes | undefined = undefined;
  blocksOut: Bytes | undefined = undefined;

  constructor(readonly synapse: Synapse) {}
}

/** How far a round has come at this member. Each stage opens more edges to replies. */
export const enum Stage {
  /** It waits for its children. */
  Gathering,
  /** It tells its parent. */
  Reporting,
  /** It tells everyone. */
  Sharing,
}

/**
 * A member's edges, and how the present round stands on them.
 * @packed
 */
export class Exchange {
  /** At their synapses' indices. */
  readonly table: Edge[] = [];
  /** Those whose synapse is open. */
  edges: Edge[] = [];
  /** Those over which replies flow in this round. */
  active: Edge[] = [];
  /** How many are awaited. */
  awaited = 0;
  /** Every member has been heard. */
  isComplete = false;
  /** The edge that brought the pulse. */
  parent: Edge | undefined = undefined;
  stage = Stage.Sharing;
  /** Counts the replies that brought new records. */
  news = 0;
  /** The members whose records this one passes on: at a follower, only itself. */
  passed = noMembers();
  /** What to add to this device's clock to echo its parent's. */
  echoMs = 0;
  /** The longest round trip down this member's branch. */
  branchTripMs = 0;
  lateAtMs = Infinity;
  /** How long its last complete round took, from pulse to receipt. */
  tookMs = 0;
  /** When it may next try a spare synapse. */
  spareAtMs = 0;
  /** When the view is due; `Infinity` once it is reported. */
  viewAtMs = Infinity;
  /** It has its receipt, and no neighbour is owed anything. */
  isSettled = true;
  /** When a poll is to send a reply that had to wait, or `Infinity`. */
  heldUntilMs = Infinity;
  /** It could take its pulses from another neighbour. */
  isMovable = false;
  /** Rounds for which it will still report that it, or a member in its branch, is short of time. */
  strainedRounds = 0;
  /** This member is short of time, or the pulse says that one is. */
  isSparing = false;
  /** Here or in its branch, the last round's result came so late that it would crowd this wait. */
  isCrowded = false;
  /** One of its links needs copies. */
  hasBadLink = false;

  constructor(synapses: Synapse[]) {
    for (const synapse of synapses) this.table.push(new Edge(synapse));
  }

  activate(edge: Edge): void {
    if (edge.flags & EdgeFlag.Active) return;
    edge.flags |= EdgeFlag.Active;
    this.active.push(edge);
  }

  stopAwaiting(edge: Edge): void {
    if ((edge.flags & EdgeFlag.Awaited) === 0) return;
    edge.flags &= ~EdgeFlag.Awaited;
    this.awaited--;
  }
}
