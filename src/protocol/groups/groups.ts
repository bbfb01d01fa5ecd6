import type { Bytes } from "../base/bytes.js";
import { randomId } from "../base/context.js";
import { Drop } from "../base/drops.js";
import type { MemberSet } from "../base/member-set.js";
import type { Carrier, SlottedRider } from "../following/rider.js";
import type { Deferrals } from "./deferrals.js";
import { At, Kind, REPLY_BYTES } from "./frame.js";
import { receiveMessage } from "./inbox.js";
import { find } from "./keys.js";
import type { Handler, InterestOptions, SendOptions, Tuple } from "./message.js";
import { Channel } from "./message.js";
import { announce, beginRound, forgetSlots, hearAnnouncement, mergeReports, publish } from "./naming.js";
import { pollSends, startSend, vouch } from "./outbox.js";
import { newStreams } from "./streams.js";
import type { GroupsState, Send } from "./state.js";
import { Naming } from "./state.js";
import { forgetAnswers, receiveReply, withdraw } from "./tally.js";
import { channelOf, checkInstance, checkType, Interest, isBridge, reaches } from "./tuple.js";

function countInterests(groups: GroupsState): number {
  let count = 0;
  for (const interest of groups.interests) if (channelOf(interest) === Channel.Application) count++;
  return count;
}

/**
 * One subscription's type-groups. Callbacks must not throw.
 * @packed
 */
export class Groups implements GroupsState, SlottedRider {
  isIdle = true;
  interests: Interest[] = [];
  sends: Send[] = [];
  deferrals: Deferrals | undefined = undefined;
  twin: GroupsState | undefined = undefined;
  readonly naming: Naming;
  readonly streams: Bytes;
  stream: number;
  sequence = 0;

  constructor(readonly carrier: Carrier) {
    this.naming = new Naming(carrier.context);
    this.streams = newStreams(carrier.context);
    this.stream = randomId(carrier.context.platform);
  }

  /** Takes an interest. It throws a RangeError at a bad type or instance, or at one interest too many. */
  listen(type: string, handler: Handler, options?: InterestOptions): Interest {
    const context = this.carrier.context;
    const given = options || {};
    const channel = given.channel || Channel.Application;
    const instance = given.instance === undefined ? 1 : given.instance;
    checkType(context.platform, type, channel);
    checkInstance(instance);
    const twin = this.twin;
    const held = countInterests(this) + (twin ? countInterests(twin) : 0);
    if (channel === Channel.Application && held >= context.capacity.interests) {
      context.drop(Drop.InterestsFull);
      throw new RangeError(`no room for an interest in "${type}": ${held} is the limit; drop one first`);
    }
    const interest = new Interest(type, handler, instance, channel, given.bridge === true);
    this.interests.push(interest);
    if (channel === Channel.Application || channel === Channel.Notices) {
      this.naming.mustCheck = true;
      this.naming.mustAnnounce = true;
      this.isIdle = false;
      context.wakeNow();
    }
    return interest;
  }

  /** Drops an interest at once. Dropping it again does nothing. */
  unlisten(interest: Interest): void {
    this.interests = this.interests.filter((other) => other !== interest);
    if (channelOf(interest) !== Channel.Floors) this.naming.mustCheck = true;
    this.isIdle = false;
  }

  /**
   * Sends bytes, or text as UTF-8. It throws a RangeError, and sends nothing, at a bad address, an oversized body or a
   * full queue. An unreliable message leaves, and reaches this device's own interests, before the call returns
   * `undefined`; a reliable one leaves at the next poll.
   */
  send(to: Tuple, body: Bytes | string, options?: SendOptions): Send | undefined {
    const bytes = typeof body === "string" ? this.carrier.context.platform.encode(body) : body;
    return startSend(this, to, bytes, options || {});
  }

  /** Stops repeating a message, without an outcome. Copies that have left may still arrive. */
  cancel(send: Send): void {
    withdraw(this, send);
  }

  /** Who is in a group, as far as is known, not counting bridges. A full directory adds some who are not. */
  members(type: string): string[] {
    const carrier = this.carrier;
    const context = carrier.context;
    checkType(context.platform, type, Channel.Application);
    const listed = carrier.isMember ? carrier.roster.namesOf(find(this, type, false)) : [];
    const names = listed.filter((name) => name !== context.name);
    const isOwn = this.interests.some(
      (interest) => channelOf(interest) === Channel.Application && !isBridge(interest) && reaches(type, interest.type),
    );
    if (isOwn) names.push(context.name);
    return names;
  }

  onRoster(changed: MemberSet): void {
    this.isIdle = false;
    forgetSlots(this.naming, changed);
    for (const send of this.sends) forgetAnswers(send, changed);
  }

  pulseCargo(): Bytes | undefined {
    return publish(this.naming);
  }

  onPulse(cargo: Bytes | undefined): void {
    const naming = this.naming;
    beginRound(this, cargo);
    this.isIdle = naming.version === 0 && !naming.mustCheck && !naming.mustAnnounce && naming.recentPulses === 0;
  }

  replyCargo(): Bytes | undefined {
    return this.naming.reports;
  }

  mergeReply(cargo: Bytes): void {
    this.isIdle = false;
    mergeReports(this, cargo);
  }

  onRouted(fromId: number, payload: Bytes): void {
    this.isIdle = false;
    const kind = payload.length < REPLY_BYTES ? 0 : payload[At.Kind];
    if (kind === Kind.Message) receiveMessage(this, fromId, payload);
    else if (kind >= Kind.Acknowledgement && kind <= Kind.NotInGroup) receiveReply(this, fromId, payload);
    else if (kind === Kind.Challenge) vouch(this, fromId, payload);
    else if (kind === Kind.Announcement) hearAnnouncement(this, fromId, payload);
    else this.carrier.context.drop(Drop.Malformed, fromId);
  }

  poll(): void {
    if (this.naming.mustAnnounce) announce(this);
    if (this.sends.length > 0) pollSends(this);
  }
}
