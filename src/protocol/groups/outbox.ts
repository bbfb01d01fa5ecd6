// The sending side: numbering, order and repetition.
import type { Bytes } from "../base/bytes.js";
import { idOf } from "../base/context.js";
import { Drop } from "../base/drops.js";
import type { MemberSet } from "../base/member-set.js";
import { Service } from "../following/rider.js";
import { audienceOf, knownAudience } from "./audience.js";
import { checkTimeout, compose } from "./compose.js";
import {
  At,
  channelIn,
  Flag,
  hasFlag,
  isSameMessage,
  Kind,
  NEEDS_ALL,
  NEEDS_NONE,
  readMessage,
  sequenceIn,
  streamIn,
} from "./frame.js";
import type { GroupsState } from "./state.js";
import { sendTo } from "./inbox.js";
import { SEQUENCE_MAX, sendsMax, TIMEOUT_INTERVALS, WINDOW } from "./limits.js";
import type { Message, SendOptions, Tuple } from "./message.js";
import { ANY, Channel } from "./message.js";
import { Send } from "./state.js";
import { finish } from "./tally.js";

/** A default timeout has room for about this many tries. Four hops at 20% loss need 40 to fail one time in 100,000. */
const QUICK_TRIES = 56;
const RETRY_MS_MIN = 10;

/** A new stream begins when the window would leave behind a message that is still being sent. */
function assignNumber(groups: GroupsState, frame: Bytes): void {
  if (hasFlag(frame, Flag.Relayed)) return;
  // Nobody remembers upkeep's messages, so they keep sequence 0.
  if (channelIn(frame) !== Channel.Upkeep) {
    const isHeldBack = groups.sends.some((send) => {
      const sequence = sequenceIn(send.frame);
      return sequence > 0 && sequence <= groups.sequence + 1 - WINDOW && streamIn(send.frame) === groups.stream;
    });
    if (isHeldBack || groups.sequence === SEQUENCE_MAX - 1) {
      groups.stream = (groups.stream + 1) | 0 || 1;
      groups.sequence = 0;
    }
    groups.sequence += 1;
    frame.setAt(At.Sequence, "u16", groups.sequence);
  }
  frame.setAt(At.Stream, "i32", groups.stream);
}

/** Sets what is true of a copy as it leaves. */
function stamp(groups: GroupsState, frame: Bytes): void {
  const since = groups.stream - streamIn(frame);
  frame.setAt(At.TimeoutMs, "u32", Math.ceil(deadlineIn(frame) - groups.carrier.context.nowMs));
  frame.setAt(At.StreamsSince, "u16", hasFlag(frame, Flag.Relayed) || since < 0 ? SEQUENCE_MAX : since);
  frame.setAt(At.NewestSequence, "u16", groups.sequence);
}

function deadlineIn(frame: Bytes): number {
  return frame.getAt(At.DeadlineMs, "f64");
}

function retryMs(groups: GroupsState, tries: number): number {
  const { round, tripMs, waitMs } = groups.carrier;
  // Where time is short, silence is more likely a queue than a loss.
  const isStrained = round.isStrained();
  const firstMs = Math.max(RETRY_MS_MIN, (isStrained ? 2 : 1.25) * tripMs);
  const longestMs = isStrained ? waitMs : waitMs / (tries < QUICK_TRIES ? 10 : 2);
  return Math.max(firstMs, Math.min(firstMs * Math.pow(1.25, tries), longestMs));
}

function leaveOut(send: Send, audience: MemberSet): MemberSet {
  audience.subtract(send.acknowledged);
  if (send.options.except) audience.subtract(send.options.except);
  return audience;
}

