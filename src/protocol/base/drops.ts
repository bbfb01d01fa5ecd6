import { partsOf } from "./text.js";

/** Why a datagram or a request was refused. */
export const enum Drop {
  Malformed,
  Version,
  WrongKey,
  UnknownSession,
  BadTag,
  Replay,
  StaleHandshake,
  SynapsesFull,
  NeighboursFull,
  DuplicateName,
  OneWay,
  UnknownSubscription,
  RosterFull,
  ReadingsFull,
  RemovalsFull,
  AssertionsFull,
  Removed,
  Policy,
  NoRoute,
  InterestsFull,
  SendsFull,
  TooLarge,
  FloorsFull,
  FloorMismatch,
}
export const DROP_KINDS = 24;

// One constant string stays in flash, where an array would sit on the heap.
const DROP_NAMES =
  "malformed version wrong-key unknown-session bad-tag replay stale-handshake synapses-full neighbours-full duplicate-name one-way unknown-subscription roster-full readings-full removals-full assertions-full removed policy no-route interests-full sends-full too-large floors-full floor-mismatch";

export function dropName(reason: Drop): string {
  return partsOf(DROP_NAMES, " ")[reason];
}
