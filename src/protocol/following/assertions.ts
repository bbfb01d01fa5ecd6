// An assertion climbs the tree hop by hop. Each member on the way remembers it and repeats it until the verdict
// comes back down, so loss costs one hop's retry and the possessor decides it once.
import type { Bytes } from "../base/bytes.js";
import { randomId } from "../base/context.js";
import { Drop, dropName } from "../base/drops.js";
import { Frame, newFrame } from "../base/frames.js";
import { MEMBERS_MAX, NAME_BYTES_MAX, PAGE_BYTES_MAX } from "../base/limits.js";
import type { Subscription } from "../subscription.js";
import type { Synapse } from "../synapse/synapse.js";
import { retryGapMs, sendFrame } from "../synapse/synapse.js";
import { decide } from "../leading/decisions.js";
import { areEntries } from "./entries.js";

export const enum Assertion {
  Add,
  Remove,
  Cede,
  Leave,
  /** Its subject is a list of entries: a device that wants in, or a whole side after a split. */
  Join,
}

/** A refusal is `Refused` plus its `Drop`. */
export const enum Outcome {
  Pending,
  Accepted,
  Refused,
}

const enum AssertionAt {
  Asserter = 5,
  Serial = 9,
  /** In a verdict, which ends after it, this is the outcome. */
  Kind = 13,
  HopsLeft = 14,
  Age = 15,
  Subject = 19,
}
const VERDICT_BYTES = AssertionAt.Kind + 1;

/** What a member notes in front of each assertion that it remembers. */
const enum MemoAt {
  Born = 0,
  Due = 8,
  Tries = 16,
  Outcome = 17,
  /** One more than the index of the synapse that it came over, or of the one that this device's own join goes to. */
  Synapse = 18,
  Frame = 19,
}

/** Joins are long. Past this many bytes they are passed on unremembered, and their sender repeats them. */
const JOIN_BYTES_MAX = PAGE_BYTES_MAX + 200;
const TRIES_A_ROUND = 16;

function field(memo: Bytes, at: AssertionAt): number {
  return memo.getAt(MemoAt.Frame + at, "i32");
}

function kindOf(memo: Bytes): Assertion {
  return memo[MemoAt.Frame + AssertionAt.Kind];
}

function find(subscription: Subscription, frame: Bytes): Bytes | undefined {
  const asserter = frame.getAt(AssertionAt.Asserter, "i32");
  const serial = frame.getAt(AssertionAt.Serial, "i32");
  for (const memo of subscription.assertions)
    if (field(memo, AssertionAt.Serial) === serial && field(memo, AssertionAt.Asserter) === asserter) return memo;
  return undefined;
}

function hasRoom(subscription: Subscription, frame: Bytes): boolean {
  const limit = subscription.context.capacity.assertions;
  const twin = subscription.twin;
  const count = subscription.assertions.length + (twin ? twin.assertions.length : 0);
  if (frame[AssertionAt.Kind] !== Assertion.Join) return count < limit;
  let bytes = frame.length;
  for (const memo of subscription.assertions) if (kindOf(memo) === Assertion.Join) bytes += memo.length;
  // Joins leave half of the table to the applications.
  return bytes <= JOIN_BYTES_MAX && count < limit / 2;
}

function remember(subscription: Subscription, frame: Bytes, synapse: Synapse | undefined): void {
  const context = subscription.context;
  const memo = context.platform.alloc(MemoAt.Frame + frame.length);
  memo.setAt(MemoAt.Born, "f64", context.nowMs - frame.getAt(AssertionAt.Age, "u32"));
  memo.setAt(MemoAt.Due, "f64", context.nowMs);
  memo[MemoAt.Synapse] = synapse ? synapse.index + 1 : 0;
  memo.blitAt(MemoAt.Frame, frame, 0, frame.length);
  subscription.assertions.push(memo);
  context.wake(context.nowMs);
}

