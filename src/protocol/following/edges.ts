import type { Bytes } from "../base/bytes.js";
import type { Platform } from "../base/platform.js";

/** An edge is a synapse as one subscription sees it. Each has a row, at its synapse's index. */
export const enum EdgeAt {
  /** The members that the peer is known to have heard in this round. */
  Known = 0,
  /** When to ask again, in ms from the start of the round. */
  Due = 8,
  Flags = 12,
  Tries = 13,
  /** From here on, a row outlasts the round. */
  Ties = 14,
  /** The peer's slot plus one, or 0 if it is outside the roster. */
  Slot = 15,
}
export const EDGE_BYTES = 16;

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
  /** More members were heard since its last reply was sent. */
  Behind = 64,
}

export const enum EdgeTie {
  /** The peer takes its pulses from this device. */
  Child = 1,
  /** The peer has no part in the subscription, and wants none. */
  Out = 2,
  /** The peer is a child that could take its pulses from another. */
  Movable = 4,
}

/** @packed */
export class Edges {
  readonly rows: Bytes;

  constructor(platform: Platform, count: number) {
    this.rows = platform.alloc(count * EDGE_BYTES);
  }

  /** The peer's slot, or -1. */
  slot(index: number): number {
    return this.rows[index * EDGE_BYTES + EdgeAt.Slot] - 1;
  }

  hasTie(index: number, tie: EdgeTie): boolean {
    return (this.rows[index * EDGE_BYTES + EdgeAt.Ties] & tie) !== 0;
  }

  setTie(index: number, tie: EdgeTie, isSet: boolean): void {
    const at = index * EDGE_BYTES + EdgeAt.Ties;
    this.rows[at] = isSet ? this.rows[at] | tie : this.rows[at] & ~tie;
  }
}
