import type { Bytes } from "./base/bytes.js";
import { Drop } from "./base/drops.js";
import { Frame } from "./base/frames.js";
import { receiveAssertion, receiveVerdict } from "./following/assertions.js";
import { receiveBeacon } from "./following/beacons.js";
import { receivePulse } from "./following/pulses.js";
import { receiveRemovals } from "./following/removal-gossip.js";
import { receiveRosterPage, receiveRosterRequest } from "./following/roster-transfer.js";
import { EdgeTie } from "./following/edges.js";
import { receiveAlive, receiveReply } from "./following/replies.js";
import { receiveRouted } from "./following/router.js";
import type { Subscription } from "./subscription.js";
import type { Synapse } from "./synapse/synapse.js";

/** Each handler gives false for a frame that is malformed. */
function handle(subscription: Subscription, synapse: Synapse, frame: Bytes): boolean {
  const kind = frame[0];
  if (kind === Frame.Reply) return receiveReply(subscription, synapse, frame);
  if (kind === Frame.Pulse) return receivePulse(subscription, synapse, frame);
  if (kind === Frame.Routed) return receiveRouted(subscription, synapse, frame);
  if (kind === Frame.Beacon) return receiveBeacon(subscription, synapse, frame);
  if (kind === Frame.Alive) return receiveAlive(subscription, frame);
  if (kind === Frame.Assertion) return receiveAssertion(subscription, synapse, frame);
  if (kind === Frame.Verdict) return receiveVerdict(subscription, frame);
  if (kind === Frame.RosterRequest) return receiveRosterRequest(subscription, synapse, frame);
  if (kind === Frame.RosterPage) return receiveRosterPage(subscription, synapse, frame);
  if (kind === Frame.Removals) return receiveRemovals(subscription, synapse, frame);
  if (kind !== Frame.Absent) return false;
  subscription.relay.edges.setTie(synapse.index, EdgeTie.Out, true);
  return true;
}

export function receiveFrame(subscription: Subscription, synapse: Synapse, frame: Bytes): void {
  if (!handle(subscription, synapse, frame)) subscription.context.drop(Drop.Malformed, synapse.peerId, synapse.address);
}
