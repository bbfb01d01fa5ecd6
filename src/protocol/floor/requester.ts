// The asking side of a hand-over.
import type { Bytes } from "../base/bytes.js";
import { Channel } from "../groups/message.js";
import { sendsLeft } from "../groups/outbox.js";
import { groupOf } from "../groups/tuple.js";
import { Body, bodyOf, Grant, sendMessage, Verb } from "./messages.js";
import { ASK_WAITS, DRIFT_MARGIN, FENCE_MAX } from "./rules.js";
import type { Tenancy } from "./state.js";
import { holderSlot, State, Wish } from "./state.js";
import { becomeHolder, isWanted, outputsNeed, queueRelease, stampNow, tell, waitOut, withdraw } from "./tenure.js";

/** How often those ask again whose turn is not next. The holder's application may prefer one of them. */
const QUEUE_WAITS = 8;

function ask(floor: Tenancy): void {
  const body = bodyOf(floor, Verb.Request, [stampNow(floor)]);
  floor.state[State.AskedAtMs] = floor.context.nowMs;
  floor.asking = sendMessage(floor, groupOf(`floor.${floor.name}.holder`), body, ASK_WAITS * floor.carrier.waitMs, () =>
    endAsking(floor),
  );
}

function endAsking(floor: Tenancy): void {
  floor.asking = undefined;
  floor.context.wakeNow();
}

function stopAsking(floor: Tenancy): void {
  if (floor.asking) floor.groups.cancel(floor.asking);
  floor.asking = undefined;
}

/** Asks the holder whenever that is due. With no holder known, the waiter's claim alone does the work. */
export function pollRequest(floor: Tenancy): void {
  const carrier = floor.carrier;
  const context = carrier.context;
  const state = floor.state;
  if (state[State.Fence] !== 0 || (state[State.Wish] !== Wish.Asked && !outputsNeed(floor))) return stopAsking(floor);
  // All waiters learn at one moment that the last place is taken. Their claims find out whose turn it is to ask.
  if (state[State.IsShy])
    state[State.AskedAtMs] = Math.max(state[State.AskedAtMs], context.nowMs - ASK_WAITS * carrier.waitMs);
  if (floor.asking || state[State.IsShy] || holderSlot(floor) < 0) return;
  // Where time is short, those that began to wait together do not ask together.
  const queueWaits = QUEUE_WAITS + (carrier.round.isStrained() ? carrier.roster.ownSlot & 15 : 0);
  const waits = state[State.FirstWaiter] === context.id ? ASK_WAITS : queueWaits;
  if (!context.isDue(state[State.AskedAtMs] + waits * carrier.waitMs)) return;
  if (sendsLeft(floor.groups, Channel.Floors) > 0) ask(floor);
}

/** False if the grant is not one to take, and so must not be acknowledged. */
function takeGrant(floor: Tenancy, askedAtMs: number, grant: number[]): boolean {
  const nowMs = floor.context.nowMs;
  const state = floor.state;
  const token = grant[Grant.Token];
  const fence = grant[Grant.Fence];
  if (state[State.Fence] !== 0 || token === 0 || fence <= 0 || fence > FENCE_MAX) return false;
  // Taken twice, a grant would revive a holder that has passed the floor on. The time decides after voters lost their fences.
  if (fence <= state[State.TakenFence] && askedAtMs <= state[State.TakenAtMs]) return false;
  state[State.TakenFence] = Math.max(fence, state[State.TakenFence]);
  state[State.TakenAtMs] = nowMs;
  state[State.Holder] = 0;

  const leftMs = Math.min(grant[Grant.LeftMs], state[State.LeaseMs]);
  const fromMs = askedAtMs - DRIFT_MARGIN * leftMs;
  waitOut(floor, grant[Grant.SettleMs]);
  if (!isWanted(floor) || fromMs + leftMs <= nowMs) queueRelease(floor, token, fence);
  else {
    withdraw(floor);
    state[State.Token] = token;
    state[State.OriginMs] = fromMs - grant[Grant.Stamp];
    becomeHolder(floor, fence, fromMs + leftMs);
  }
  return true;
}

/** Takes a grant or a denial, if it answers a request of this boot. */
export function takeAnswer(floor: Tenancy, body: Bytes, words: number[]): boolean {
  const askedAtMs = body.getAt(Body.AskedAtMs, "f64");
  if (body.getAt(Body.Boot, "i32") !== floor.context.boot || !(askedAtMs <= floor.context.nowMs)) return false;
  if (body[Body.Verb] === Verb.Grant) return takeGrant(floor, askedAtMs, words);
  if (askedAtMs === floor.state[State.AskedAtMs] && !floor.isHeld()) tell(floor, "denied");
  return true;
}
