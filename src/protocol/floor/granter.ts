// The holder's side of a hand-over.
import { forward } from "../groups/inbox.js";
import type { Message } from "../groups/message.js";
import { Channel } from "../groups/message.js";
import { sendsLeft } from "../groups/outbox.js";
import { noteFirstWaiter, noteHolder } from "./election.js";
import { bodyOf, managerAt, report, sendMessage, Verb } from "./messages.js";
import { lastOfBlock } from "./rules.js";
import type { Tenancy } from "./state.js";
import { holderSlot, State, Wish } from "./state.js";
import { giveUp, outputsNeed, review, settleMs, stampNow, stepDown, tell } from "./tenure.js";

/** Waiters whose requests are closer together than this many waits are served as they come. */
const TIE_WAITS = 1;

function agrees(floor: Tenancy, requester: string): boolean {
  return !floor.decide || floor.decide(requester);
}

/** True if the application would grant the floor to a device that has waited clearly longer, and is about to ask again. */
function isOutOfTurn(floor: Tenancy, request: Message, waitedMs: number): boolean {
  const { carrier, state } = floor;
  // One that has just won was the first itself. If this round does not say who is next, one from the queue must wait.
  if (state[State.FirstWaiter] === floor.context.id) noteFirstWaiter(floor, floor.polling.claims);
  const first = state[State.FirstWaiter];
  if (first === floor.context.id) return waitedMs > TIE_WAITS * carrier.waitMs;
  const slot = first === request.senderId ? -1 : carrier.roster.slotOf(first);
  const isAhead = first !== 0 && slot >= 0 && state[State.FirstWaitedMs] > waitedMs + TIE_WAITS * carrier.waitMs;
  return isAhead && agrees(floor, carrier.roster.nameAt(slot));
}

/** A granter never resumes its lease. If the grant timed out, it stands for a vote, which it can win only once the grant is void. */
function endDoubt(floor: Tenancy, acknowledged: boolean): void {
  if (floor.state[State.Wish] !== Wish.InDoubt) return;
  floor.state[State.Wish] = acknowledged ? Wish.None : Wish.TakeBack;
  review(floor);
}

function grant(floor: Tenancy, request: Message): void {
  const state = floor.state;
  const token = state[State.Token];
  const fence = state[State.Fence] + 1;
  const leftMs = state[State.UntilMs] - floor.context.nowMs;
  const words = [token, fence, stampNow(floor) + 1, Math.floor(leftMs), settleMs(floor)];
  stepDown(floor, Wish.InDoubt);
  noteHolder(floor, request.senderId, token, fence);
  state[State.Successor] = request.senderId;
  // A reliable message leaves at the next poll, so the application has stopped by then.
  const body = bodyOf(floor, Verb.Grant, words, request.body);
  sendMessage(floor, managerAt(floor, request.from.device), body, leftMs, (acknowledged) =>
    endDoubt(floor, acknowledged),
  );
  tell(floor, "lost");
}

/** Only the holder is in the holder's group. False leaves the request unacknowledged, so that it is repeated. */
export function takeRequest(floor: Tenancy, request: Message, waitedMs: number): boolean {
  const carrier = floor.carrier;
  const state = floor.state;
  const slot = carrier.roster.slotOf(request.senderId);
  if (slot < 0 || request.senderId === floor.context.id) return false;
  // The roster's name is one that an answer can be sent to, whatever the request says.
  request.from.device = carrier.roster.nameAt(slot);
  if (state[State.Fence] === 0) {
    const isSuccessorKnown = state[State.Successor] === state[State.Holder] && state[State.Holder] !== request.senderId;
    if (isSuccessorKnown) forward(floor.groups, request, holderSlot(floor));
    return false;
  }
  const isWilling = !outputsNeed(floor) && !isOutOfTurn(floor, request, waitedMs) && agrees(floor, request.from.device);
  // The application may have released the floor while it decided. Denials leave room for each floor's request or grant.
  const reserved = isWilling ? 0 : floor.context.capacity.floors;
  if (state[State.Fence] === 0 || sendsLeft(floor.groups, Channel.Floors) <= reserved) return false;
  report(floor, "received", Verb.Request, request.from, request.to);
  if (isWilling && state[State.Fence] < lastOfBlock(state[State.Fence])) grant(floor, request);
  else {
    const denial = bodyOf(floor, Verb.Deny, [], request.body);
    sendMessage(floor, managerAt(floor, request.from.device), denial, carrier.waitMs);
    // The next fence is in a block that no majority has stored, so it takes a vote.
    if (isWilling) giveUp(floor);
  }
  return true;
}
