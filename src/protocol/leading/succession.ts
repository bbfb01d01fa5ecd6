import { randomId } from "../base/context.js";
import { MemberSet } from "../base/member-set.js";
import { PulseAt, readSection } from "../following/pulse-frame.js";
import type { Subscription } from "../subscription.js";
import { beaconAll } from "../following/beacons.js";
import { adoptRoster } from "../following/pulses.js";
import { Possessor } from "./possessor.js";

// All in waits since the last pulse.
/** From here on a member asks all its neighbours for the pulse. */
const OVERDUE_WAITS = 1.25;
/** From here on it takes any pulse that lists it. */
export const ORPHANED_WAITS = 1.75;
/** Claims come after two missed pulses, spread in the order of succession so that most never have to be made. */
const CLAIM_WAITS = 2.25;
const CLAIM_SPREAD_WAITS = 0.75;

const ASKS_A_WAIT = 4;
/** How long a device listens before it founds, however long its interval. */
const LISTEN_MS_MAX = 2000;
/** One that has heard of a reign waits this long to be let in. It outlasts a succession. */
const ADMISSION_WAITS = 4.5;

/**
 * What a device does while no pulse comes: it asks around, and in the end founds the subscription or claims it.
 * @packed
 */
export class Succession {
  private foundAtMs = Infinity;
  private hasDeferred = false;
  private askedAtMs = -Infinity;
  private joinedReign = 0;
  private joinAtMs = 0;

  constructor(
    private readonly subscription: Subscription,
    /** An invited device founds nothing. */
    private readonly mayFound: boolean,
  ) {}

  /** The device has begun to seek a pulse. Boards that share a power switch must not all found at one instant. */
  listen(): void {
    const { context, intervalMs } = this.subscription;
    const share = 0.5 + (randomId(context.platform) & 0xff) / 512;
    this.foundAtMs = this.mayFound ? context.nowMs + Math.floor(Math.min(intervalMs, LISTEN_MS_MAX) * share) : Infinity;
    this.hasDeferred = false;
    this.askedAtMs = -Infinity;
    this.joinedReign = 0;
    context.wake(context.nowMs);
  }

  /** Only once, so that a device which is refused still gets rounds of its own. */
  deferFounding(waitMs: number): void {
    if (!this.hasDeferred)
      this.foundAtMs = Math.max(this.foundAtMs, this.subscription.context.nowMs + waitMs * ADMISSION_WAITS);
    this.hasDeferred = true;
  }

  /** True at most once in a reign's own wait, however many of its members are neighbours. */
  mayJoin(reign: number, waitMs: number): boolean {
    const nowMs = this.subscription.context.nowMs;
    if (reign === this.joinedReign && nowMs < this.joinAtMs) return false;
    this.joinedReign = reign;
    this.joinAtMs = nowMs + waitMs * 0.9;
    return true;
  }

  /** For a device that seeks a pulse or follows one. */
  poll(): void {
    const subscription = this.subscription;
    const { context, round } = subscription;
    const isMember = subscription.isMember();
    if (isMember && !context.isDue(round.startedAtMs + round.waitMs * OVERDUE_WAITS)) return;
    const gapMs = subscription.waitMs() / (isMember ? ASKS_A_WAIT : 1);
    if (context.isDue(this.askedAtMs + gapMs)) {
      this.askedAtMs = context.nowMs;
      context.wake(context.nowMs + gapMs);
      beaconAll(subscription);
    }
    if (isMember) claimIfDue(subscription);
    else if (context.isDue(this.foundAtMs)) found(subscription);
  }
}

function found(subscription: Subscription): void {
  const context = subscription.context;
  adoptRoster(subscription, randomId(context.platform), new MemberSet(1, 0), [subscription.ownEntry()], false, -1);
  subscription.round.heard.assign(1, 0);
  subscription.relay.late.assign(0, 0);
  subscription.possessor = new Possessor(subscription, undefined, context.nowMs);
}

/** Members succeed in the order of their slots. */
function claimIfDue(subscription: Subscription): void {
  const { context, round, roster } = subscription;
  let rank = 0;
  for (let slot = 0; slot < roster.ownSlot; slot++)
    if (slot !== round.possessorSlot && roster.members.has(slot)) rank++;
  if (
    !context.isDue(
      round.startedAtMs + Math.floor(round.waitMs * (CLAIM_WAITS + (CLAIM_SPREAD_WAITS * rank) / (rank + 3))),
    )
  )
    return;
  subscription.possessor = new Possessor(subscription, readSection(round.pulse, PulseAt.State), context.nowMs);
  subscription.possessor.rank = rank;
}