/** Makes one of this device's own assertions. A join goes to `neighbour`, the others to the parent. */
export function assert(
  subscription: Subscription,
  kind: Assertion,
  subject: Bytes,
  neighbour: Synapse | undefined,
): boolean {
  const context = subscription.context;
  const frame = newFrame(subscription, Frame.Assertion, AssertionAt.Subject + subject.length);
  frame.setAt(AssertionAt.Asserter, "i32", context.id);
  frame.setAt(AssertionAt.Serial, "i32", randomId(context.platform));
  frame[AssertionAt.Kind] = kind;
  frame[AssertionAt.HopsLeft] = MEMBERS_MAX;
  frame.blitAt(AssertionAt.Subject, subject, 0, subject.length);
  if (hasRoom(subscription, frame)) remember(subscription, frame, neighbour);
  else if (neighbour) sendFrame(context, neighbour, frame);
  else {
    context.drop(Drop.AssertionsFull);
    return false;
  }
  return true;
}

function sendVerdict(subscription: Subscription, synapse: Synapse, assertion: Bytes, outcome: Outcome): void {
  const verdict = assertion.slice(0, VERDICT_BYTES);
  verdict[0] = Frame.Verdict;
  verdict[AssertionAt.Kind] = outcome;
  sendFrame(subscription.context, synapse, verdict);
}

/** Tells the application how its own assertion ended. `Pending` means that it expired. */
function report(subscription: Subscription, memo: Bytes, outcome: Outcome): void {
  const kind = kindOf(memo);
  const isRefused = outcome >= Outcome.Refused;
  if (kind === Assertion.Join && isRefused)
    subscription.context.drop(outcome - Outcome.Refused, subscription.context.id);
  if (kind > Assertion.Cede) return;
  subscription.context.observer.verdict(subscription, {
    assertion: kind === Assertion.Add ? "add" : kind === Assertion.Remove ? "remove" : "cede",
    subject: memo.slice(MemoAt.Frame + AssertionAt.Subject).toString(),
    outcome: isRefused ? "refused" : outcome === Outcome.Accepted ? "accepted" : "expired",
    reason: isRefused ? dropName(outcome - Outcome.Refused) : "",
  });
}

function isOwn(subscription: Subscription, memo: Bytes): boolean {
  return field(memo, AssertionAt.Asserter) === subscription.context.id;
}

function settle(subscription: Subscription, memo: Bytes, outcome: Outcome): void {
  if (outcome === Outcome.Pending || memo[MemoAt.Outcome] !== Outcome.Pending) return;
  memo[MemoAt.Outcome] = outcome;
  if (isOwn(subscription, memo)) report(subscription, memo, outcome);
  else
    sendVerdict(subscription, subscription.synapses.table[memo[MemoAt.Synapse] - 1], memo.slice(MemoAt.Frame), outcome);
}

function decideFrame(subscription: Subscription, frame: Bytes): Outcome {
  return decide(
    subscription,
    frame[AssertionAt.Kind],
    frame.getAt(AssertionAt.Asserter, "i32"),
    frame.slice(AssertionAt.Subject),
  );
}

function isWellFormed(frame: Bytes): boolean {
  const subjectBytes = frame.length - AssertionAt.Subject;
  if (subjectBytes <= 0 || frame[AssertionAt.Kind] > Assertion.Join) return false;
  return frame[AssertionAt.Kind] === Assertion.Join
    ? areEntries(frame, AssertionAt.Subject)
    : subjectBytes <= NAME_BYTES_MAX;
}

export function receiveAssertion(subscription: Subscription, synapse: Synapse, frame: Bytes): boolean {
  if (!isWellFormed(frame)) return false;
  const { context, relay } = subscription;
  const isJoin = frame[AssertionAt.Kind] === Assertion.Join;
  if (
    !subscription.isMember() ||
    frame[AssertionAt.HopsLeft] === 0 ||
    frame.getAt(AssertionAt.Asserter, "i32") === context.id
  )
    return true;
  frame[AssertionAt.HopsLeft]--;
  const memo = find(subscription, frame);
  if (memo) {
    memo[MemoAt.Synapse] = synapse.index + 1;
    if (memo[MemoAt.Outcome] !== Outcome.Pending) sendVerdict(subscription, synapse, frame, memo[MemoAt.Outcome]);
  } else if (hasRoom(subscription, frame)) remember(subscription, frame, synapse);
  else if (!isJoin) context.drop(Drop.AssertionsFull, synapse.peerId, synapse.address);
  else if (subscription.isPossessor()) sendVerdict(subscription, synapse, frame, decideFrame(subscription, frame));
  else if (relay.parent) sendFrame(context, relay.parent, frame);
  return true;
}

