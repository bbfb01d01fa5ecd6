import type { Bytes } from "../base/bytes.js";
import type { FloorConfig } from "../base/config.js";
import { Drop } from "../base/drops.js";
import type { Message } from "../groups/message.js";
import { ANY, Channel } from "../groups/message.js";
import { CARGO_BYTES_MAX } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";
import type { Rider } from "../following/rider.js";
import { RiderId } from "../following/rider.js";
import type { Subscription } from "../subscription.js";
import { drawBallots } from "./ballots.js";
import type { Claim } from "./claim.js";
import { At, CLAIM_BYTES, Kind, kindOf, Outcome, readClaims, writeClaims } from "./claim.js";
import { addOwnClaims, noteFirstWaiter, ownClaims, seeBallot, takeResult } from "./election.js";
import type { FloorChange } from "./floor.js";
import { Floor, holderSlot } from "./floor.js";
import { takeRequest } from "./granter.js";
import type { Step } from "./messages.js";
import { Body, report, Verb, wordsOf } from "./messages.js";
import { pollRequest, takeAnswer } from "./requester.js";
import { State } from "./state.js";
import { readReply, writeReply } from "./tally.js";
import { review } from "./tenure.js";
import { voterIds } from "./terms.js";
import { noteFence, startVoter, vote } from "./voter.js";

/** A successor does not pass on claims that are older than this many waits: it would prolong a dead holder's promises. */
const CLAIM_WAITS = 1.5;

function addFloor(floors: Floors, config: FloorConfig): void {
  const context = floors.subscription.context;
  if (floors.get(config.name) || floors.all.length >= context.capacity.floors)
    throw new RangeError(`the floor "${config.name}" is there twice, or is one more than this device has room for`);
  let voters = voterIds(context.platform, config);
  // Floors often have the same voters, and one table then serves them all.
  for (const other of floors.all) if (other.voters.toString("hex") === voters.toString("hex")) voters = other.voters;
  const floor = new Floor(floors.subscription, config, voters);
  startVoter(floor);
  floors.all.push(floor);
}

/** The floor with these terms, brought up to date with the clock. */
function floorOf(floors: Floors, terms: number): Floor | undefined {
  for (const floor of floors.all) {
    if (floor.state[State.Terms] !== terms) continue;
    review(floor);
    return floor;
  }
  return undefined;
}

function answerBallot(floor: Floor, ballot: Claim): void {
  if (ballot[At.Terms] === floor.state[State.Terms]) {
    vote(floor, ballot);
    seeBallot(floor, ballot);
  } else if (ballot[At.Head] >> 16 === floor.state[State.Head] >> 16) {
    floor.context.drop(Drop.FloorMismatch, ballot[At.Device]);
    if (kindOf(ballot) === Kind.Held) noteFence(floor, ballot[At.Fence]);
  }
}

/** Acts once on each ballot that has been carried, or once more. */
function takeResults(floors: Floors, again?: boolean): void {
  for (const ballot of floors.ballots) {
    if (ballot[At.Outcome] === Outcome.Open || (ballot[At.Outcome] === Outcome.Taken && !again)) continue;
    ballot[At.Outcome] = Outcome.Taken;
    const floor = floorOf(floors, ballot[At.Terms]);
    if (floor) takeResult(floor, ballot);
  }
}

function takeMessage(floors: Floors, message: Message): boolean {
  const body = message.body;
  const words = body.length > 0 ? wordsOf(body) : undefined;
  if (!words) floors.subscription.context.drop(Drop.Malformed, message.senderId);
  const floor = words && floorOf(floors, body.getAt(Body.Terms, "i32"));
  if (!words || !floor) return false;
  if (body[Body.Verb] === Verb.Request) return takeRequest(floor, message, words[0]);
  report(floor, "received", body[Body.Verb], message.from, message.to);
  if (!takeAnswer(floor, body, words)) return false;
  // A granter may have stepped down before this round's votes reached it.
  takeResults(floors, true);
  return true;
}

