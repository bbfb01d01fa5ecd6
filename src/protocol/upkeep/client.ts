import type { Bytes } from "../base/bytes.js";
import { nameBytes, randomId } from "../base/context.js";
import { Drop } from "../base/drops.js";
import {
  Cursor,
  isSpoilt,
  putByte,
  putBytes,
  putNumber,
  putText,
  takeByte,
  takeNumber,
  written,
} from "../base/cursor.js";
import type { Message } from "../groups/message.js";
import { ANY, Channel } from "../groups/message.js";
import { sendsLeft } from "../groups/outbox.js";
import type { Send } from "../groups/state.js";
import { NAME_BYTES_MAX } from "../base/limits.js";
import type { KeptSubscription } from "./kept.js";
import type { Controls, InterestReport, KeyReport, LogReport, Status } from "./reports.js";
import { takeControls, takeInterests, takeKeys, takeLog, takeStatus, takeValue } from "./reports.js";
import type { SettingValue } from "./settings.js";
import { ANSWER, HEADER_BYTES, Operation, REQUEST, Result, UPKEEP_VERSION } from "./wire.js";

export interface SetReport {
  /** After a timeout the value may or may not be stored. `conflict` means that others kept changing the settings. */
  outcome: "stored" | "unknown" | "out-of-range" | "wrong-type" | "conflict" | "unsupported" | "timeout";
  /** The value in force and the range, if the device has that setting. */
  value?: SettingValue;
  min?: number;
  max?: number;
}

/** Gets the result and the rest of the answer, or no cursor if none came in time. */
type Reader = (result: Result, answer: Cursor | undefined) => void;

interface Question {
  id: number;
  device: string;
  send: Send | undefined;
  read: Reader;
}

/** Tries of one `set`. The first only learns the revision, unless that is 0. */
const SET_TRIES = 8;
const REQUEST_BYTES_MAX = 64;

/**
 * Asks the members of one subscription, this device included. Each call ends in exactly one call of `done`, within 5
 * intervals for each question, and with `undefined` if there was no readable answer. A call throws a RangeError at a
 * bad name, and unless `hasRoom()`.
 */
export class UpkeepClient {
  questions: Question[] = [];
  lastId: number;

  constructor(readonly subscription: KeptSubscription) {
    this.lastId = randomId(subscription.context.platform);
    listen(this);
  }

  /** A host has 128 questions open at once in each subscription. */
  hasRoom(): boolean {
    return sendsLeft(this.subscription.groups, Channel.Upkeep) > 0;
  }

  status(device: string, done: (status: Status | undefined) => void): void {
    const roster = this.subscription.roster;
    ask(this, device, begin(this, Operation.Status), (result, answer) =>
      done(parsed(result === Result.Done ? answer : undefined, (cursor) => takeStatus(cursor, roster))),
    );
  }

  controls(device: string, done: (controls: Controls | undefined) => void): void {
    ask(this, device, begin(this, Operation.Controls), (result, answer) =>
      done(parsed(result === Result.Done ? answer : undefined, takeControls)),
    );
  }

  /** The application's interests in this subscription, as the device itself has them. */
  interests(device: string, done: (interests: InterestReport[] | undefined) => void): void {
    moreInterests(this, device, [], done);
  }

  set(device: string, name: string, value: SettingValue, done: (report: SetReport) => void): void {
    nameBytes(this.subscription.context.platform, "setting", name);
    trySet(this, device, name, value, 0, SET_TRIES, done);
  }

  /** What a board has printed from byte `since` on, in the boot that follows that many `restarts`. */
  log(device: string, restarts: number, since: number, done: (log: LogReport | "stale" | undefined) => void): void {
    const request = begin(this, Operation.Log);
    putNumber(request, restarts);
    putNumber(request, since);
    ask(this, device, request, (result, answer) =>
      done(result === Result.Stale ? "stale" : parsed(result === Result.Done ? answer : undefined, takeLog)),
    );
  }

  /** Ends that boot of a board. One that obeys does not answer: `Stale` from its next boot, or silence, may follow. */
  restart(device: string, restarts: number, onlyIdle: boolean, done: (result: Result | undefined) => void): void {
    const request = begin(this, Operation.Restart);
    putNumber(request, restarts);
    putByte(request, onlyIdle ? 1 : 0);
    ask(this, device, request, (result, answer) => done(answer && result));
  }

