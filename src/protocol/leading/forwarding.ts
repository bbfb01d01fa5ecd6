// Sends routed frames on, back along the ways that replies came.
import type { Bytes } from "../base/bytes.js";
import { Drop } from "../base/drops.js";
import { MEMBERS_MAX } from "../base/limits.js";
import type { MemberSet } from "../base/member-set.js";
import { onlyMember } from "../base/member-set.js";
import type { Edge } from "../following/edges.js";
import { RoutedAt } from "../following/router.js";
import { sendFrame } from "../synapse/synapse.js";
import type { Lead } from "./lead.js";

/** The edge towards a member, other than the one that a frame came over. */
function nextHop(lead: Lead, slot: number, from: Edge | undefined): Edge | undefined {
  const exchange = lead.member.exchange;
  let known = lead.via[slot] === 0 ? undefined : exchange.table[lead.via[slot] - 1];
  if (!known) for (const edge of exchange.edges) if (edge.slot === slot) known = edge;
  if (known && known !== from) return known;
  return exchange.parent === from ? undefined : exchange.parent;
}

/** Sends one copy over each edge that leads to some of `to`, addressed to those alone. */
export function forwardFrame(lead: Lead, frame: Bytes, to: MemberSet, from: Edge | undefined): void {
  const { context, roster } = lead.member;
  for (let first = to.next(0); first < MEMBERS_MAX; first = to.next(first + 1)) {
    const hop = nextHop(lead, first, from);
    if (!hop) {
      context.drop(Drop.NoRoute, roster.idAt(first));
      continue;
    }
    const share = onlyMember(first);
    const via = lead.via[first];
    if (via !== 0)
      for (let slot = to.next(first + 1); slot < MEMBERS_MAX; slot = to.next(slot + 1))
        if (lead.via[slot] === via) share.add(slot);
    to.subtract(share);
    share.write(frame, RoutedAt.To);
    sendFrame(context, hop.synapse, frame);
  }
}
