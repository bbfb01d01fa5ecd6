import type { MemberOf, Policy } from "../../src/api/types.js";
import type { Verdict } from "../../src/protocol/observer.js";
import type { Subscription } from "../../src/protocol/subscription.js";
import type { LocalTime } from "../../src/protocol/time/calendar.js";
import { enter } from "../board/run-loop.js";
import { storedNumbers } from "../board/stored.js";
import { localTime } from "../board/time.js";
import { settingOf, watchSettings } from "../board/upkeep.js";
import { watchButtons } from "./buttons.js";
import type { Handler } from "./callbacks.js";
import { asked, guarded, notify } from "./callbacks.js";
import { choiceOf } from "./choices.js";
import type { Floor } from "./floor.js";
import { floorHandleOf } from "./floor.js";
import type { Interest, Message, SendOptions } from "./messages.js";
import { listen, send } from "./messages.js";
import type { Output } from "./outputs.js";
import { allOutputs, handleOf } from "./outputs.js";
import type { Round } from "./round.js";
import { isPresent, RoundInPlace } from "./round.js";

export type { Policy };

/** This board in one subscription. Each `on` method keeps one handler, the last that it was given. */
export interface Member extends MemberOf<Buffer> {
  /** Returns at once. It throws a RangeError at a bad type, an oversized body or a full queue. */
  send(type: string, body: string | Buffer, options?: SendOptions): void;
  output(name: string): Output;
  /** A setting that has `choices`. */
  choice(name: string): string;
  /** Gets the name of a button, once for each press. The device has one such handler. */
  onButton(handler: Handler<string>): void;
  /** A number that outlasts restarts and updates. */
  stored(name: string): number;
  /** A rare change is in flash within seconds, and any within 15 minutes. */
  store(name: string, value: number): void;
  /** The time in the fleet's `timezone`, or `undefined` while the fleet does not know it. */
  time(): LocalTime | undefined;
  /** This board in another of its subscriptions. */
  subscription(name: string): Member;
}

let members: BoardMember[] | undefined;

function unknown(what: string, name: string): RangeError {
  return new RangeError(`this board has no ${what} "${name}"; check the fleet file`);
}

class BoardMember implements Member {
  readonly name: string;
  roundHandler?: Handler<Round>;
  verdictHandler?: Handler<Verdict>;
  isBusy?: boolean;

  constructor(readonly own: Subscription) {
    this.name = own.context.name;
  }

  onRound(handler: Handler<Round>): void {
    this.roundHandler = handler;
  }

  isMember(): boolean {
    return this.own.isMember();
  }

  isPossessor(): boolean {
    return this.own.isPossessor();
  }

  isAlone(): boolean {
    enter();
    return this.own.isAlone();
  }

  leave(): void {
    enter();
    this.own.leave();
  }

  join(): void {
    enter();
    this.own.join();
  }

  add(device: string): boolean {
    enter();
    return this.own.add(device);
  }

  remove(device: string): boolean {
    enter();
    return this.own.remove(device);
  }

  cede(device: string): boolean {
    enter();
    return this.own.cede(device);
  }

  onVerdict(handler: Handler<Verdict>): void {
    this.verdictHandler = handler;
  }

  setPolicy(policy: Policy): void {
    this.own.policy = (assertion, subject, asserter) => asked(() => policy(assertion, subject, asserter));
  }

  setState(text: string): boolean {
    enter();
    return this.own.setState(text);
  }

  listen(type: string, handler: Handler<Message>, instance?: number): Interest {
    return listen(this.own.groups, type, handler, instance);
  }

  send(type: string, body: string | Buffer, options?: SendOptions): void {
    send(this.own.groups, type, body, options || {});
  }

  group(type: string): string[] {
    return this.own.groups.members(type);
  }

  floor(name: string): Floor {
    const floor = this.own.floors.get(name);
    if (!floor) throw unknown("floor", name);
    return floorHandleOf(floor);
  }

  output(name: string): Output {
    for (const output of allOutputs()) if (output.name === name) return handleOf(output);
    throw unknown("output", name);
  }

  setting(name: string): number {
    const value = settingOf(name);
    if (value === undefined) throw unknown("setting", name);
    return value;
  }

  onSetting(handler: Handler<string>): void {
    watchSettings((name) => notify(handler, name));
  }

  choice(name: string): string {
    const choice = choiceOf(name);
    if (choice === undefined) throw unknown("choice", name);
    return choice;
  }

  onButton(handler: Handler<string>): void {
    watchButtons(handler);
  }

  stored(name: string): number {
    return storedNumbers().get(name);
  }

  store(name: string, value: number): void {
    storedNumbers().set(name, value);
  }

  time(): LocalTime | undefined {
    return localTime();
  }

  subscription(name: string): Member {
    for (const subscription of enter().subscriptions) if (subscription.name === name) return memberOf(subscription);
    throw unknown("subscription", name);
  }
}

function find(subscription: Subscription): BoardMember | undefined {
  if (members) for (const member of members) if (member.own === subscription) return member;
  return undefined;
}

export function memberOf(subscription: Subscription): Member {
  const known = find(subscription);
  if (known) return known;
  const member = new BoardMember(subscription);
  if (members) members.push(member);
  else members = [member];
  return member;
}

async function showRound(member: BoardMember, round: RoundInPlace): Promise<void> {
  if (member.roundHandler && isPresent(round)) await guarded(member.roundHandler, round);
  member.isBusy = false;
}

export function tellRound(subscription: Subscription): void {
  const member = find(subscription);
  if (!member || !member.roundHandler || member.isBusy) return;
  member.isBusy = true;
  showRound.start(member, new RoundInPlace(subscription));
}

export function tellVerdict(subscription: Subscription, verdict: Verdict): void {
  const member = find(subscription);
  if (member) notify(member.verdictHandler, verdict);
}
