// An assertion climbs the tree hop by hop. Each member on the way remembers it and repeats it until the verdict
// comes back down, so loss costs one hop's retry and the possessor decides it once.
import type { Bytes } from "../base/bytes.js";
import { randomId } from "../base/context.js";
import { Drop, dropName } from "../base/drops.js";
import { Frame, newFrame } from "../base/frames.js";
import { MEMBERS_MAX, PAGE_BYTES_MAX } from "../base/limits.js";
import { sendFrame } from "../synapse/synapse.js";
import type { Edge } from "./edges.js";
import { newEntry } from "./entries.js";
import { pauseBeforeRetry } from "./exchange.js";
import type { Member } from "./member.js";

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

export const enum AssertionAt {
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
export const enum MemoAt {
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

export function findMemo(member: Member, frame: Bytes): Bytes | undefined {
  const asserter = frame.getAt(AssertionAt.Asserter, "i32");
  const serial = frame.getAt(AssertionAt.Serial, "i32");
  for (const memo of member.assertions)
    if (field(memo, AssertionAt.Serial) === serial && field(memo, AssertionAt.Asserter) === asserter) return memo;
  return undefined;
}

export function hasRoom(member: Member, frame: Bytes): boolean {
  const limit = member.context.capacity.assertions;
  const twin = member.twin;
  const count = member.assertions.length + (twin ? twin.assertions.length : 0);
  if (frame[AssertionAt.Kind] !== Assertion.Join) return count < limit;
  let bytes = frame.length;
  for (const memo of member.assertions) if (kindOf(memo) === Assertion.Join) bytes += memo.length;
  // Joins leave half of the table to the applications.
  return bytes <= JOIN_BYTES_MAX && count < limit / 2;
}

export function remember(member: Member, frame: Bytes, edge: Edge | undefined): void {
  const context = member.context;
  const memo = context.platform.alloc(MemoAt.Frame + frame.length);
  memo.setAt(MemoAt.Born, "f64", context.nowMs - frame.getAt(AssertionAt.Age, "u32"));
  memo.setAt(MemoAt.Due, "f64", context.nowMs);
  memo[MemoAt.Synapse] = edge ? edge.synapse.index + 1 : 0;
  memo.blitAt(MemoAt.Frame, frame, 0, frame.length);
  member.assertions.push(memo);
  context.wakeNow();
}

/** Makes one of this device's own assertions. A join goes to `neighbour`, the others to the parent. */
export function assert(member: Member, kind: Assertion, subject: Bytes, neighbour: Edge | undefined): boolean {
  const context = member.context;
  const frame = newFrame(member, Frame.Assertion, AssertionAt.Subject + subject.length);
  frame.setAt(AssertionAt.Asserter, "i32", context.id);
  frame.setAt(AssertionAt.Serial, "i32", randomId(context.platform));
  frame[AssertionAt.Kind] = kind;
  frame[AssertionAt.HopsLeft] = MEMBERS_MAX;
  frame.blitAt(AssertionAt.Subject, subject, 0, subject.length);
  if (hasRoom(member, frame)) remember(member, frame, neighbour);
  else if (neighbour) sendFrame(context, neighbour.synapse, frame);
  else {
    context.drop(Drop.AssertionsFull);
    return false;
  }
  return true;
}

export function ownEntry(member: Member): Bytes {
  const platform = member.context.platform;
  return newEntry(platform, platform.encode(member.context.name), member.readings.ids);
}

export function assertOwnJoin(member: Member, neighbour: Edge | undefined): void {
  assert(member, Assertion.Join, ownEntry(member), neighbour);
}

export function sendVerdict(member: Member, edge: Edge, assertion: Bytes, outcome: Outcome): void {
  const verdict = assertion.slice(0, VERDICT_BYTES);
  verdict[0] = Frame.Verdict;
  verdict[AssertionAt.Kind] = outcome;
  sendFrame(member.context, edge.synapse, verdict);
}

/** Tells the application how its own assertion ended. `Pending` means that it expired. */
function report(member: Member, memo: Bytes, outcome: Outcome): void {
  const kind = kindOf(memo);
  const isRefused = outcome >= Outcome.Refused;
  if (kind === Assertion.Join && isRefused) member.context.drop(outcome - Outcome.Refused, member.context.id);
  if (kind > Assertion.Cede) return;
  member.context.observer.verdict(member.owner, {
    assertion: kind === Assertion.Add ? "add" : kind === Assertion.Remove ? "remove" : "cede",
    subject: memo.slice(MemoAt.Frame + AssertionAt.Subject).toString(),
    outcome: isRefused ? "refused" : outcome === Outcome.Accepted ? "accepted" : "expired",
    reason: isRefused ? dropName(outcome - Outcome.Refused) : "",
  });
}

function isOwn(member: Member, memo: Bytes): boolean {
  return field(memo, AssertionAt.Asserter) === member.context.id;
}

function settle(member: Member, memo: Bytes, outcome: Outcome): void {
  if (outcome === Outcome.Pending || memo[MemoAt.Outcome] !== Outcome.Pending) return;
  memo[MemoAt.Outcome] = outcome;
  if (isOwn(member, memo)) report(member, memo, outcome);
  else if (member.leader)
    sendVerdict(member, member.exchange.table[memo[MemoAt.Synapse] - 1], memo.slice(MemoAt.Frame), outcome);
}

export function receiveVerdict(member: Member, frame: Bytes): boolean {
  if (frame.length !== VERDICT_BYTES || frame[AssertionAt.Kind] > Outcome.Refused + Drop.NoRoute) return false;
  const memo = findMemo(member, frame);
  if (memo) settle(member, memo, frame[AssertionAt.Kind]);
  return true;
}

/** Forgets the assertions that are at least `ageMs` old. */
function expire(member: Member, ageMs: number): void {
  const memos = member.assertions;
  for (let i = 0; i < memos.length; i++) {
    const memo = memos[i];
    if (member.context.isDue(memo.getAt(MemoAt.Born, "f64") + ageMs)) {
      forget(memos, i--);
      if (memo[MemoAt.Outcome] === Outcome.Pending && isOwn(member, memo)) report(member, memo, Outcome.Pending);
    }
  }
}

function forget(memos: Bytes[], index: number): void {
  for (let i = index + 1; i < memos.length; i++) memos[i - 1] = memos[i];
  memos.pop();
}

/** At a pulse, whatever has lasted an interval goes. Under a new reign, so do the joins: they were meant for another. */
export function turnAssertions(member: Member, isNewReign: boolean): void {
  const memos = member.assertions;
  for (let i = memos.length - 1; i >= 0; i--) if (isNewReign && kindOf(memos[i]) === Assertion.Join) forget(memos, i);
  for (const memo of memos) memo.setAt(MemoAt.Due, "f64", member.context.nowMs);
  expire(member, member.waitMs);
  member.context.wakeNow();
}

/** Decides an assertion, or repeats it towards the possessor. */
function pursue(member: Member, memo: Bytes): void {
  const { context, exchange, leader } = member;
  const isOwnJoin = memo[MemoAt.Synapse] !== 0 && isOwn(member, memo);
  const frame = memo.slice(MemoAt.Frame);
  if (leader && !isOwnJoin && member.isPossessor()) return settle(member, memo, leader.decideFrame(frame));
  const to = isOwnJoin ? exchange.table[memo[MemoAt.Synapse] - 1] : exchange.parent;
  if (!to || !context.isDue(memo.getAt(MemoAt.Due, "f64"))) return;
  frame.setAt(AssertionAt.Age, "u32", Math.floor(context.nowMs - memo.getAt(MemoAt.Born, "f64")));
  sendFrame(context, to.synapse, frame);
  const dueAtMs = context.nowMs + pauseBeforeRetry(member, to, member.tripMs / 2, memo[MemoAt.Tries], TRIES_A_ROUND);
  memo.setAt(MemoAt.Due, "f64", dueAtMs);
  memo[MemoAt.Tries] = Math.min(memo[MemoAt.Tries] + 1, 255);
  context.wake(dueAtMs);
}

/** It stops at the first that it decides, and then gives true. */
export function pollAssertions(member: Member): boolean {
  expire(member, 2 * member.waitMs);
  for (const memo of member.assertions) {
    if (memo[MemoAt.Outcome] !== Outcome.Pending) continue;
    if (member.isMember || isOwn(member, memo)) pursue(member, memo);
    if (memo[MemoAt.Outcome] !== Outcome.Pending) return true;
  }
  return false;
}
