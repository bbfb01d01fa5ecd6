import type { HostDevice } from "../../host/host-device.js";
import { isAddressable } from "../../protocol/groups/tuple.js";
import type { UpkeepClient } from "../../protocol/upkeep/client.js";
import type { InterestReport } from "../../protocol/upkeep/reports.js";
import { awaitAnswers } from "./patience.js";

export interface TypeGroup {
  type: string;
  members: string[];
  /** Gateways that carry this type elsewhere. */
  bridges: string[];
}

export interface SubscriptionGroups {
  name: string;
  groups: TypeGroup[];
  /** Members that did not say what their interests are. */
  unanswered: string[];
}

/** The naming service knows types only by their hashes, so this asks each member for its own. */
export async function listGroups(host: HostDevice, client: UpkeepClient): Promise<SubscriptionGroups> {
  const { subscription } = client;
  const names = subscription.isMember() ? subscription.roster.names().sort() : [];
  const answers = new Map<string, InterestReport[] | undefined>();
  const ask = async (name: string): Promise<void> => {
    // A name that is not UTF-8 does not survive being read: it grows too long, or becomes another's.
    const canAsk = isAddressable(subscription.context.platform, name) && subscription.roster.slotNamed(name) >= 0;
    if (!canAsk || !client.hasRoom()) return;
    answers.set(name, await new Promise((resolve) => host.call(() => client.interests(name, resolve))));
  };
  await awaitAnswers(names.map(ask));
  const types = new Set([...answers.values()].flatMap((interests = []) => interests.map(({ type }) => type)));
  const holders = (type: string, isBridge: boolean): string[] =>
    names.filter((name) => answers.get(name)?.some((one) => one.type === type && one.isBridge === isBridge));
  return {
    name: subscription.name,
    groups: [...types].sort().map((type) => ({ type, members: holders(type, false), bridges: holders(type, true) })),
    unanswered: names.filter((name) => !answers.get(name)),
  };
}
