import type { Bytes } from "../base/bytes.js";
import type { Context } from "../base/context.js";
import type { Carrier } from "../following/rider.js";
import type { Groups } from "../groups/groups.js";
import type { Send } from "../groups/state.js";
import type { Claim } from "./claim.js";
import type { Polling } from "./polling.js";

/** "denied" answers one asking: the request still stands. */
export type FloorChange = "gained" | "renewed" | "lost" | "denied";
export type Step = "sent" | "received" | "acknowledged" | "timeout";

export interface Listeners {
  onChange?(floor: { readonly name: string }, change: FloorChange): void;
  onMessage?(direction: Step, name: string, from: string, to: string): void;
}

/** An output, as its floor sees it. */
export interface Switched {
  /** True while it is on, or would be if it had the floor. */
  needsFloor(): boolean;
  readonly priority?: number;
  poll(): void;
}

/** One device's part in one floor, as the files of this folder share it. */
export interface Tenancy {
  readonly name: string;
  readonly context: Context;
  readonly carrier: Carrier;
  readonly groups: Groups;
  readonly polling: Polling;
  readonly listeners: Listeners;
  /** Indexed by `State`. */
  readonly state: number[];
  /** Their ids. */
  readonly voters: Bytes;
  readonly outputs: Switched[];
  /** The holder's answer to a request; without it, yes. It may be asked often, so it should only answer. */
  readonly decide: ((requester: string) => boolean) | undefined;
  /** Its request, until that is acknowledged. */
  asking: Send | undefined;
  /** The claim that it last put to the voters directly, with their votes. */
  plea: Claim | undefined;
  isHeld(): boolean;
  hasMajority(): boolean;
}

/**
 * Where a floor keeps its numbers, in `Floor.state`. On the device an array element takes 8 bytes and a field 18.
 * All times are on this device's clock.
 */
export const enum State {
  Terms,
  /** The first word of its claims, without their kind. */
  Head,
  LeaseMs,
  /** Which of a floor's places this is. */
  Ordinal,

  /** This device's place among the voters, or -1. A non-voter follows the ballots too, to propose a good fence. */
  Place,
  /** The token that has this voter's promise, or 0. */
  Promised,
  PromisedUntilMs,
  /** The highest fence that the promised token can reach. */
  PromisedFence,
  /** No earlier token used a fence above this. */
  SpentFence,
  StoredFence,
  /** From then on, no output runs under a token that had this voter's promise before. */
  QuietAtMs,

  Wish,
  /** The token that this device holds or waits with, or 0. */
  Token,
  /** When the token's age was 0. Stamps count from here. */
  OriginMs,
  Candidacy,
  /** 0 unless it holds the floor. */
  Fence,
  UntilMs,
  /** From then on, no former holder's output is on. */
  SettledAtMs,
  /** When it may next ask the voters directly. */
  PleadAtMs,
  /** How often this token has won with too little of the lease left. */
  PassedWins,

  /** A token that it has given up and still has to report, or 0. */
  Released,
  ReleasedFence,
  ReleasedAtMs,
  /** From when the possessor should hear of its claims, ahead of the next reply: 1 for at once, 0 for not at all. */
  News,

  AskedAtMs,
  /** 1 while it leaves the holder alone, because it has another place in view. */
  IsShy,
  /** When it last took a grant, and the highest fence of any. They tell a new grant from a repeated one. */
  TakenAtMs,
  TakenFence,

  /** What it has heard of the holder: a hint, on which safety never rests. */
  Holder,
  HolderToken,
  HolderFence,
  HolderUntilMs,
  /** The device to which it last granted the floor. */
  Successor,
  /** The device that had waited longest in the last round, or 0, and for how long. */
  FirstWaiter,
  FirstWaitedMs,
  Count,
}

/** What the application, as opposed to an output, wants of a floor. */
export const enum Wish {
  None,
  /** It granted the floor, and does not know yet whether the grant arrived. */
  InDoubt,
  /** Its grant timed out. It takes the floor back by a vote, unless another holder shows up. */
  TakeBack,
  /** It has asked, or holds the floor because it asked. */
  Asked,
}

/** How far a waiter's token has got, and so whether voters may have promised themselves to it. */
export const enum Candidacy {
  Unclaimed,
  Claimed,
  OnBallot,
}

/** The slot of the other device that is believed to hold the floor, or -1. */
export function holderSlot(floor: Tenancy): number {
  const context = floor.context;
  const id = floor.state[State.Holder];
  if (id === 0 || id === context.id || context.nowMs >= floor.state[State.HolderUntilMs]) return -1;
  return floor.carrier.roster.slotOf(id);
}
