// Carries payloads across hops: up to the parent, or back along the ways that replies came. It neither retries nor
// acknowledges.
import type { Bytes } from "../base/bytes.js";
import { Drop } from "../base/drops.js";
import { Frame, newFrame } from "../base/frames.js";
import { PAYLOAD_BYTES_MAX } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";
import { readMemberSet } from "../base/member-set.js";
import { sendFrame } from "../synapse/synapse.js";
import type { Edge } from "./edges.js";
import type { Member } from "./member.js";
import { Service } from "./rider.js";

export const enum RoutedAt {
  Service = 5,
  HopsLeft = 6,
  From = 7,
  To = 11,
  Payload = 19,
}

function forward(member: Member, frame: Bytes, to: MemberSet, from: Edge | undefined): void {
  const { context, roster, leader } = member;
  const parent = member.exchange.parent;
  to.assign(to.low & roster.members.low, to.high & roster.members.high);
  to.remove(roster.ownSlot);
  if (leader) return leader.forwardFrame(frame, to, from);
  if (from || to.isEmpty()) return;
  to.write(frame, RoutedAt.To);
  if (parent) sendFrame(context, parent.synapse, frame);
  else context.drop(Drop.NoRoute);
}

/** It may change `to`. */
export function startRoute(member: Member, service: Service, to: MemberSet, payload: Bytes): void {
  const context = member.context;
  if (payload.length > PAYLOAD_BYTES_MAX) return context.drop(Drop.TooLarge);
  if (!member.isMember) return;
  const frame = newFrame(member, Frame.Routed, RoutedAt.Payload + payload.length);
  frame[RoutedAt.Service] = service;
  // Ways from two rounds can form a loop for a moment.
  frame[RoutedAt.HopsLeft] = member.roster.members.count();
  frame.setAt(RoutedAt.From, "i32", context.id);
  frame.blitAt(RoutedAt.Payload, payload, 0, payload.length);
  forward(member, frame, to, undefined);
}

export function receiveRouted(member: Member, edge: Edge, frame: Bytes): boolean {
  if (frame.length < RoutedAt.Payload) return false;
  if (!member.isMember || edge.slot < 0) return true;
  const to = readMemberSet(frame, RoutedAt.To);
  const isForMe = to.has(member.roster.ownSlot);
  if (frame[RoutedAt.HopsLeft] > 1) {
    frame[RoutedAt.HopsLeft]--;
    forward(member, frame, to, edge);
  }
  if (!isForMe) return true;
  const service = frame[RoutedAt.Service];
  const fromId = frame.getAt(RoutedAt.From, "i32");
  const payload = frame.slice(RoutedAt.Payload);
  if (service === Service.Groups && member.groups) member.groups.onRouted(fromId, payload);
  else if (service === Service.Floors && member.floors) member.floors.onRouted(fromId, payload);
  else if (service === Service.Handover && member.leader) return member.leader.takeHandover(fromId, payload);
  return service <= Service.Handover;
}