  /** One step of a key change, or `Operation.Keys` only to look. Only `Operation.Stage` sends the `key`. */
  keys(
    device: string,
    step: Operation,
    revision: number,
    key: Bytes,
    done: (keys: KeyReport | undefined) => void,
  ): void {
    const request = begin(this, step);
    if (step !== Operation.Keys) putNumber(request, revision);
    if (step === Operation.Stage) putBytes(request, key);
    ask(this, device, request, (_result, answer) => done(parsed(answer, takeKeys)));
  }
}

function listen(client: UpkeepClient): void {
  client.subscription.groups.listen(ANSWER, (message) => hear(client, message), { channel: Channel.Upkeep });
}

function moreInterests(
  client: UpkeepClient,
  device: string,
  found: InterestReport[],
  done: (interests: InterestReport[] | undefined) => void,
): void {
  const request = begin(client, Operation.Interests);
  putByte(request, found.length);
  ask(client, device, request, (result, answer) => {
    if (answer === undefined || result !== Result.Done) return done(undefined);
    const total = takeByte(answer);
    const page = parsed(answer, takeInterests);
    if (page === undefined) return done(undefined);
    for (const interest of page) found.push(interest);
    if (page.length === 0 || found.length >= total) done(found);
    else moreInterests(client, device, found, done);
  });
}

function trySet(
  client: UpkeepClient,
  device: string,
  name: string,
  value: SettingValue,
  revision: number,
  triesLeft: number,
  done: (report: SetReport) => void,
): void {
  const request = begin(client, Operation.Set);
  putText(request, name, NAME_BYTES_MAX);
  putNumber(request, revision);
  putByte(request, typeof value === "number" ? 0 : 1);
  putNumber(request, +value);
  ask(client, device, request, (result, answer) => {
    if (answer === undefined) return done({ outcome: "timeout" });
    if (result === Result.Unknown) return done({ outcome: "unknown" });
    const stored = takeNumber(answer);
    const inForce = takeValue(answer);
    const min = takeNumber(answer);
    const max = takeNumber(answer);
    if (isSpoilt(answer)) done({ outcome: "unsupported" });
    else if (result === Result.Stale && triesLeft > 1) trySet(client, device, name, value, stored, triesLeft - 1, done);
    else done({ outcome: outcomeOf(result), value: inForce, min, max });
  });
}

function begin(client: UpkeepClient, operation: Operation): Cursor {
  const platform = client.subscription.context.platform;
  const request = new Cursor(platform, platform.alloc(REQUEST_BYTES_MAX), HEADER_BYTES);
  client.lastId = (client.lastId & 0x3fffffff) + 1;
  request.bytes[0] = UPKEEP_VERSION;
  request.bytes[1] = operation;
  request.bytes.setAt(2, "i32", client.lastId);
  return request;
}

function ask(client: UpkeepClient, device: string, request: Cursor, read: Reader): void {
  if (device === ANY) throw new RangeError("upkeep asks one device at a time; give its name");
  const question: Question = { id: request.bytes.getAt(2, "i32"), device, send: undefined, read };
  question.send = client.subscription.groups.send({ instance: 1, type: REQUEST, device }, written(request), {
    channel: Channel.Upkeep,
    done: () => end(client, question, Result.Unsupported, undefined),
  });
  client.questions.push(question);
}

/** False leaves the answer to another client of this subscription. */
function hear(client: UpkeepClient, message: Message): boolean {
  const platform = client.subscription.context.platform;
  const body = message.body;
  if (body.length <= HEADER_BYTES) {
    client.subscription.context.drop(Drop.Malformed, message.senderId);
    return true;
  }
  const id = body.getAt(2, "i32");
  const question = client.questions.find((other) => other.id === id && other.device === message.from.device);
  if (question === undefined) return false;
  if (body[0] === UPKEEP_VERSION)
    end(client, question, body[HEADER_BYTES], new Cursor(platform, body, HEADER_BYTES + 1));
  else end(client, question, Result.Unsupported, new Cursor(platform, body, body.length));
  return true;
}

function end(client: UpkeepClient, question: Question, result: Result, answer: Cursor | undefined): void {
  client.questions = client.questions.filter((other) => other !== question);
  if (question.send !== undefined) client.subscription.groups.cancel(question.send);
  question.read(result, answer);
}

function parsed<T>(answer: Cursor | undefined, take: (cursor: Cursor) => T): T | undefined {
  if (answer === undefined) return undefined;
  const value = take(answer);
  return isSpoilt(answer) ? undefined : value;
}

function outcomeOf(result: Result): SetReport["outcome"] {
  if (result === Result.Done) return "stored";
  if (result === Result.OutOfRange) return "out-of-range";
  if (result === Result.WrongType) return "wrong-type";
  return result === Result.Stale ? "conflict" : "unsupported";
}
