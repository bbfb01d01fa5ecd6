// The receiving side: who takes a message, and what its sender is told.
import type { Bytes } from "../base/bytes.js";
import { idOf } from "../base/context.js";
import { Drop } from "../base/drops.js";
import { Service } from "../following/rider.js";
import { At, channelIn, Flag, hasFlag, Kind, NEEDS_NONE, readMessage, writeReply } from "./frame.js";
import type { GroupsState } from "./state.js";
import { FORWARDS_MAX } from "./limits.js";
import type { Message } from "./message.js";
import { ANY, Channel } from "./message.js";
import { admit, entryOf, isOvertaken, keep, markTaken, NO_ENTRY, secondOf, Standing, standingOf } from "./streams.js";
import type { Interest } from "./tuple.js";
import { channelOf, isBridge, matches } from "./tuple.js";

/** Sends to one member, which may be this device. */
export function sendTo(groups: GroupsState, deviceId: number, payload: Bytes): void {
  const carrier = groups.carrier;
  if (deviceId === carrier.context.id) return groups.onRouted(deviceId, payload);
  carrier.routeTo(Service.Groups, carrier.roster.slotOf(deviceId), payload);
}

function takersOf(groups: GroupsState, message: Message): Interest[] {
  const context = groups.carrier.context;
  const device = message.to.device;
  const isForThisDevice = device === ANY || device === context.name;
  const mayCross =
    !message.isRelayed &&
    (device === ANY || (!isForThisDevice && groups.carrier.roster.slotOf(idOf(context.platform, device)) < 0));
  const channel = channelIn(message.frame);
  return groups.interests.filter(
    (interest) =>
      channelOf(interest) === channel &&
      (isBridge(interest) ? mayCross : isForThisDevice) &&
      matches(interest, message.to),
  );
}

function answer(groups: GroupsState, message: Message, isRepeat: boolean): void {
  if (message.frame[At.Needed] === NEEDS_NONE || (groups.deferrals && groups.deferrals.holds(message, isRepeat)))
    return;
  const reply = writeReply(message.frame, Kind.Acknowledgement);
  sendTo(groups, message.senderId, reply);
  // A repeat shows that the way back loses datagrams.
  if (isRepeat) sendTo(groups, message.senderId, reply);
}

function challenge(groups: GroupsState, message: Message): void {
  const context = groups.carrier.context;
  const frame = message.frame.slice();
  frame[At.Kind] = Kind.Challenge;
  frame.setAt(At.TicketBoot, "i32", context.boot);
  frame.setAt(At.TicketSecond, "u32", secondOf(context.nowMs));
  sendTo(groups, message.senderId, frame);
}

/** Offers it to each interest, in the order in which they were taken, until one accepts. */
function offer(groups: GroupsState, takers: Interest[], message: Message): boolean {
  for (const interest of takers) {
    if (groups.interests.indexOf(interest) < 0) continue;
    if (interest.handler(message) !== false) return true;
    if (groups.deferrals) groups.deferrals.forget(message.frame);
  }
  return false;
}

export function receiveMessage(groups: GroupsState, fromId: number, frame: Bytes): void {
  const context = groups.carrier.context;
  const streams = groups.streams;
  const message = readMessage(context.platform, frame);
  if (message === undefined) return context.drop(Drop.Malformed, fromId);
  if (channelIn(frame) === Channel.Upkeep) {
    offer(groups, takersOf(groups, message), message);
    return;
  }

  let entry = entryOf(streams, frame);
  const standing = standingOf(context, streams, entry, frame);
  if (standing === Standing.Stale) return;
  if (standing === Standing.Taken) {
    keep(context, streams, entry, frame);
    return answer(groups, message, true);
  }
  const takers = takersOf(groups, message);
  if (takers.length === 0) {
    if (hasFlag(frame, Flag.AnswerAnyway)) sendTo(groups, message.senderId, writeReply(frame, Kind.NotInGroup));
    return;
  }
  if (standing === Standing.Doubtful) return challenge(groups, message);
  // Its successor may be here already. If the sender still waits, it sends a newer copy.
  if (hasFlag(frame, Flag.Ordered) && isOvertaken(streams, frame)) return;

  if (entry === NO_ENTRY) entry = admit(context, streams, frame);
  if (entry === NO_ENTRY) return context.drop(Drop.SendsFull, message.senderId);
  // Before the handler runs: what it sends to this device must not take the entry.
  keep(context, streams, entry, frame);
  if (!offer(groups, takers, message)) return;
  markTaken(streams, entry, frame);
  answer(groups, message, false);
}

/** From a handler that declines: passes the message on, so that the member in `slot` answers the first sender. */
export function forward(groups: GroupsState, message: Message, slot: number): void {
  const frame = message.frame.slice();
  if (frame[At.Forwards] >= FORWARDS_MAX) return;
  frame[At.Forwards] += 1;
  groups.carrier.routeTo(Service.Groups, slot, frame);
}
