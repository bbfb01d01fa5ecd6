// A changed table of removals goes to every neighbour at once. Digests in pulses and beacons repair what is lost.
import type { Bytes } from "../base/bytes.js";
import { Frame, newFrame } from "../base/frames.js";
import type { Subscription } from "../subscription.js";
import type { Synapse } from "../synapse/synapse.js";
import { sendFrame } from "../synapse/synapse.js";
import { REMOVAL_BYTES } from "./removals.js";

const enum RemovalsAt {
  IsAnswer = 5,
  Digest = 6,
  Rows = 10,
}

function sendRemovals(subscription: Subscription, synapse: Synapse, isAnswer: boolean): void {
  const removals = subscription.removals;
  const frame = newFrame(subscription, Frame.Removals, RemovalsAt.Rows + removals.count * REMOVAL_BYTES);
  frame[RemovalsAt.IsAnswer] = isAnswer ? 1 : 0;
  frame.setAt(RemovalsAt.Digest, "i32", removals.digest);
  frame.blitAt(RemovalsAt.Rows, removals.rows, 0, removals.count * REMOVAL_BYTES);
  sendFrame(subscription.context, synapse, frame);
}

export function compareRemovals(subscription: Subscription, synapse: Synapse, digest: number): void {
  if (digest !== subscription.removals.digest) sendRemovals(subscription, synapse, false);
}

/** Acts on a change of the table: tells the neighbours, and goes out or comes back in if it concerns this device. */
export function spreadRemovals(subscription: Subscription): void {
  if (!subscription.removals.isNews) return;
  subscription.removals.isNews = false;
  if (subscription.isMember())
    for (const synapse of subscription.synapses.table)
      if (synapse.peerId !== 0) sendRemovals(subscription, synapse, false);
  subscription.reconsider();
}

export function receiveRemovals(subscription: Subscription, synapse: Synapse, frame: Bytes): boolean {
  if (frame.length < RemovalsAt.Rows || ((frame.length - RemovalsAt.Rows) & (REMOVAL_BYTES - 1)) !== 0) return false;
  const removals = subscription.removals;
  const digest = frame.getAt(RemovalsAt.Digest, "i32");
  if (digest === removals.digest) return true;
  removals.merge(frame, RemovalsAt.Rows);
  if (digest !== removals.digest && frame[RemovalsAt.IsAnswer] === 0) sendRemovals(subscription, synapse, true);
  spreadRemovals(subscription);
  return true;
}