/** One interest serves every floor's two groups: `takeMessage` declines for a group that this device is not in. */
function listen(floors: Floors): void {
  floors.subscription.groups.listen(ANY, (message) => takeMessage(floors, message), { channel: Channel.Floors });
}

function isBusy(floor: Floor): boolean {
  return floor.state[State.Token] !== 0 || floor.state[State.Released] !== 0 || !!floor.asking;
}

function addClaims(floors: Floors): void {
  for (const floor of floors.all) {
    if (!isBusy(floor)) continue;
    review(floor);
    addOwnClaims(floor, floors.ballots, floors.claims);
  }
}

function emptyCargo(floors: Floors): Bytes {
  return floors.subscription.context.platform.alloc(CARGO_BYTES_MAX);
}

/** Sends a release, or a wish for a free floor, straight to the possessor. That saves the round in which it would ride up. */
function sendNews(floor: Floor): void {
  const subscription = floor.subscription;
  floor.state[State.News] = 0;
  if (floor.isHeld() || holderSlot(floor) >= 0 || !subscription.isMember()) return;
  const claims = writeClaims(emptyCargo(subscription.floors), 0, ownClaims(floor));
  if (claims) subscription.routeTo(RiderId.Floors, subscription.round.possessorSlot, claims);
}

/** A subscription's floors. Claims go up with replies, come down with the next pulse as ballots, and are voted on in its replies. */
export class Floors implements Rider {
  readonly all: Floor[] = [];
  onChange?: (floor: Floor, change: FloorChange) => void;
  /** For traces: each step of a hand-over, with both tuples as text. */
  onMessage?: (direction: Step, name: string, from: string, to: string) => void;
  /** What the pulse put to the vote, with the tallies so far. */
  ballots: Claim[] = [];
  /** What has been claimed for the next pulse, other than repeats of a ballot. */
  claims: Claim[] = [];

  constructor(
    readonly subscription: Subscription,
    configs: FloorConfig[],
  ) {
    for (const config of configs) addFloor(this, config);
    if (configs.length > 0) listen(this);
  }

  get(name: string): Floor | undefined {
    return this.all.find((floor) => floor.name === name);
  }

  /** Claims name devices by id, so a change of slots does not touch them. */
  onRoster(_changed: MemberSet): void {}

  pulseCargo(): Bytes | undefined {
    const { context, round } = this.subscription;
    if (context.nowMs > round.startedAtMs + CLAIM_WAITS * round.waitMs) {
      this.ballots = [];
      this.claims = [];
    }
    addClaims(this);
    const next = drawBallots(this.ballots, this.claims);
    if (next.length * CLAIM_BYTES > CARGO_BYTES_MAX) context.drop(Drop.FloorsFull);
    return next.length > 0 ? writeClaims(emptyCargo(this), 0, next) : undefined;
  }

  onPulse(cargo: Bytes | undefined): void {
    const ballots = cargo ? readClaims(cargo, 0, true) : [];
    if (!ballots) this.subscription.context.drop(Drop.Malformed);
    this.ballots = ballots || [];
    for (const floor of this.all) {
      noteFirstWaiter(floor, this.claims);
      for (const ballot of this.ballots) answerBallot(floor, ballot);
    }
    this.claims = [];
    takeResults(this);
    addClaims(this);
  }

  replyCargo(): Bytes | undefined {
    if (this.ballots.length + this.claims.length === 0) return undefined;
    return writeReply(this.ballots, this.claims, emptyCargo(this));
  }

  mergeReply(cargo: Bytes): void {
    if (readReply(this.ballots, this.claims, cargo)) takeResults(this);
    else this.subscription.context.drop(Drop.Malformed);
  }

  onRouted(fromId: number, payload: Bytes): void {
    if (!readReply([], this.claims, payload)) this.subscription.context.drop(Drop.Malformed, fromId);
  }

  poll(): void {
    for (const floor of this.all) {
      if (!isBusy(floor)) continue;
      review(floor);
      pollRequest(floor);
      if (floor.state[State.News] !== 0) sendNews(floor);
    }
  }
}
