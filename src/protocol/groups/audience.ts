// Whom each copy of a message goes to. The directory only narrows the first tries: a send that goes unanswered widens
// to every member, and the receiver's present interest decides.
import { idOf } from "../base/context.js";
import type { MemberSet } from "../base/member-set.js";
import { noMembers } from "../base/member-set.js";
import { At } from "./frame.js";
import type { GroupsState, Send } from "./state.js";
import { find, findWatchers } from "./keys.js";
import type { SendOptions, Tuple } from "./message.js";
import { ANY, Channel } from "./message.js";

/** Tries that go to every member while the directory names too few. By then an announcement would have come. */
const BLIND_TRIES = 8;

/** The members that are known or likely to take a message. */
export function knownAudience(groups: GroupsState, to: Tuple, options: SendOptions): MemberSet {
  const carrier = groups.carrier;
  const isGroup = to.device === ANY;
  if (isGroup && options.channel === Channel.Notices) return findWatchers(groups);
  const found = noMembers();
  const slot = isGroup ? options.likelySlot : carrier.roster.slotOf(idOf(carrier.context.platform, to.device));
  if (slot !== undefined && slot >= 0) found.add(slot);
  else if (!options.channel) {
    if (isGroup) found.unite(find(groups, to.type, false));
    if (!options.origin) found.unite(find(groups, to.type, true));
  }
  return found;
}

/** The audience of a send's next copy. The first of an `all` goes to every member, for interests too new to be known. */
export function audienceOf(groups: GroupsState, to: Tuple, send: Send): MemberSet {
  const channel = send.options.channel;
  const audience = knownAudience(groups, to, send.options);
  if (to.device !== ANY || channel === Channel.Notices) return audience;
  const isBlind = audience.count() < (send.frame[At.Needed] || 1) && (send.tries < BLIND_TRIES || !!channel);
  if (isBlind || (send.tries & 3) === 1) audience.assign(-1, -1);
  else if (!channel) audience.unite(groups.naming.recent);
  return audience;
}
