import type { Bytes } from "../base/bytes.js";
import type { MemberSet } from "../base/member-set.js";
import type { Edge } from "./edges.js";

/** What a peer adds to following: relaying, possessing and succession. A follower has none. */
export interface Leader {
  isPossessing(): boolean;

  /** A round begins, and the last one can still be read. */
  turnRound(): void;
  /** Once a round, for each edge but the parent's. */
  relayTo(edge: Edge, wasMet: boolean): void;
  /** In a late round, for an edge over which no replies flow. */
  chase(edge: Edge): void;
  /** The members of these blocks were first heard over this edge. */
  noteWays(edge: Edge, blocks: Bytes): void;
  /** A child's reply, to this round or an earlier one. */
  hearChild(edge: Edge, reply: Bytes): void;
  /** A reply to an earlier round. */
  hearLate(edge: Edge, reply: Bytes): void;
  /** The round has its receipt. */
  finishRound(): void;
  /** Sends a routed frame on towards `to`, which it may change. */
  forwardFrame(frame: Bytes, to: MemberSet, from: Edge | undefined): void;
  /** A frame of a kind that followers ignore. False if it is malformed. */
  takeFrame(edge: Edge, frame: Bytes): boolean;
  takeHandover(fromId: number, payload: Bytes): boolean;

  /** A neighbour lacks the present pulse. */
  offerPulse(edge: Edge): void;
  /** Asks a neighbour to assert every member that answers on this side. */
  bringSide(edge: Edge): void;
  /** A neighbour is a member of some reign, so founding one is put off. */
  deferFounding(waitMs: number): void;
  /** The outcome of an assertion, at the possessor. */
  decideFrame(assertion: Bytes): number;

  forgetSlots(changed: MemberSet): void;
  forgetEdge(edge: Edge): void;
  /** The member has begun to seek a pulse. */
  listenFirst(): void;
  /** No pulse is coming: founds the subscription or claims it, when that is due. */
  succeed(): void;
  /** The possessor must go. It cedes first, unless it is the last. */
  depart(): void;
  /** It has taken another's pulse, or is out. */
  abdicate(): void;
  /** Runs the motor. False if it has none. */
  pollReign(): boolean;
}
