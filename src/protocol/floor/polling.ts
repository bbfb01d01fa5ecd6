// Claims go up with replies, come down with the next pulse as ballots, and are voted on in its replies. Carrying them
// takes no floor's configuration.
import type { Bytes } from "../base/bytes.js";
import { Drop } from "../base/drops.js";
import { CARGO_BYTES_MAX } from "../base/limits.js";
import type { Carrier, Rider } from "../following/rider.js";
import { drawBallots } from "./ballots.js";
import type { Claim } from "./claim.js";
import { At, CLAIM_BYTES, findClaim, Kind, kindOf, readClaims, writeClaims } from "./claim.js";
import { addClaim, readReply, writeReply } from "./tally.js";

/** A successor does not pass on claims that are older than this many waits: it would prolong a dead holder's promises. */
const CLAIM_WAITS = 1.5;

function isSuperseded(claim: Claim, news: Claim[]): boolean {
  return kindOf(claim) === Kind.Waiting && !!findClaim(news, claim[At.Terms], Kind.Released);
}

/** The part of a device that has floors of its own. */
export interface Constituent {
  /** Votes on a new round's ballots. `claims` are those of the round that has ended. */
  answerBallots(claims: Claim[]): void;
  /** Adds its own claims. False if it has nothing to say of any floor. */
  addClaims(): boolean;
  takeResults(again: boolean): void;
  /** True if the payload is a plea's vote, which holds no claim. */
  takePlea(fromId: number, payload: Bytes): boolean;
}

/** @packed */
export class Polling implements Rider {
  isIdle = true;
  /** What the pulse put to the vote, with the tallies so far. */
  ballots: Claim[] = [];
  /** What has been claimed for the next pulse, other than repeats of a ballot. */
  claims: Claim[] = [];
  constituent: Constituent | undefined = undefined;
  /** The last reply's cargo, while nothing has been added: every child gets the same. */
  private written: Bytes | undefined = undefined;

  constructor(readonly carrier: Carrier) {}

  emptyCargo(): Bytes {
    return this.carrier.context.platform.alloc(CARGO_BYTES_MAX);
  }

  pulseCargo(): Bytes | undefined {
    const { context, round } = this.carrier;
    if (context.nowMs > round.startedAtMs + CLAIM_WAITS * round.waitMs) {
      this.ballots = [];
      this.claims = [];
    }
    if (this.constituent) this.constituent.addClaims();
    const next = drawBallots(this.ballots, this.claims);
    if (next.length * CLAIM_BYTES > CARGO_BYTES_MAX) context.drop(Drop.FloorsFull);
    return writeClaims(this.emptyCargo(), 0, next);
  }

  onPulse(cargo: Bytes | undefined): void {
    const { constituent, claims } = this;
    const ballots = cargo ? readClaims(cargo, 0, true) : [];
    if (!ballots) this.carrier.context.drop(Drop.Malformed);
    this.written = undefined;
    this.ballots = ballots || [];
    this.claims = [];
    this.isIdle = this.ballots.length + claims.length === 0;
    if (!constituent) return;
    constituent.answerBallots(claims);
    if (constituent.addClaims()) this.isIdle = false;
  }

  replyCargo(): Bytes | undefined {
    if (!this.written) this.written = writeReply(this.ballots, this.claims, this.emptyCargo());
    return this.written;
  }

  mergeReply(cargo: Bytes): void {
    this.isIdle = false;
    this.written = undefined;
    if (!readReply(this.ballots, this.claims, cargo)) this.carrier.context.drop(Drop.Malformed);
    else if (this.constituent) this.constituent.takeResults(false);
  }

  onRouted(fromId: number, payload: Bytes): void {
    this.isIdle = false;
    this.written = undefined;
    if (this.constituent && this.constituent.takePlea(fromId, payload)) return;
    const arrived = readClaims(payload, 0, false);
    if (!arrived) return this.carrier.context.drop(Drop.Malformed, fromId);
    // The token that the sender waited with before may be given up, and if it won, it would bind the voters for a lease.
    this.claims = this.claims.filter((claim) => claim[At.Device] !== fromId || !isSuperseded(claim, arrived));
    for (const claim of arrived) addClaim(this.ballots, this.claims, claim);
  }
}
