import type { Bytes } from "../base/bytes.js";
import { hashOf } from "../base/bytes.js";
import { NAME_BYTES_MAX } from "../base/limits.js";
import { End, nonceOf } from "./channel.js";
import { frameOf, joinBytes } from "./frames.js";
import type { Primitives, Refusal } from "./wire.js";
import { BEAT_MS_MAX, BEAT_MS_MIN, Step, TAG_BYTES, TETHER_VERSION } from "./wire.js";

// Hello, challenge, proof, welcome. Functions named `make` give a whole frame; the others take a frame's content.

const NONCE_BYTES = 16;
/** Step, version, the name's id, nonce. */
export const HELLO_BYTES = 22;
export const HELLO_ID = 2;
/** Step, nonce. */
export const CHALLENGE_BYTES = 17;
/** The boot number, the name's length, and the name, padded so that its length stays hidden too. */
const CLAIM_BYTES = 29;
const PROOF_BYTES = CLAIM_BYTES + TAG_BYTES;
const WELCOME_BYTES = 3 + TAG_BYTES;

/** Who a board proved to be. */
export interface Claim {
  name: Bytes;
  boot: number;
}

function stepFrame(primitives: Primitives, step: Step, body: Bytes): Bytes {
  const head = primitives.alloc(1);
  head[0] = step;
  return frameOf(primitives, joinBytes(primitives, head, body));
}

/** The name's id goes in the clear, so that a gateway can say which board has another key. */
export function makeHello(primitives: Primitives, name: Bytes): Bytes {
  const body = primitives.random(HELLO_BYTES - 1);
  body[0] = TETHER_VERSION;
  body.setAt(HELLO_ID - 1, "i32", hashOf(name, 0, name.length));
  return stepFrame(primitives, Step.Hello, body);
}

export function makeChallenge(primitives: Primitives): Bytes {
  return stepFrame(primitives, Step.Challenge, primitives.random(NONCE_BYTES));
}

/** Each end's nonce is in the salt, so a recorded connection is of no use against either. */
export function sessionKey(primitives: Primitives, fleetKey: Bytes, hello: Bytes, challenge: Bytes): Bytes {
  return primitives.derive(fleetKey, joinBytes(primitives, hello, challenge), "systole tether");
}

/** Proves the claim under each of one or two session keys, the preferred one first. */
export function makeProof(primitives: Primitives, sessionKeys: Bytes[], claim: Claim): Bytes {
  const plain = primitives.alloc(CLAIM_BYTES);
  plain.setAt(0, "i32", claim.boot);
  plain[4] = claim.name.length;
  plain.blitAt(5, claim.name, 0, claim.name.length);
  const body = primitives.alloc(sessionKeys.length * PROOF_BYTES);
  for (let i = 0; i < sessionKeys.length; i++)
    body.blitAt(
      i * PROOF_BYTES,
      primitives.seal(sessionKeys[i], nonceOf(primitives, End.Board, 0), plain),
      0,
      PROOF_BYTES,
    );
  return stepFrame(primitives, Step.Proof, body);
}

export function isProof(content: Bytes): boolean {
  return content[0] === Step.Proof && (content.length === 1 + PROOF_BYTES || content.length === 1 + 2 * PROOF_BYTES);
}

/** The claim in a frame that `isProof`, if it was proved under this session key. */
export function openProof(primitives: Primitives, key: Bytes, content: Bytes): Claim | undefined {
  for (let from = 1; from < content.length; from += PROOF_BYTES) {
    const plain = primitives.open(key, nonceOf(primitives, End.Board, 0), content.slice(from, from + PROOF_BYTES));
    if (plain && plain[4] >= 1 && plain[4] <= NAME_BYTES_MAX)
      return { name: plain.slice(5, 5 + plain[4]), boot: plain.getAt(0, "i32") };
  }
  return undefined;
}

export function makeWelcome(primitives: Primitives, key: Bytes, beatMs: number): Bytes {
  const plain = primitives.alloc(2);
  plain.setAt(0, "u16", beatMs);
  return stepFrame(primitives, Step.Welcome, primitives.seal(key, nonceOf(primitives, End.Gateway, 0), plain));
}

/** The beat in milliseconds, or 0 unless this is a welcome under that session key. */
export function openWelcome(primitives: Primitives, key: Bytes, content: Bytes): number {
  if (content[0] !== Step.Welcome || content.length !== WELCOME_BYTES) return 0;
  const plain = primitives.open(key, nonceOf(primitives, End.Gateway, 0), content.slice(1));
  return plain ? beatOf(plain.getAt(0, "u16")) : 0;
}

export function beatOf(intervalMs: number): number {
  return Math.max(BEAT_MS_MIN, Math.min(BEAT_MS_MAX, Math.round(intervalMs)));
}

/** It is not sealed, since the two may share no key. So a board takes it as a hint, and keeps trying. */
export function makeRefusal(primitives: Primitives, reason: Refusal): Bytes {
  const body = primitives.alloc(1);
  body[0] = reason;
  return stepFrame(primitives, Step.Refused, body);
}
