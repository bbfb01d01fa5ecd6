import type { Bytes } from "../base/bytes.js";
import type { SendOptions, Tuple } from "../groups/message.js";
import { Channel } from "../groups/message.js";
import type { Send } from "../groups/state.js";
import type { Step, Tenancy } from "./state.js";
import { holderSlot, State } from "./state.js";

export const enum Verb {
  Request = 1,
  Grant,
  Deny,
}

/** Offsets in a message's body. An answer repeats the request up to `Words`, which are signed and 32 bits each. */
export const enum Body {
  Verb = 0,
  Terms = 1,
  /** The requester's boot nonce, and its clock when it first asked. */
  Boot = 5,
  AskedAtMs = 9,
  Words = 17,
}

/** A grant's words. A request has one, how long its sender has waited, and a denial has none. */
export const enum Grant {
  Token,
  Fence,
  /** The token's age, rounded up. */
  Stamp,
  LeftMs,
  SettleMs,
  Count,
}

/** A body's words, or `undefined` if it is malformed. */
export function wordsOf(body: Bytes): number[] | undefined {
  const verb = body[Body.Verb];
  const count = verb === Verb.Grant ? Grant.Count : verb === Verb.Request ? 1 : verb === Verb.Deny ? 0 : NaN;
  if (body.length !== Body.Words + count * 4) return undefined;
  const words: number[] = [];
  for (let at = Body.Words; at < body.length; at += 4) words.push(body.getAt(at, "i32"));
  return words;
}

/** A body with these words. An answer passes the request's body. */
export function bodyOf(floor: Tenancy, verb: Verb, words: number[], request?: Bytes): Bytes {
  const context = floor.context;
  const body = context.platform.alloc(Body.Words + words.length * 4);
  body.setAt(Body.Terms, "i32", floor.state[State.Terms]);
  body.setAt(Body.Boot, "i32", context.boot);
  body.setAt(Body.AskedAtMs, "f64", context.nowMs);
  if (request) body.blitAt(0, request, 0, Body.Words);
  body[Body.Verb] = verb;
  for (let i = 0; i < words.length; i++) body.setAt(Body.Words + i * 4, "i32", words[i]);
  return body;
}

/** One device's floor manager. The type of the holder's group is below this one. */
export function managerAt(floor: Tenancy, device: string): Tuple {
  return { instance: 1, type: "floor." + floor.name, device };
}

function textOf(tuple: Tuple): string {
  return `(${tuple.instance || "*"}, ${tuple.type}, ${tuple.device})`;
}

export function report(floor: Tenancy, step: Step, verb: Verb, from: Tuple, to: Tuple): void {
  const listeners = floor.listeners;
  if (!listeners.onMessage) return;
  const name = verb === Verb.Request ? "REQUEST_FLOOR" : verb === Verb.Grant ? "GRANT_FLOOR" : "DENY_FLOOR";
  listeners.onMessage(step, name, textOf(from), textOf(to));
}

/** A closure keeps its maker's whole frame for as long as the send lasts, so it is made apart from the body. */
function endingOf(floor: Tenancy, verb: Verb, to: Tuple, done?: (acknowledged: boolean) => void): SendOptions["done"] {
  return (outcome) => {
    report(floor, outcome.acknowledged ? "acknowledged" : "timeout", verb, managerAt(floor, floor.context.name), to);
    if (done) done(outcome.acknowledged);
  };
}

/** Sends until one device acknowledges or the time is up. The caller has checked that there is room. */
export function sendMessage(
  floor: Tenancy,
  to: Tuple,
  body: Bytes,
  timeoutMs: number,
  done?: (acknowledged: boolean) => void,
): Send | undefined {
  const verb = body[Body.Verb];
  const from = managerAt(floor, floor.context.name);
  report(floor, "sent", verb, from, to);
  return floor.groups.send(to, body, {
    channel: Channel.Floors,
    fromType: from.type,
    timeoutMs,
    likelySlot: holderSlot(floor),
    done: endingOf(floor, verb, to, done),
  });
}
