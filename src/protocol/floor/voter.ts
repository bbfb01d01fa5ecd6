import { idOf, recordKey } from "../base/context.js";
import type { Claim } from "./claim.js";
import { At, Kind, kindOf } from "./claim.js";
import { DRIFT_MARGIN, FENCE_MAX, lastOfBlock, RESTART_MS } from "./rules.js";
import type { Tenancy } from "./state.js";
import { State } from "./state.js";
import { addToTally, addVote } from "./tally.js";
import { mix } from "./terms.js";

/** The stored record: a version, then the last fence of the highest block voted for. Later versions may only append. */
const RECORD_VERSION = 1;
const RECORD_FENCE = 1;
const RECORD_BYTES = 5;

function keyOf(floor: Tenancy): string {
  const platform = floor.context.platform;
  return recordKey(platform, "f", mix(floor.carrier.id) ^ idOf(platform, floor.name) ^ floor.state[State.Ordinal]);
}

function raise(state: number[], field: State, value: number): void {
  if (value > state[field]) state[field] = value;
}

function promiseMs(state: number[]): number {
  return state[State.LeaseMs] * (1 + DRIFT_MARGIN);
}

/** A voter that boots has forgotten its last promise, so it acts as if it had just made one to an unknown token. */
export function startVoter(floor: Tenancy): void {
  const context = floor.context;
  const state = floor.state;
  if (state[State.Place] < 0) return;
  const record = context.platform.load(keyOf(floor));
  if (record && record.length >= RECORD_BYTES) state[State.StoredFence] = record.getAt(RECORD_FENCE, "i32");
  state[State.SpentFence] = state[State.StoredFence];
  state[State.PromisedUntilMs] = context.nowMs + promiseMs(state);
}

/** A voter's record is durable before its vote leaves. */
function store(floor: Tenancy, fence: number): void {
  const state = floor.state;
  if (state[State.Place] < 0 || fence <= state[State.StoredFence]) return;
  const platform = floor.context.platform;
  const record = platform.alloc(RECORD_BYTES);
  state[State.StoredFence] = lastOfBlock(fence);
  record[0] = RECORD_VERSION;
  record.setAt(RECORD_FENCE, "i32", state[State.StoredFence]);
  platform.save(keyOf(floor), record);
}

/** A fence in use under other terms. Flashing a new voter list erases a voter's record, and this restores it. */
export function noteFence(floor: Tenancy, fence: number): void {
  if (fence > FENCE_MAX) return;
  raise(floor.state, State.SpentFence, lastOfBlock(fence));
  store(floor, fence);
}

/** The highest fence that any token but this one may have used, as far as this device knows. */
export function spentBefore(state: number[], token: number): number {
  const spent = state[State.SpentFence];
  return state[State.Promised] === token ? spent : Math.max(spent, state[State.PromisedFence]);
}

/** The token's last holder has stopped, and says which fence it reached and how long its outputs need. */
function takeRelease(state: number[], release: Claim, nowMs: number): void {
  if (release[At.Token] !== state[State.Promised]) return;
  raise(state, State.QuietAtMs, nowMs + Math.min(release[At.Stamp], RESTART_MS));
  raise(state, State.SpentFence, release[At.Fence]);
  state[State.Promised] = 0;
  state[State.PromisedFence] = 0;
  state[State.PromisedUntilMs] = 0;
}

/** Makes or renews the promise that a ballot asks for, if the rules allow. */
function promise(floor: Tenancy, ballot: Claim, nowMs: number): boolean {
  const state = floor.state;
  const token = ballot[At.Token];
  const fence = ballot[At.Fence];
  const spent = spentBefore(state, token);
  // A holder's fence was checked when its token won, and its lease has been unbroken since.
  if (kindOf(ballot) === Kind.Waiting && fence <= spent) {
    addToTally(ballot, At.Spent, spent);
    return false;
  }
  if (fence > FENCE_MAX) return false;
  if (token !== state[State.Promised]) {
    if (nowMs < state[State.PromisedUntilMs]) return false;
    // A promise that ran out was never released: its holder vanished, perhaps with an output on.
    if (state[State.PromisedUntilMs] > 0) raise(state, State.QuietAtMs, state[State.PromisedUntilMs] + RESTART_MS);
    state[State.SpentFence] = spent;
  }
  state[State.Promised] = token;
  state[State.PromisedUntilMs] = nowMs + promiseMs(state);
  raise(state, State.PromisedFence, lastOfBlock(fence));
  store(floor, fence);
  return true;
}

/** Answers a ballot that has this floor's terms. True if this device is a voter, and voted for it. */
export function vote(floor: Tenancy, ballot: Claim): boolean {
  const nowMs = floor.context.nowMs;
  const state = floor.state;
  if (kindOf(ballot) === Kind.Released) takeRelease(state, ballot, nowMs);
  else if (!promise(floor, ballot, nowMs)) return false;
  if (state[State.Place] < 0) return false;
  addVote(ballot, state[State.Place]);
  // Any majority has a voter that promised the last holder, so the longest of these waits covers its outputs.
  if (kindOf(ballot) === Kind.Waiting) addToTally(ballot, At.SettleMs, Math.ceil(state[State.QuietAtMs] - nowMs));
  return true;
}
