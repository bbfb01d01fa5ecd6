import type { Groups } from "../groups/groups.js";
import { findWatchers } from "../groups/keys.js";
import { Channel } from "../groups/message.js";
import type { Send } from "../groups/state.js";
import { groupOf } from "../groups/tuple.js";
import { noMembers } from "../base/member-set.js";
import { NOTICE } from "./wire.js";

/**
 * Tells one subscription's watchers that this device's outputs or settings changed, until all of them know.
 * @packed
 */
export class Notifier {
  /** A boot is a change too. */
  isOwed = true;
  send: Send | undefined = undefined;
  watchers = noMembers();
  /** The directory in which the watchers were looked up. */
  version = 0;

  constructor(readonly groups: Groups) {}
}

export function pollNotifier(notifier: Notifier): void {
  const groups = notifier.groups;
  if (notifier.version !== groups.naming.version) {
    const watchers = findWatchers(groups);
    // A watcher that was not listed yet may have missed a notice.
    if (!notifier.watchers.covers(watchers)) notifier.isOwed = true;
    notifier.watchers = watchers;
    notifier.version = groups.naming.version;
  }
  if (!notifier.isOwed || notifier.watchers.isEmpty() || !groups.carrier.isMember) return;
  notifier.isOwed = false;
  if (notifier.send) groups.cancel(notifier.send);
  notifier.send = groups.send(groupOf(NOTICE), "", {
    channel: Channel.Notices,
    reliability: "all",
    done: (outcome) => {
      notifier.send = undefined;
      if (!outcome.acknowledged) notifier.isOwed = true;
    },
  });
}
