import type { Bytes } from "../base/bytes.js";
import type { FloorConfig } from "../base/config.js";
import { Drop } from "../base/drops.js";
import { isSaving } from "../base/platform.js";
import { Service } from "../following/rider.js";
import type { Groups } from "../groups/groups.js";
import type { Message } from "../groups/message.js";
import { ANY, Channel } from "../groups/message.js";
import type { Claim } from "./claim.js";
import { At, CLAIM_BYTES, Kind, kindOf, Outcome, writeClaims } from "./claim.js";
import { addOwnClaims, noteFirstWaiter, ownClaims, planLastCall, seeBallot, takeResult } from "./election.js";
import { Floor } from "./floor.js";
import type { Floors } from "./floors.js";
import { takeRequest } from "./granter.js";
import { Body, report, Verb, wordsOf } from "./messages.js";
import { hearPlea, pollPlea, VOTE_BYTES } from "./plea.js";
import type { Constituent, Polling } from "./polling.js";
import { pollRequest, takeAnswer } from "./requester.js";
import { PLACES_MAX } from "./rules.js";
import { holderSlot, State } from "./state.js";
import { review } from "./tenure.js";
import { voterIds } from "./terms.js";
import { noteFence, startVoter, vote } from "./voter.js";

function answerBallot(floor: Floor, ballot: Claim): void {
  if (ballot[At.Terms] === floor.state[State.Terms]) {
    vote(floor, ballot);
    seeBallot(floor, ballot);
  } else if (
    ballot[At.Head] >> 16 === floor.state[State.Head] >> 16 &&
    // The terms of one floor's places differ only in their lowest bits.
    (ballot[At.Terms] ^ floor.state[State.Terms]) & -PLACES_MAX
  ) {
    floor.context.drop(Drop.FloorMismatch, ballot[At.Device]);
    if (kindOf(ballot) === Kind.Held) noteFence(floor, ballot[At.Fence]);
  }
}

function isBusy(floor: Floor): boolean {
  return floor.state[State.Token] !== 0 || floor.state[State.Released] !== 0 || !!floor.asking;
}

/** Adds a release, or a wish for a free floor, to the claims that are to go straight to the possessor. */
function addNews(floor: Floor, news: Claim[]): void {
  floor.state[State.News] = 0;
  if (!floor.isHeld() && holderSlot(floor) < 0) for (const claim of ownClaims(floor)) news.push(claim);
}

/** That saves the round in which they would ride up. */
function sendNews(polling: Polling, news: Claim[]): void {
  const carrier = polling.carrier;
  const claims = writeClaims(polling.emptyCargo(), 0, news);
  if (claims && carrier.isMember) carrier.routeTo(Service.Floors, carrier.round.possessorSlot, claims);
}

/** One interest serves every floor's two groups: `takeMessage` declines for a group that this device is not in. */
function listen(keeper: Keeper, groups: Groups): void {
  groups.listen(ANY, (message) => keeper.takeMessage(message), { channel: Channel.Floors });
}

/**
 * Holds a device's floors in one subscription, asks for them and votes on them. It is polled as a part of its device.
 * @packed
 */
export class Keeper implements Constituent {
  private readonly all: Floor[];

  constructor(
    floors: Floors,
    groups: Groups,
    private readonly polling: Polling,
    configs: FloorConfig[],
  ) {
    const context = polling.carrier.context;
    let room = context.capacity.floors;
    this.all = floors.all as Floor[];
    for (const config of configs) {
      if (!config.place && (floors.get(config.name) || room-- === 0))
        throw new RangeError(`the floor "${config.name}" is there twice, or is one more than this device has room for`);
      let voters = voterIds(context.platform, config);
      // Floors often have the same voters, and one table then serves them all.
      for (const other of this.all) if (other.voters.toString("hex") === voters.toString("hex")) voters = other.voters;
      const floor = new Floor(groups, polling, floors, config, voters);
      startVoter(floor);
      floors.all.push(floor);
    }
    polling.constituent = this;
    listen(this, groups);
  }

  answerBallots(claims: Claim[]): void {
    for (const floor of this.all) {
      noteFirstWaiter(floor, claims);
      for (const ballot of this.polling.ballots) answerBallot(floor, ballot);
    }
    this.takeResults(false);
  }

  addClaims(): boolean {
    let hasBusy = false;
    for (const floor of this.all) {
      if (!isBusy(floor)) continue;
      hasBusy = true;
      review(floor);
      addOwnClaims(floor, this.polling.ballots, this.polling.claims);
    }
    return hasBusy;
  }

  /** Acts once on each ballot that has been carried, or once more. */
  takeResults(again: boolean): void {
    // Its own vote may be among the majority, and counts only once it is stored.
    const isUnstored = isSaving(this.polling.carrier.context.platform);
    for (const ballot of this.polling.ballots) {
      if (ballot[At.Outcome] === Outcome.Open || (ballot[At.Outcome] === Outcome.Taken && !again)) continue;
      if (isUnstored && kindOf(ballot) === Kind.Waiting) continue;
      ballot[At.Outcome] = Outcome.Taken;
      const floor = this.floorOf(ballot[At.Terms]);
      if (floor) takeResult(floor, ballot);
    }
  }

  takePlea(fromId: number, payload: Bytes): boolean {
    const isVote = payload.length === VOTE_BYTES;
    const floor = (isVote || payload.length === CLAIM_BYTES) && this.floorOf(payload.getAt(At.Terms * 4, "i32"));
    if (floor) hearPlea(floor, fromId, payload);
    return !!floor && payload[0] === Kind.Held;
  }

  takeMessage(message: Message): boolean {
    const body = message.body;
    const words = body.length > 0 ? wordsOf(body) : undefined;
    if (!words) this.polling.carrier.context.drop(Drop.Malformed, message.senderId);
    const floor = words && this.floorOf(body.getAt(Body.Terms, "i32"));
    if (!words || !floor) return false;
    if (body[Body.Verb] === Verb.Request) return takeRequest(floor, message, words[0]);
    report(floor, "received", body[Body.Verb], message.from, message.to);
    if (!takeAnswer(floor, body, words)) return false;
    // A granter may have stepped down before this round's votes reached it.
    this.takeResults(true);
    return true;
  }

  poll(): void {
    const news: Claim[] = [];
    if (this.polling.ballots.length > 0) this.takeResults(false);
    for (const floor of this.all) {
      if (!isBusy(floor)) continue;
      review(floor);
      pollRequest(floor);
      if (floor.state[State.Fence] !== 0) pollPlea(floor);
      if (floor.state[State.News] !== 0 && floor.context.isDue(floor.state[State.News])) addNews(floor, news);
      if (floor.state[State.Fence] === 0) planLastCall(floor);
    }
    if (news.length > 0) sendNews(this.polling, news);
  }

  /** The floor with these terms, brought up to date with the clock. */
  private floorOf(terms: number): Floor | undefined {
    for (const floor of this.all) {
      if (floor.state[State.Terms] !== terms) continue;
      review(floor);
      return floor;
    }
    return undefined;
  }
}
