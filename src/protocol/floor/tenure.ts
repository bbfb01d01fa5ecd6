import { randomId } from "../base/context.js";
import { invariant } from "../base/invariant.js";
import { ASK_WAITS, RESTART_MS } from "./rules.js";
import type { FloorChange, Tenancy } from "./state.js";
import { Candidacy, State, Wish } from "./state.js";

const STAMP_RANGE = 2147483648;

/** A time as the 31 bits that travel. */
function stampOf(ms: number): number {
  return Math.floor(ms) - Math.floor(ms / STAMP_RANGE) * STAMP_RANGE;
}

/** The age of this device's token. */
export function stampNow(floor: Tenancy): number {
  return stampOf(floor.context.nowMs - floor.state[State.OriginMs]);
}

/** When a lease ends that votes on this stamp have earned: it counts from when the claim was made. */
export function leaseEndMs(floor: Tenancy, stamp: number): number {
  const state = floor.state;
  const ageMs = Math.floor(floor.context.nowMs - state[State.OriginMs]);
  return state[State.OriginMs] + ageMs - stampOf(ageMs - stamp) + state[State.LeaseMs];
}

/** How much longer outputs must stay off. */
export function settleMs(floor: Tenancy): number {
  return Math.max(0, Math.ceil(floor.state[State.SettledAtMs] - floor.context.nowMs));
}

/** Keeps outputs off for that long: this device's, and those of whoever it passes the floor to. */
export function waitOut(floor: Tenancy, ms: number): void {
  floor.state[State.SettledAtMs] = floor.context.nowMs + Math.max(settleMs(floor), Math.min(ms, RESTART_MS));
}

export function wake(floor: Tenancy): void {
  floor.polling.isIdle = false;
  floor.context.wakeNow();
}

export function tell(floor: Tenancy, change: FloorChange): void {
  if (floor.listeners.onChange) floor.listeners.onChange(floor, change);
}

export function outputsNeed(floor: Pick<Tenancy, "outputs">): boolean {
  for (const output of floor.outputs) if (output.needsFloor()) return true;
  return false;
}

export function isWanted(floor: Tenancy): boolean {
  return floor.state[State.Wish] >= Wish.TakeBack || outputsNeed(floor);
}

/** Queues the word that nobody will use this token again, so that voters need not sit out their promises. */
export function queueRelease(floor: Tenancy, token: number, fence: number): void {
  const state = floor.state;
  state[State.Released] = token;
  state[State.ReleasedFence] = fence;
  state[State.ReleasedAtMs] = floor.context.nowMs;
  state[State.News] = 1;
  wake(floor);
}

/** Abandons the token with which this device waits. It never wins after this. */
export function withdraw(floor: Tenancy): void {
  const state = floor.state;
  if (state[State.Candidacy] !== Candidacy.Unclaimed) queueRelease(floor, state[State.Token], 0);
  state[State.Candidacy] = Candidacy.Unclaimed;
  state[State.Token] = 0;
  wake(floor);
}

/** Waits on with a new token, and keeps its place in the queue. */
export function standAgain(floor: Tenancy): void {
  withdraw(floor);
  floor.state[State.PassedWins] = 0;
  floor.state[State.Token] = randomId(floor.context.platform);
}

/** `Token` and `OriginMs` are set already. */
export function becomeHolder(floor: Tenancy, fence: number, untilMs: number): void {
  const state = floor.state;
  invariant(state[State.Fence] === 0 && state[State.Token] !== 0, "a lease is never resumed, and always has a token");
  state[State.Fence] = fence;
  state[State.UntilMs] = untilMs;
  state[State.Candidacy] = Candidacy.Unclaimed;
  if (state[State.Wish] === Wish.TakeBack) state[State.Wish] = Wish.Asked;
  if (state[State.Wish] === Wish.InDoubt) state[State.Wish] = Wish.None;
  wake(floor);
  tell(floor, "gained");
}

/** Stops holding, outputs first. The caller passes the token on, and then tells the application. */
export function stepDown(floor: Tenancy, wish: Wish): void {
  const state = floor.state;
  state[State.Wish] = wish;
  state[State.Token] = 0;
  state[State.Fence] = 0;
  state[State.UntilMs] = 0;
  state[State.Holder] = 0;
  floor.plea = undefined;
  for (const output of floor.outputs) output.poll();
  wake(floor);
}

/** Ends a holding that has no successor. */
export function giveUp(floor: Tenancy): void {
  queueRelease(floor, floor.state[State.Token], floor.state[State.Fence]);
  stepDown(floor, Wish.None);
  tell(floor, "lost");
}

/** Brings the floor in line with the clock and the wishes. Whatever acts as holder calls this first: it may have been frozen. */
export function review(floor: Tenancy): void {
  const context = floor.context;
  const state = floor.state;
  if (state[State.Fence] !== 0 && (context.isDue(state[State.UntilMs]) || !isWanted(floor))) giveUp(floor);
  if (state[State.Fence] !== 0) return;
  if (!isWanted(floor)) {
    if (state[State.Token] !== 0) withdraw(floor);
  } else if (state[State.Token] === 0) {
    standAgain(floor);
    state[State.OriginMs] = context.nowMs;
    // Where time is short, the claim finds out for free whose turn is next.
    state[State.AskedAtMs] = floor.carrier.round.isStrained()
      ? context.nowMs - ASK_WAITS * floor.carrier.waitMs
      : -Infinity;
    state[State.News] = 1;
  }
}