function transmit(groups: GroupsState, send: Send): void {
  const carrier = groups.carrier;
  const context = carrier.context;
  const ownSlot = carrier.roster.ownSlot;
  const awaited = send.awaited;
  if (send.tries === 0) assignNumber(groups, send.frame);
  stamp(groups, send.frame);
  const copy = send.frame.slice();
  if (send.tries === 0 || awaited.isEmpty()) {
    const audience = audienceOf(groups, (readMessage(context.platform, copy) as Message).to, send);
    audience.subtract(awaited);
    carrier.route(Service.Groups, leaveOut(send, audience), copy);
  }
  send.dueAtMs = context.nowMs + retryMs(groups, send.tries++);
  if (!awaited.isEmpty()) {
    copy[At.Flags] |= Flag.AnswerAnyway;
    carrier.route(Service.Groups, awaited, copy);
  }
  // The sender's own interests count, whether or not it is a member.
  if (!send.options.except || !send.options.except.has(ownSlot)) groups.onRouted(context.id, copy);
}

function countSends(groups: GroupsState, channel: Channel): number {
  let count = 0;
  for (const send of groups.sends) if (channelIn(send.frame) === channel) count++;
  return count;
}

export function sendsLeft(groups: GroupsState, channel: Channel): number {
  const twin = channel === Channel.Application && groups.twin;
  const inFlight = countSends(groups, channel) + (twin ? countSends(twin, channel) : 0);
  return sendsMax(groups.carrier.context.capacity, channel) - inFlight;
}

export function startSend(groups: GroupsState, to: Tuple, body: Bytes, options: SendOptions): Send | undefined {
  const carrier = groups.carrier;
  const context = carrier.context;
  const timeoutMs = options.timeoutMs === undefined ? TIMEOUT_INTERVALS * carrier.waitMs : options.timeoutMs;
  checkTimeout(timeoutMs);
  const frame = compose(context, to, body, options);
  const channel = channelIn(frame);
  const send = new Send(frame, options);
  frame.setAt(At.DeadlineMs, "f64", context.nowMs + timeoutMs);
  if (send.needed === NEEDS_NONE) {
    transmit(groups, send);
    return undefined;
  }
  if (sendsLeft(groups, channel) <= 0) {
    context.drop(Drop.SendsFull);
    const most = sendsMax(context.capacity, channel);
    throw new RangeError(`${most} reliable sends are in flight, which is the limit; wait for one to end`);
  }
  if (hasFlag(frame, Flag.Ordered))
    send.lane = idOf(context.platform, `${channel} ${to.instance} ${to.type} ${to.device}`);
  if (send.needed === NEEDS_ALL) {
    send.needed = 1;
    if (to.device === ANY && carrier.isMember) {
      send.awaited.unite(knownAudience(groups, to, options));
      send.awaited.add(carrier.roster.ownSlot);
      leaveOut(send, send.awaited);
    }
  }
  groups.sends.push(send);
  context.wakeNow();
  return send;
}

function isNextInLane(groups: GroupsState, send: Send): boolean {
  return groups.sends.find((other) => other === send || (send.lane !== 0 && other.lane === send.lane)) === send;
}

export function pollSends(groups: GroupsState): void {
  const context = groups.carrier.context;
  // Callbacks may start and end sends meanwhile.
  for (const send of groups.sends.slice(0)) {
    if (context.isDue(deadlineIn(send.frame))) finish(groups, send, false);
    else if (context.isDue(send.dueAtMs) && isNextInLane(groups, send)) {
      transmit(groups, send);
      context.wake(send.dueAtMs);
    }
  }
}

/** Sends a challenged message again with the receiver's ticket, unless its time is over. */
export function vouch(groups: GroupsState, fromId: number, challenge: Bytes): void {
  const context = groups.carrier.context;
  if (challenge.length < At.Texts) return context.drop(Drop.Malformed, fromId);
  if (challenge.getAt(At.SenderBoot, "i32") !== context.boot || !(context.nowMs < deadlineIn(challenge))) return;
  const send = groups.sends.find((other) => isSameMessage(other.frame, challenge));
  // Later copies carry the ticket too, so that a lossy path need not be crossed four times in a row.
  if (send) send.frame.blitAt(At.TicketBoot, challenge, At.TicketBoot, 8);
  else if (challenge[At.Needed] !== NEEDS_NONE) return;
  const frame = challenge.slice();
  frame[At.Kind] = Kind.Message;
  stamp(groups, frame);
  sendTo(groups, fromId, frame);
}
