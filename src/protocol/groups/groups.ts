import type { Bytes } from "../base/bytes.js";
import { randomId } from "../base/context.js";
import { Drop } from "../base/drops.js";
import type { MemberSet } from "../base/member-set.js";
import type { Rider } from "../following/rider.js";
import type { Subscription } from "../subscription.js";
import type { Deferrals } from "./deferrals.js";
import { At, Kind, REPLY_BYTES } from "./frame.js";
import { receiveMessage } from "./inbox.js";
import { find } from "./keys.js";
import type { Handler, InterestOptions, SendOptions, Tuple } from "./message.js";
import { Channel } from "./message.js";
import { announce, beginRound, forgetSlots, hearAnnouncement, mergeReports, Naming, publish } from "./naming.js";
import { pollSends, startSend, vouch } from "./outbox.js";
import { newStreams } from "./streams.js";
import type { Send } from "./tally.js";
import { forgetAnswers, namesOf, receiveReply, withdraw } from "./tally.js";
import { channelOf, checkInstance, checkType, Interest, isBridge, reaches } from "./tuple.js";

function countInterests(groups: Groups): number {
  let count = 0;
  for (const interest of groups.interests) if (channelOf(interest) === Channel.Application) count++;
  return count;
}

/** One subscription's type-groups. The fields are shared by the files of this folder. Callbacks must not throw. */
export class Groups implements Rider {
  interests: Interest[] = [];
  sends: Send[] = [];
  /** The first `defer` makes it, so that a program without one carries none of its code. */
  deferrals: Deferrals | undefined = undefined;
  readonly naming: Naming;
  /** What this device has taken from others. */
  readonly streams: Bytes;
  /** The number of this device's newest message. */
  stream: number;
  sequence = 0;

  constructor(readonly subscription: Subscription) {
    this.naming = new Naming(subscription.context.platform);
    this.streams = newStreams(subscription.context);
    this.stream = randomId(subscription.context.platform);
  }

  /** Takes an interest. It throws a RangeError at a bad type or instance, or at one interest too many. */
  listen(type: string, handler: Handler, options?: InterestOptions): Interest {
    const context = this.subscription.context;
    const given = options || {};
    const channel = given.channel || Channel.Application;
    const instance = given.instance === undefined ? 1 : given.instance;
    checkType(context.platform, type, channel);
    checkInstance(instance);
    const twin = this.subscription.twin;
    const held = countInterests(this) + (twin ? countInterests(twin.groups) : 0);
    if (channel === Channel.Application && held >= context.capacity.interests) {
      context.drop(Drop.InterestsFull);
      throw new RangeError(`no room for an interest in "${type}": ${held} is the limit; drop one first`);
    }
    const interest = new Interest(type, handler, instance, channel, given.bridge === true);
    this.interests.push(interest);
    if (channel === Channel.Application || channel === Channel.Notices) {
      this.naming.mustCheck = true;
      this.naming.mustAnnounce = true;
      context.wake(context.nowMs);
    }
    return interest;
  }

  /** Drops an interest at once. Dropping it again does nothing. */
  unlisten(interest: Interest): void {
    this.interests = this.interests.filter((other) => other !== interest);
    if (channelOf(interest) !== Channel.Floors) this.naming.mustCheck = true;
  }

  /**
   * Sends bytes, or text as UTF-8. It throws a RangeError, and sends nothing, at a bad address, an oversized body or a
   * full queue. An unreliable message leaves, and reaches this device's own interests, before the call returns
   * `undefined`; a reliable one leaves at the next poll.
   */
  send(to: Tuple, body: Bytes | string, options?: SendOptions): Send | undefined {
    const bytes = typeof body === "string" ? this.subscription.context.platform.encode(body) : body;
    return startSend(this, to, bytes, options || {});
  }

  /** Stops repeating a message, without an outcome. Copies that have left may still arrive. */
  cancel(send: Send): void {
    withdraw(this, send);
  }

  /** Who is in a group, as far as is known, not counting bridges. A full directory adds some who are not. */
  members(type: string): string[] {
    const subscription = this.subscription;
    const context = subscription.context;
    checkType(context.platform, type, Channel.Application);
    const listed = subscription.isMember() ? namesOf(this, find(this, type, false)) : [];
    const names = listed.filter((name) => name !== context.name);
    const isOwn = this.interests.some(
      (interest) => channelOf(interest) === Channel.Application && !isBridge(interest) && reaches(type, interest.type),
    );
    if (isOwn) names.push(context.name);
    return names;
  }

  onRoster(changed: MemberSet): void {
    forgetSlots(this.naming, changed);
    for (const send of this.sends) forgetAnswers(send, changed);
  }

  pulseCargo(): Bytes | undefined {
    return publish(this.naming);
  }

  onPulse(cargo: Bytes | undefined): void {
    beginRound(this, cargo);
  }

  replyCargo(): Bytes | undefined {
    return this.naming.reports;
  }

  mergeReply(cargo: Bytes): void {
    mergeReports(this, cargo);
  }

  onRouted(fromId: number, payload: Bytes): void {
    const kind = payload.length < REPLY_BYTES ? 0 : payload[At.Kind];
    if (kind === Kind.Message) receiveMessage(this, fromId, payload);
    else if (kind >= Kind.Acknowledgement && kind <= Kind.NotInGroup) receiveReply(this, fromId, payload);
    else if (kind === Kind.Challenge) vouch(this, fromId, payload);
    else if (kind === Kind.Announcement) hearAnnouncement(this, fromId, payload);
    else this.subscription.context.drop(Drop.Malformed, fromId);
  }

  poll(): void {
    if (this.naming.mustAnnounce) announce(this);
    if (this.sends.length > 0) pollSends(this);
  }
}