export function receiveVerdict(subscription: Subscription, frame: Bytes): boolean {
  if (frame.length !== VERDICT_BYTES || frame[AssertionAt.Kind] > Outcome.Refused + Drop.NoRoute) return false;
  const memo = find(subscription, frame);
  if (memo) settle(subscription, memo, frame[AssertionAt.Kind]);
  return true;
}

/** Forgets the assertions that are at least `ageMs` old. */
function expire(subscription: Subscription, ageMs: number): void {
  const memos = subscription.assertions;
  for (let i = 0; i < memos.length; i++) {
    const memo = memos[i];
    if (subscription.context.isDue(memo.getAt(MemoAt.Born, "f64") + ageMs)) {
      forget(memos, i--);
      if (memo[MemoAt.Outcome] === Outcome.Pending && isOwn(subscription, memo))
        report(subscription, memo, Outcome.Pending);
    }
  }
}

function forget(memos: Bytes[], index: number): void {
  for (let i = index + 1; i < memos.length; i++) memos[i - 1] = memos[i];
  memos.pop();
}

/** At a pulse, whatever has lasted an interval goes. Under a new reign, so do the joins: they were meant for another. */
export function turnAssertions(subscription: Subscription, isNewReign: boolean): void {
  const memos = subscription.assertions;
  if (memos.length === 0) return;
  for (let i = memos.length - 1; i >= 0; i--) if (isNewReign && kindOf(memos[i]) === Assertion.Join) forget(memos, i);
  for (const memo of memos) memo.setAt(MemoAt.Due, "f64", subscription.context.nowMs);
  expire(subscription, subscription.waitMs());
  subscription.context.wake(subscription.context.nowMs);
}

/** Decides an assertion, or repeats it towards the possessor. */
function pursue(subscription: Subscription, memo: Bytes): void {
  const { context, relay, synapses } = subscription;
  const isOwnJoin = memo[MemoAt.Synapse] !== 0 && isOwn(subscription, memo);
  const frame = memo.slice(MemoAt.Frame);
  if (!isOwnJoin && subscription.isPossessor()) return settle(subscription, memo, decideFrame(subscription, frame));
  const to = isOwnJoin ? synapses.table[memo[MemoAt.Synapse] - 1] : relay.parent;
  if (!to || !context.isDue(memo.getAt(MemoAt.Due, "f64"))) return;
  frame.setAt(AssertionAt.Age, "u32", Math.floor(context.nowMs - memo.getAt(MemoAt.Born, "f64")));
  sendFrame(context, to, frame);
  const dueAtMs =
    context.nowMs +
    retryGapMs(to.rttMs + subscription.tripMs() / 2, memo[MemoAt.Tries], subscription.waitMs() / TRIES_A_ROUND);
  memo.setAt(MemoAt.Due, "f64", dueAtMs);
  memo[MemoAt.Tries] = Math.min(memo[MemoAt.Tries] + 1, 255);
  context.wake(dueAtMs);
}

/** It stops at the first that it decides, and then gives true. */
export function pollAssertions(subscription: Subscription): boolean {
  if (subscription.assertions.length === 0) return false;
  expire(subscription, 2 * subscription.waitMs());
  for (const memo of subscription.assertions) {
    if (memo[MemoAt.Outcome] !== Outcome.Pending) continue;
    if (subscription.isMember() || isOwn(subscription, memo)) pursue(subscription, memo);
    if (memo[MemoAt.Outcome] !== Outcome.Pending) return true;
  }
  return false;
}
