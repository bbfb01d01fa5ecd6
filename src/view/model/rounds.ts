import type { FeedEvent } from "../feed.js";
import { log, logOnce, quote } from "./log.js";
import {
  append,
  deviceOf,
  hasMark,
  Mark,
  type Picture,
  type Round,
  ROUNDS_MAX,
  subscriptionOf,
  LIST_MAX,
  type Subscription,
} from "./picture.js";

type RoundEvent = Extract<FeedEvent, { round: string }>;

export function applyRoundEvent(picture: Picture, event: RoundEvent): void {
  const subscription = subscriptionOf(picture, event.subscription);
  const round = subscription.rounds.findLast(({ name }) => name === event.round) ?? openRound(picture, event);
  if (!round) return;
  if (event.event === "pulse") {
    const index = mark(round, event.device, Mark.Got | Mark.Reported);
    if (index >= 0 && event.via !== undefined) round.via[index] = round.members.indexOf(event.via);
  } else if (event.event === "receipt") {
    mark(round, event.device, Mark.Receipt);
    round.hasReceipt = true;
  } else {
    round.isClosed = true;
    if (event.slowed && (!round.slowed || event.device === round.possessor)) round.slowed = event.slowed;
    for (const name of event.heard ?? []) {
      const index = mark(round, name, Mark.Got);
      if (index >= 0 && event.readings && Object.hasOwn(event.readings, name)) {
        round.readings[index] = event.readings[name];
      }
    }
  }
  if (subscription.unanswered.length > 0) logAnswers(picture, subscription, round);
}

/** Any name can be put in a roster, so a device has joined only once it has been heard there. */
function logAnswers(picture: Picture, subscription: Subscription, round: Round): void {
  const heard = subscription.unanswered.filter((name) => hasMark(round, name, Mark.Got));
  subscription.unanswered = subscription.unanswered.filter((name) => !heard.includes(name));
  logOnce(picture, "good", heard, `joined the roster${whereOf(picture, subscription)}`);
}

function whereOf({ subscriptions }: Picture, { name }: Subscription): string {
  return subscriptions.length > 1 ? ` in ${name}` : "";
}

function mark(round: Round, device: string, marks: number): number {
  const index = round.members.indexOf(device);
  if (index >= 0) round.marks[index] |= marks;
  return index;
}

function openRound(picture: Picture, event: RoundEvent): Round | undefined {
  if (event.event !== "pulse") return undefined;
  const { possessor, members, wait } = event;
  if (possessor === undefined || members === undefined || wait === undefined) return undefined;
  const subscription = subscriptionOf(picture, event.subscription);
  const round: Round = {
    name: event.round,
    atMs: event.t,
    possessor,
    waitMs: wait,
    state: event.state ?? "",
    members,
    marks: members.map((name) => (deviceOf(picture, name).isOff ? Mark.Off : 0)),
    via: members.map(() => -1),
    readings: members.map(() => null),
    hasReceipt: false,
    isClosed: false,
    slowed: null,
  };
  mark(round, possessor, Mark.Got);
  const previous = subscription.rounds.findLast((other) => hasMark(other, possessor, Mark.Got));
  logChanges(picture, subscription, previous, round);
  subscription.roundCount++;
  return append(subscription.rounds, round, ROUNDS_MAX);
}

/** `previous` is the last round that this possessor took part in. */
function logChanges(picture: Picture, subscription: Subscription, previous: Round | undefined, round: Round): void {
  const where = whereOf(picture, subscription);
  const { possessor, members, state } = round;
  if (!previous) {
    const text = members.length > 1 ? `is the possessor of ${members.length} members` : "began to pulse alone";
    return log(picture, "plain", [possessor], text + where);
  }
  if (previous.possessor !== possessor) {
    log(picture, "warning", [possessor], `took over the pulse from ${previous.possessor}${where}`);
  }
  const joined = members.filter((name) => !previous.members.includes(name));
  const left = previous.members.filter((name) => !members.includes(name));
  const mute = left.filter((name) => subscription.unanswered.includes(name));
  const waiting = new Set([...subscription.unanswered.filter((name) => !mute.includes(name)), ...joined]);
  subscription.unanswered = [...waiting].slice(-LIST_MAX);
  subscription.removed = subscription.removed.filter((name) => !joined.includes(name));
  const gone = left.filter((name) => !mute.includes(name));
  // At power-on, many possessors admit and drop the same devices before they merge.
  logOnce(picture, "warning", mute, `never answered, and left the roster${where}`);
  logOnce(picture, "warning", gone, `left the roster of ${possessor}${where}`);
  if (state !== previous.state) log(picture, "plain", [possessor], `set the state to ${quote(state)}${where}`);
}
